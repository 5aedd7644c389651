"""Tail probabilities on the log scale, which stay accurate where a p-value underflows."""

import math

import numpy as np
from scipy.special import erfc, gammaincc, gammaln, ndtri_exp

from causal_asp.core.statements import Floats

_UNDERFLOW_THRESHOLD = 1e-280
_CONTINUED_FRACTION_DEPTH = 30
_TINY_LOG_P = -30  # below this log p, 1 − (1 − p)ᵏ is k · p


def compute_z_squared(log_p: Floats) -> Floats:
    """Return the χ² statistic with one degree of freedom whose log p-value is `log_p`."""
    return np.asarray(ndtri_exp(log_p - math.log(2)) ** 2)


def compute_log_gamma_tail(shape: Floats, x_values: Floats) -> Floats:
    """Return the log of the regularised upper incomplete gamma function Q(`shape`, `x_values`).

    Q(a, x) is the tail probability at 2x of χ² with 2a degrees of freedom.
    """
    tail, needs_gamma = erfc(np.sqrt(x_values)), shape != 0.5  # erfc is much faster for df = 1
    tail[needs_gamma] = gammaincc(shape[needs_gamma], x_values[needs_gamma])
    log_tail: Floats = np.log(np.maximum(tail, _UNDERFLOW_THRESHOLD))
    is_underflow = tail < _UNDERFLOW_THRESHOLD
    a, x = shape[is_underflow], x_values[is_underflow]
    fraction = x  # Legendre's continued fraction, which converges fast in the far tail
    for depth in range(_CONTINUED_FRACTION_DEPTH, 0, -1):
        fraction = x + 2 * depth - 1 - a - depth * (depth - a) / fraction
    log_tail[is_underflow] = a * np.log(x) - x - gammaln(a) - np.log(fraction)
    return log_tail


def compute_log_beta_tail(a: Floats, b: Floats, x_values: Floats) -> Floats:
    """Return the log upper tail probability of Beta(`a`, `b`) at `x_values`.

    This is Bartlett's approximation, which is accurate if `b` is larger than `a`.
    """
    return compute_log_gamma_tail(a, -(b + (a - 1) / 2) * np.log1p(-x_values.clip(0, 1 - 1e-12)))


def combine_log_p_values(log_p_values: Floats, alpha_fractions: Floats) -> Floats:
    """Combine the log p-values of independent tests by the weighted Šidák minimum.

    `log_p_values` has shape (test_count, query_count), and the result has one entry per query.
    `alpha_fractions` has each test's fraction of the significance level. The fraction of a test
    that is NaN is redistributed to the others.
    """
    is_tested = ~np.isnan(log_p_values)
    exponent = (alpha_fractions @ is_tested).clip(alpha_fractions.min()) / alpha_fractions[:, None]
    adjusted = np.log(
        -np.expm1(exponent * np.log1p(-np.exp(log_p_values.clip(_TINY_LOG_P, -1e-12))))
    )
    return np.asarray(
        np.fmin.reduce(
            np.where(log_p_values < _TINY_LOG_P, log_p_values + np.log(exponent), adjusted)
        )
    )
