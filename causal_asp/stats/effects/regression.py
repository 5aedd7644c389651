"""The slope of y on x by weighted or two-stage least squares, using statsmodels.

Standard errors are robust to heteroscedasticity and clustering.
"""

import math
import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.special import fdtrc, softmax, stdtrit
lazy from scipy.interpolate import CubicSpline
lazy from statsmodels.genmod.families import Binomial
lazy from statsmodels.genmod.generalized_linear_model import GLM
lazy from statsmodels.regression.linear_model import WLS
lazy from statsmodels.stats.sandwich_covariance import cov_cluster

from causal_asp.core.result_data import SLOPE_QUANTILES, RegressionDiagnostics, Sensitivity
from causal_asp.core.statements import Floats, Ints
from causal_asp.stats.effects.design import RegressionDesign

MIN_FIRST_STAGE_F = 10  # The rule of thumb of Staiger and Stock (1997).
_RANK_TOLERANCE = 1e-7  # relative to a term's scale
# The largest ratio of the variances of the ATE and ATO estimators at which the ATE is estimated.
_MAX_VARIANCE_INFLATION = 2
# A row violates positivity if the other treatment value has a lower probability than this. It is
# also the largest tolerated fraction of such rows.
_POSITIVITY_THRESHOLD = 0.05
_MIN_OVERLAP_ROWS = 10  # in units of rows that have the same propensity for every arm
_NONLINEARITY_ALPHA, _MIN_SPLINE_DF, _MAX_ORDINAL_LEVELS = 0.01, 50, 10


class SlopeEstimate(NamedTuple):
    """A slope `value` and its confidence interval from `low` to `high`, which is infinite for weak
    instruments.

    `bias_scale` is the residual standard deviation of y divided by that of x.
    """

    value: float
    low: float
    high: float
    bias_scale: float
    regression: RegressionDiagnostics


def estimate_slope(
    design: RegressionDesign, level: float, is_trial: bool = False
) -> SlopeEstimate | None:
    """Return the slope of y on x in `design`, with a confidence interval at `level`.

    It uses two-stage least squares if there are instruments, balancing weights for a categorical x
    with covariates but no fixed effects or terms of time, and a spline's average slope if x acts
    nonlinearly. `is_trial` skips the weighting and the sensitivity analysis. Return None if the
    slope is not estimable: too few rows, collinearity or no overlap.
    """
    model = _AdjustedRegression(design)
    if model.residual_df < 1 or model.is_collinear(design.x):
        return None
    quantile = float(stdtrit(model.residual_df, (1 + level) / 2))
    diagnostics = RegressionDiagnostics(
        design.row_count,
        model.cluster_count if model.is_clustered else None,
        fixed_effects=design.varying_cluster_count > 0,
        time_terms=design.time_term_count,
    )
    if design.instruments.size:
        return _fit_two_stage_least_squares(model, quantile, diagnostics)
    level_count = 0 if design.cluster_ids is None else len(np.unique(design.x))
    is_unweighted = is_trial or diagnostics.fixed_effects or diagnostics.time_terms
    if level_count == 2 and design.covariates and not is_unweighted:
        target_weights, weights, diagnostics = _compute_balancing_weights(design, diagnostics)
        if not diagnostics.overlap:
            return None
        model, design = (
            _AdjustedRegression(replace(design, weights=weights)),
            replace(design, weights=target_weights),
        )
    [value], [[variance]] = model.fit_coefficients(design.y, design.x)
    if level_count > _MAX_ORDINAL_LEVELS and (spline_fit := _fit_spline_slope(model)):
        value, variance, diagnostics = *spline_fit[:2], replace(diagnostics, slopes=spline_fit[2])
    half_width, (bias_scale, sensitivity) = (
        quantile * math.sqrt(variance),
        _compute_sensitivity(design, value),
    )
    diagnostics = diagnostics if is_trial else replace(diagnostics, sensitivity=sensitivity)
    return SlopeEstimate(
        float(value), float(value - half_width), float(value + half_width), bias_scale, diagnostics
    )


