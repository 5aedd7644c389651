"""Convergence diagnostics against ArviZ, and the detection of point masses."""

import arviz
import numpy as np
import pytest

from causal_asp.stats.posterior.copula import has_point_mass
from causal_asp.stats.posterior.diagnostics import compute_r_hat, compute_variances


def simulate_chains(rng, draw_count, probabilities, persistence):
    """Return one binary Markov chain for each of `probabilities`. Each step keeps its state with
    probability `persistence`, and otherwise redraws it."""
    draws = rng.random((4, draw_count)) < np.array(probabilities)[:, None]
    for index in range(1, draw_count):
        is_kept = rng.random(4) < persistence
        draws[is_kept, index] = draws[is_kept, index - 1]
    return draws


@pytest.mark.parametrize("draw_count", [240, 451])
@pytest.mark.parametrize("persistence", [0, 0.7, 0.97])
@pytest.mark.parametrize("probabilities", [[0.4] * 4, [0.8] * 4, [0.1, 0.9, 0.9, 0.8]])
def test_r_hat_and_monte_carlo_error_match_arviz(draw_count, persistence, probabilities):
    draws = simulate_chains(np.random.default_rng(0), draw_count, probabilities, persistence)
    within, total, squared_mcse = compute_variances(draws[..., None])[:, 0]
    values = draws.astype(float)
    assert compute_r_hat(within, total) == pytest.approx(arviz.rhat(values), rel=1e-4)
    assert np.sqrt(squared_mcse) == pytest.approx(arviz.mcse(values), rel=0.03)


def test_a_constant_feature_has_converged_and_a_stuck_one_has_not():
    draws = np.zeros((4, 100, 3), bool)
    draws[:, :, 1] = draws[:2, :, 2] = True
    within, total, squared_mcse = compute_variances(draws)
    assert compute_r_hat(within, total).tolist() == [1, 1, np.inf]
    assert squared_mcse[:2].tolist() == [0, 0] and squared_mcse[2] > 0.2**2


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (lambda z, is_zero: z, False),
        (lambda z, is_zero: (8 * z).round(), False),
        (lambda z, is_zero: 0 * z, False),
        (lambda z, is_zero: np.where(is_zero, np.nan, z), False),
        (lambda z, is_zero: z.clip(max=1), True),
        (lambda z, is_zero: np.where(is_zero, 0, np.exp(z)), True),
        (lambda z, is_zero: np.where(is_zero, 0, z), True),
    ],
    ids=["normal", "rounded", "constant", "missing", "ceiling", "zero-inflated", "interior"],
)
def test_a_point_mass_is_distinguished_from_rounding(transform, expected):
    rng = np.random.default_rng(0)
    assert has_point_mass(transform(rng.standard_normal(1000), rng.random(1000) < 0.2)) == expected
