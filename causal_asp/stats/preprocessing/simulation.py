"""Data from random linear Gaussian models, with the graph that made them.

The variables solve x = Bx + Ch + e, where h holds one latent confounder for each bidirected edge,
and h and e are standard normal. An intervention leaves a variable with its own noise alone.

>>> simulate(4, 100, seed=1).data.shape
(100, 4)
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from causal_asp.core.errors import InputError, check_known_names
from causal_asp.core.graph import Graph
from causal_asp.core.settings import Model
from causal_asp.core.statements import MAX_VARIABLES, Bools, Floats

CONDITION = "experiment"
MAX_CELLS = 50_000_000
_COEFFICIENT_RANGE = (0.2, 0.8)
_MAX_SPECTRAL_RADIUS = 0.9  # feedback converges only if B's spectral radius is below 1


@dataclass(frozen=True, eq=False)
class Simulation:
    """With experiments, `data` has an `experiment` column, and `targets` explains its values."""

    data: pd.DataFrame
    graph: Graph
    targets: Mapping[str, tuple[str, ...]]


def simulate(
    variables: int,
    rows: int = 500,
    *,
    seed: int = 0,
    model: Model | str = Model.CYCLIC,
    density: float | None = None,
    experiments: Sequence[Sequence[str]] = (),
) -> Simulation:
    """Draw a random linear Gaussian model over X1, X2, ..., and simulate data from it.

    Parameters
    ----------
    variables : int
        The number of variables.
    rows : int, default 500
        The number of observational rows, and of rows in each experiment.
    seed : int, default 0
        The seed of the random number generator.
    model : Model | str, default 'cyclic'
        The graph class to draw from.
    density : float | None, default None
        The probability of each edge that the class allows. None means 1 / (variables - 1).
    experiments : Sequence[Sequence[str]], default ()
        The intervention targets of each experiment.

    Returns
    -------
    Simulation
        The data, the true graph and the targets of each experiment.
    """
    if not 2 <= variables <= MAX_VARIABLES:
        raise InputError(
            f"variables (--variables) must be from 2 to {MAX_VARIABLES}, got {variables}."
        )
    max_rows = MAX_CELLS // (variables * (1 + len(experiments)))
    if not 1 <= rows <= max_rows:
        raise InputError(f"rows (--rows) must be from 1 to {max_rows:,}, got {rows}.")
    density = 1 / (variables - 1) if density is None else density
    if not 0 <= density <= 1 or seed < 0:
        raise InputError(
            f"density (--density) must be from 0 to 1 and seed (--seed) must be >= 0, got "
            f"{density} and {seed}."
        )
    names = [f"X{index + 1}" for index in range(variables)]
    check_known_names(sorted(set().union(*experiments)), names, "variable")

    rng = np.random.default_rng(seed)
    rank, model, square = rng.permutation(variables), Model(model), (variables, variables)
    allowed = rank[:, None] != rank if model == Model.CYCLIC else rank[:, None] < rank
    directed = allowed & (rng.random(square) < density)
    bidirected = np.triu(rng.random(square) < density, 1) & (model != Model.DAG)
    effects = _draw_coefficients(rng, directed)
    effects *= _MAX_SPECTRAL_RADIUS / max(
        _MAX_SPECTRAL_RADIUS, np.abs(np.linalg.eigvals(effects)).max()
    )
    loadings = _draw_coefficients(rng, np.eye(variables)[np.argwhere(bidirected)].sum(axis=1) > 0)
    conditions = [(), *map(tuple, experiments)]
    blocks = [_draw_rows(rng, effects, loadings, np.isin(names, each), rows) for each in conditions]
    data = pd.DataFrame(np.concatenate(blocks), columns=names)
    edges = ([(x, y) for x, y in np.argwhere(each)] for each in (directed, bidirected))
    graph = Graph.from_indices(names, *edges)
    if not experiments:
        return Simulation(data, graph, {})
    data[CONDITION] = np.repeat(range(len(conditions)), rows)
    return Simulation(data, graph, {str(label): each for label, each in enumerate(conditions)})


def _draw_coefficients(rng: np.random.Generator, present: Bools) -> Floats:
    """Return a cause-by-effect matrix with random coefficients where `present` is true."""
    signs = rng.choice([-1.0, 1.0], present.shape)
    return np.where(present, signs * rng.uniform(*_COEFFICIENT_RANGE, present.shape), 0.0)


def _draw_rows(
    rng: np.random.Generator, effects: Floats, loadings: Floats, intervened: Bools, rows: int
) -> Floats:
    """Draw `rows` equilibria under `effects` and `loadings`, with `intervened` targets."""
    identity, latent_loadings = np.eye(len(effects)), loadings * ~intervened
    disturbances = np.linalg.cholesky(identity + latent_loadings.T @ latent_loadings).T
    equilibrium = disturbances @ np.linalg.inv(identity - effects * ~intervened)
    return np.asarray(rng.standard_normal((rows, len(effects))) @ equilibrium)