class _AdjustedRegression:
    """Weighted regressions that adjust for the intercepts, fixed effects, other arms and covariates
    of one design.
    """

    def __init__(self, design: RegressionDesign) -> None:
        """Compute an orthonormal basis of the covariates of `design`, and the residual degrees of
        freedom.
        """
        self.design, row_count = design, len(design.x)
        terms = np.hstack([design.intercepts, design.other_arms, *design.covariates.values()])
        terms = np.c_[np.ones(row_count), design.absorb_fixed_effects(terms)]
        self.covariate_basis = orth(terms, _RANK_TOLERANCE) if row_count else terms
        self.cluster_count = (
            design.row_count if design.cluster_ids is None else len(np.unique(design.cluster_ids))
        )
        self.is_clustered = self.cluster_count < row_count
        informative_count = design.varying_cluster_count or self.cluster_count
        self.residual_df = (
            min(design.row_count - self.covariate_basis.shape[1], informative_count) - 1
        )

    def compute_residuals(self, columns: Floats) -> Floats:
        """Return the OLS residuals of `columns` on the covariates."""
        columns = self.design.absorb_fixed_effects(columns)
        return np.asarray(columns - self.covariate_basis @ (self.covariate_basis.T @ columns))

    def is_collinear(self, column: Floats) -> bool:
        """Return whether `column` is constant or a linear combination of the covariates."""
        return bool(
            np.ptp(column) == 0
            or self.compute_residuals(column).std() <= _RANK_TOLERANCE * column.std()
        )

    def fit_coefficients(self, outcome: Floats, *columns: Floats) -> tuple[Floats, Floats]:
        """Regress `outcome` on `columns` and the covariates, and return the coefficients of
        `columns` and their covariance matrix.

        The covariance is classical for a design from a covariance matrix, and HC3 otherwise. For
        clustered rows it is the cluster-robust one if that is larger: on its own, that one is
        biased towards 0 where a few clusters hold most of the variation of `columns`.
        """
        design, regressors = self.design, self.compute_residuals(np.column_stack(columns))
        count, norms = regressors.shape[1], np.linalg.norm(regressors, axis=0)
        model = WLS(
            design.absorb_fixed_effects(outcome),
            np.hstack([regressors / norms, self.covariate_basis]),
            design.weights,
            hasconst=True,
        )
        fitted = model.fit()
        if design.cluster_ids is None:
            covariance = fitted.cov_params() * fitted.df_resid / (design.row_count - model.rank)
        else:
            # HC3. The statsmodels version divides by 0 if a row is alone in its category.
            leverage = np.einsum("ij,ji->i", model.wexog, model.pinv_wexog)
            scores = model.pinv_wexog[:count] * fitted.wresid / (1 - leverage).clip(_RANK_TOLERANCE)
            covariance = scores @ scores.T
        if self.is_clustered:
            clustered = cov_cluster(fitted, design.cluster_ids)[:count, :count]
            covariance = max(covariance, clustered, key=np.trace)
        return fitted.params[:count] / norms, covariance[:count, :count] / np.outer(norms, norms)


def _fit_two_stage_least_squares(
    model: _AdjustedRegression, quantile: float, diagnostics: RegressionDiagnostics
) -> SlopeEstimate | None:
    """Return the 2SLS slope for `model`, with the first-stage F statistic added to `diagnostics`,
    or None if the instruments are collinear with the covariates.

    The interval inverts the Anderson-Rubin test at the critical value `quantile`, with the
    first-stage prediction as the only instrument. It is infinite if the instruments are weak. With
    several instruments, a row's prediction leaves out the row's own cluster (jackknife IV), since
    an overfitted first stage carries the confounding into the estimate.
    """
    design = model.design
    instrument_residuals = model.compute_residuals(design.instruments)
    if np.abs(instrument_residuals).max() <= _RANK_TOLERANCE * np.abs(design.instruments).max():
        return None
    first_stage, covariance = model.fit_coefficients(
        design.x, instruments := orth(instrument_residuals, _RANK_TOLERANCE)
    )
    first_stage_f = _compute_wald_statistic(first_stage, covariance)
    is_jackknife = len(first_stage) > 1 and design.cluster_ids is not None
    diagnostics = replace(diagnostics, first_stage=round(first_stage_f, 1), jackknife=is_jackknife)
    z = instruments @ first_stage
    if is_jackknife:
        contributions = pd.DataFrame(instruments * model.compute_residuals(design.x)[:, None])
        own_parts = contributions.groupby(design.cluster_ids).transform("sum").to_numpy()
        z = model.compute_residuals(z - (instruments * own_parts).sum(axis=1))
        z *= z @ design.x / (z @ z)  # so that x has the coefficient 1 on z
    value, unit = float(z @ design.y / (z @ design.x)), design.y.std() / design.x.std()
    residuals, step = design.y - value * design.x, unit * design.x
    # Testing the slope `value + shift * unit` means regressing `residuals - shift * step` on z.
    variance_below, variance_at, variance_above = (
        model.fit_coefficients(residuals - shift * step, z)[1].item() for shift in (-1, 0, 1)
    )
    quadratic_coefficient = (
        (unit / quantile) ** 2 - (variance_above + variance_below) / 2 + variance_at
    )
    if first_stage_f < MIN_FIRST_STAGE_F or quadratic_coefficient <= 0:
        return SlopeEstimate(value, -math.inf, math.inf, math.inf, diagnostics)
    low, high = value + unit * np.sort(
        np.roots([quadratic_coefficient, (variance_below - variance_above) / 2, -variance_at]).real
    )
    return SlopeEstimate(value, float(low), float(high), 0, diagnostics)


