"""Correlations of a sample's columns or of their terms, for models of all the columns at once."""

from dataclasses import dataclass, replace

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.statements import Bools, Floats, Ints
from causal_asp.stats.preprocessing.sample import Sample
from causal_asp.stats.preprocessing.spectrum import Spectrum
from causal_asp.stats.preprocessing.terms import Expansion

_BLOCK_CELL_COUNT = 2_000_000
_MAX_EM_ITERATIONS, _EM_TOLERANCE = 100, 1e-4
_RIDGE = 1e-9


@dataclass(frozen=True, eq=False)
class Correlation:
    """`owner` gives the column behind each term of `matrix`, and `main` marks the linear terms
    and indicators. A constant column has no term. `rows` is the effective sample size."""

    matrix: Floats
    owner: Ints
    main: Bools
    rows: float

    @classmethod
    def from_scatter(cls, scatter: Floats, owner: Ints, main: Bools, rows: float) -> Correlation:
        """Return the correlations of the centred `scatter` matrix."""
        scale = np.sqrt(scatter.diagonal())
        return cls(scatter / np.outer(scale, scale), owner, main, float(rows))


def compute_correlation(values: Floats, discrete: Bools, deadline: Deadline) -> Correlation:
    """Return the correlations of `values`. A `discrete` column has one indicator for each level
    but the first."""
    varies = values.min(axis=0) < values.max(axis=0)
    levels = {int(c): np.unique(values[:, c])[1:] for c in np.flatnonzero(discrete & varies)}
    numeric = np.flatnonzero(~discrete & varies)
    owner = np.concatenate([numeric, *(np.full(len(each), c) for c, each in levels.items())])
    # Centring first keeps a large offset from swallowing the variance.
    centre, value_range = values.mean(axis=0)[numeric], np.ptp(values, axis=0)[numeric]
    products, sums = np.zeros((len(owner), len(owner))), np.zeros(len(owner))
    for block in np.array_split(values, 1 + len(values) * len(owner) // _BLOCK_CELL_COUNT):
        deadline.raise_if_expired()
        indicators = (block[:, [column]] == each for column, each in levels.items())
        design = np.hstack([(block[:, numeric] - centre) / value_range, *indicators])
        products += design.T @ design
        sums += design.sum(axis=0)
    scatter = products - np.outer(sums, sums) / len(values)
    return Correlation.from_scatter(scatter, owner, np.ones(len(owner), np.bool_), len(values))


def compute_term_correlation(sample: Sample, deadline: Deadline) -> Correlation:
    """Return the correlations of the basis expansion of `sample`; see `terms.py`."""
    if sample.sample_size:
        return replace(
            compute_correlation(sample.values, sample.discrete, deadline), rows=sample.rows
        )
    basis = Expansion(sample, deadline)
    products, incomplete_rows = basis.compute_scatter()
    rows = float(products[0, 0] + len(incomplete_rows))
    if len(incomplete_rows):
        # A link and its direction show among three columns at least.
        observed_fraction = 1 - np.isnan(sample.values).mean()
        products, rows = (
            _impute_scatter(products, incomplete_rows, basis.main, deadline),
            rows * observed_fraction**3,
        )
    x, y = np.triu_indices(len(sample.names), 1)
    others = (1 << len(sample.names)) - 1 - (1 << x) - (1 << y)
    # Residuals on other trending columns look less autocorrelated than they are, so the marginal
    # inflation counts where it is the larger.
    spectrum = Spectrum(sample, basis)
    inflations = [spectrum.compute_inflation(x, y, sets, deadline) for sets in (others, 0 * others)]
    rows /= np.exp(np.log(inflations).mean(axis=1).max())
    scatter = products[1:, 1:] - np.outer(products[0, 1:], products[0, 1:]) / products[0, 0]
    return Correlation.from_scatter(
        scatter + _RIDGE * np.eye(len(scatter)), basis.owner, basis.main, rows
    )


def _impute_scatter(
    products: Floats, incomplete_rows: Floats, main: Bools, deadline: Deadline
) -> Floats:
    """Return the expected scatter matrix of the complete rows' `products` and `incomplete_rows`.

    The `main` terms are imputed by Gaussian EM. A missing nonlinear term is unit-variance noise.
    """
    main_terms, missing_mask = np.flatnonzero(np.r_[True, main]), np.isnan(incomplete_rows)
    filled, rows = np.where(missing_mask, 0, incomplete_rows), products[0, 0] + len(incomplete_rows)
    residual_scatter = np.diag(missing_mask.sum(axis=0).astype(np.float64))
    main_block, observed, main_missing = (
        np.ix_(main_terms, main_terms),
        filled[:, main_terms],
        missing_mask[:, main_terms],
    )
    moments = (products + filled.T @ filled + residual_scatter)[main_block] / rows
    for _ in range(_MAX_EM_ITERATIONS):
        deadline.raise_if_expired()
        filled[:, main_terms], residual_scatter[main_block] = _compute_expectations(
            observed, main_missing, moments
        )
        previous, imputed = moments, filled[:, main_terms]
        moments = (products[main_block] + imputed.T @ imputed + residual_scatter[main_block]) / rows
        if np.abs(moments - previous).max() < _EM_TOLERANCE:
            break
    return np.asarray(products + filled.T @ filled + residual_scatter)


def _compute_expectations(
    observed: Floats, missing_mask: Bools, moments: Floats
) -> tuple[Floats, Floats]:
    """E-step: return `observed` with conditional means at `missing_mask` under `moments`, and the
    sum of the conditional covariances."""
    size, counts = len(moments), missing_mask.sum(axis=1)
    precision = np.linalg.inv(moments + _RIDGE * np.eye(size))
    filled, gradient, residual_scatter = observed.copy(), observed @ precision, np.zeros(size**2)
    for count in np.unique(counts).tolist():
        same_count = np.flatnonzero(counts == count)
        for rows in np.array_split(same_count, 1 + len(same_count) * count**2 // _BLOCK_CELL_COUNT):
            missing_index = np.nonzero(missing_mask[rows])[1].reshape(len(rows), count)
            cells = missing_index[:, :, None] * size + missing_index[:, None, :]
            covariance = np.linalg.inv(precision.ravel()[cells])
            filled[rows[:, None], missing_index] = -np.matvec(
                covariance, gradient[rows[:, None], missing_index]
            )
            residual_scatter += np.bincount(cells.ravel(), covariance.ravel(), size**2)
    return filled, residual_scatter.reshape(size, size)
