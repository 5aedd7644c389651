"""MCMC convergence diagnostics of each feature: split R̂ and the Monte Carlo standard error.

The formulas are those of ArviZ's `rhat` and `mcse`. Draws are binary, so rank normalisation would
not change them.

>>> draws = np.arange(4 * 100).reshape(4, 100) < 200  # two chains hold the feature, two do not
>>> float(compute_r_hat(*compute_variances(draws)[:2]))
inf
"""

import numpy as np
from scipy import fft

from causal_asp.core.statements import Bools, Floats


def compute_variances(draws: Bools) -> Floats:
    """Return three stacked arrays for `draws` of shape (chain_count, draw_count, ...): each
    feature's variance within half chains, its total variance, and the variance of its mean.

    The last is the squared Monte Carlo standard error. Its autocorrelation time is the sum of
    Geyer's initial monotone sequence. All three are 0 for a constant feature.
    """
    length = draws.shape[1] // 2
    halves = np.concatenate([draws[:, :length], draws[:, -length:]])
    varies = halves.any(axis=(0, 1)) & ~halves.all(axis=(0, 1))
    # The FFT is fastest in single precision, on a contiguous axis whose length has small factors.
    halves = np.moveaxis(halves, 1, -1)[:, varies].astype(np.float32, "C")
    means, draw_count = halves.mean(axis=2, dtype=np.float64), len(halves) * length
    halves -= means[:, :, None]
    padded_length = fft.next_fast_len(2 * length, real=True)
    spectrum = (np.abs(fft.rfft(halves, padded_length)) ** 2).mean(axis=0)
    autocovariances = fft.irfft(spectrum, padded_length).T[: length + length % 2] / length
    within = autocovariances[0] * length / max(length - 1, 1)
    total = autocovariances[0] + means.var(axis=0, ddof=1)
    autocorrelations = 1 - (within - autocovariances) / total
    autocorrelations[0] = 1
    pair_sums = np.minimum.accumulate(autocorrelations[::2] + autocorrelations[1::2]).clip(0)
    autocorrelation_time = (2 * pair_sums.sum(axis=0) - 1).clip(1 / np.log10(draw_count))
    variances = np.zeros((3, *varies.shape))
    variances[:, varies] = (
        within,
        total,
        means.mean(axis=0) * (1 - means.mean(axis=0)) * autocorrelation_time / (draw_count - 1),
    )
    return variances


def compute_r_hat(within: Floats, total: Floats) -> Floats:
    """Return the split R̂ for the variances `within` and `total` of `compute_variances`.

    It is 1 for a constant feature, and infinite for one that differs only between half chains.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(total > 1e-12, np.sqrt(total / np.maximum(within, 0)), 1)