def _compute_balancing_weights(
    design: RegressionDesign, diagnostics: RegressionDiagnostics
) -> tuple[Floats, Floats, RegressionDiagnostics]:
    """Return each row's weight in the target population, its balancing weight, and `diagnostics`
    with the estimand and the overlap.

    The treatment in `design` must be categorical. The target is the same for all its contrasts: the
    widest population with enough overlap. That is all rows (ATE), the smaller of two groups (ATT or
    ATU) or the overlap population (ATO), whose weight is the harmonic mean of the propensities.
    """
    arms = np.unique(design.treatment_codes, return_inverse=True)[1]
    propensities = _estimate_propensities(design, arms)
    own_propensity, arm_count = propensities[np.arange(len(arms)), arms], propensities.shape[1]
    overlap = arm_count**2 / (1 / propensities).sum(axis=1)
    treated = design.x == design.x.max()
    in_smaller_group, estimand = (
        (treated, "treated") if treated.mean() <= 0.5 else (~treated, "untreated")
    )
    target = np.where(in_smaller_group, own_propensity, 1 - own_propensity)
    violation_fraction = (target[in_smaller_group] > 1 - _POSITIVITY_THRESHOLD).mean()
    if overlap.mean() * (1 / overlap).mean() <= _MAX_VARIANCE_INFLATION:
        estimand, target = "all", np.ones(len(arms))
    elif arm_count > 2 or violation_fraction > _POSITIVITY_THRESHOLD:
        estimand, target = "overlap", overlap
    overlap_fraction = (
        overlap.mean() ** 2 / (overlap**2).mean() if overlap.sum() >= _MIN_OVERLAP_ROWS else 0
    )
    return (
        target,
        target / own_propensity,
        replace(diagnostics, about=estimand, overlap=float(overlap_fraction)),
    )


def _estimate_propensities(design: RegressionDesign, arms: Ints) -> Floats:
    """Return the probability of each arm given the covariates of `design`, shape (row_count,
    arm_count). `arms` has each row's arm index.

    The multinomial logit is fitted by one binary logit of each arm against the largest, since
    statsmodels' `MNLogit` overflows under perfect separation.
    """
    basis = orth(np.hstack([design.intercepts, *design.covariates.values()]), _RANK_TOLERANCE)
    largest_arm, logits = np.bincount(arms).argmax(), np.zeros((len(arms), arms.max() + 1))
    for arm in np.setdiff1d(arms, largest_arm):
        rows = np.isin(arms, [arm, largest_arm])
        # Statsmodels warns of perfect separation; the separated rows get no weight.
        with warnings.catch_warnings(action="ignore"):
            fitted = GLM(1.0 * (arms[rows] == arm), basis[rows], Binomial()).fit(
                maxiter=20, tol=1e-3
            )
        logits[:, arm] = basis @ fitted.params
    return np.asarray(softmax(logits, axis=1).clip(_RANK_TOLERANCE, 1 - _RANK_TOLERANCE))


