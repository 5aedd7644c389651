"""A fixture that shortens MCMC runs, for tests whose assertions need no precise probability."""

import pytest

from causal_asp.stats.posterior import projection, sampling


@pytest.fixture(autouse=True)
def use_coarse_sampling(monkeypatch):
    """Allow twice the Monte Carlo error, in each module that imports this fixture."""
    monkeypatch.setattr(sampling, "MCSE_TOLERANCE", 2 * sampling.MCSE_TOLERANCE)
    monkeypatch.setattr(sampling, "SOFT_WORK_LIMIT", sampling.SOFT_WORK_LIMIT // 4)
    monkeypatch.setattr(projection, "MAX_TARGETS", projection.MAX_TARGETS // 4)