def _fit_spline_slope(model: _AdjustedRegression) -> tuple[float, float, tuple[float, ...]] | None:
    """Return the average slope of y in x, its variance and the slopes at the reported quantiles of
    x, or None unless `model` shows significant nonlinearity.

    The fit is a restricted cubic spline on Harrell's five knots.
    """
    x = model.design.x
    knots = np.unique(np.quantile(x, [0.05, 0.275, 0.5, 0.725, 0.95]))
    if len(knots) < 3 or model.residual_df < _MIN_SPLINE_DF:
        return None
    # The first term is linear, so the others measure the nonlinearity.
    spline = CubicSpline(knots, np.c_[knots, np.eye(len(knots))[:, 1:-1]], bc_type="natural")
    clipped_x = x.clip(knots[0], knots[-1])
    gradient = spline(clipped_x, 1)
    coefficients, covariance = model.fit_coefficients(
        model.design.y, spline(clipped_x) + gradient * (x - clipped_x)[:, None]
    )
    if (
        fdtrc(
            len(knots) - 2,
            model.residual_df,
            _compute_wald_statistic(coefficients[1:], covariance[1:, 1:]),
        )
        > _NONLINEARITY_ALPHA
    ):
        return None
    mean_gradient, slopes = (
        gradient.mean(axis=0),
        spline(np.quantile(x, SLOPE_QUANTILES), 1) @ coefficients,
    )
    variance = (
        mean_gradient @ covariance @ mean_gradient
        + (gradient @ coefficients).var() / model.cluster_count
    )
    return float(mean_gradient @ coefficients), float(variance), tuple(slopes.tolist())


def _compute_wald_statistic(coefficients: Floats, covariance: Floats) -> float:
    """Return the Wald F statistic for all `coefficients` being 0. A small ridge on `covariance`
    keeps it finite for a perfect fit.
    """
    ridge = np.diag(_RANK_TOLERANCE * coefficients**2 + np.finfo(float).tiny)
    return float(coefficients @ np.linalg.solve(covariance + ridge, coefficients)) / len(ridge)


def _compute_sensitivity(design: RegressionDesign, slope: float) -> tuple[float, Sensitivity]:
    """Return the ratio of the residual standard deviations of y and x in `design`, and the
    sensitivity analysis of `slope`.

    That holds the robustness value of Cinelli and Hazlett (2020) and, as a benchmark, the partial
    R² of the strongest covariate with x and with y.
    """
    nuisance_terms = np.hstack([design.intercepts, design.other_arms])
    blocks = [design.x[:, None], design.y[:, None], nuisance_terms, *design.covariates.values()]
    block_indices = np.repeat(range(len(blocks)), [block.shape[1] for block in blocks])
    table = design.absorb_fixed_effects(np.hstack(blocks)) * np.sqrt(design.weights)[:, None]
    table = np.linalg.qr(table, mode="r")
    table /= (norms := np.linalg.norm(table, axis=0).clip(np.finfo(float).tiny))

    def compute_unexplained_fraction(target: int, *excluded_blocks: int) -> float:
        """Return 1 − R² of column `target` on all other blocks except y and `excluded_blocks`."""
        others = table[:, ~np.isin(block_indices, [1, target, *excluded_blocks])]
        explained = orth(others, _RANK_TOLERANCE).T @ table[:, target]
        return max(1 - float(explained @ explained), _RANK_TOLERANCE**2)

    x_unexplained, y_unexplained = compute_unexplained_fraction(0), compute_unexplained_fraction(1)
    bias_scale = float(math.sqrt(y_unexplained / x_unexplained) * norms[1] / norms[0])
    robustness = float(2 * abs(slope) / (abs(slope) + math.hypot(slope, 2 * bias_scale)))
    partial_r_squared = {
        name: (
            max(1 - x_unexplained / compute_unexplained_fraction(0, block), 0),
            max(1 - y_unexplained / compute_unexplained_fraction(1, block), 0),
        )
        for block, name in enumerate(design.covariates, 3)
    }
    strongest = max(
        partial_r_squared, key=lambda name: math.prod(partial_r_squared[name]), default=None
    )
    return bias_scale, Sensitivity(
        robustness, strongest, *partial_r_squared.get(strongest or "", (0, 0))
    )
