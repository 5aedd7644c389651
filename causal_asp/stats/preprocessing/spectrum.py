"""The effective sample size of a test on autocorrelated or clustered rows.

A discrete cosine transform turns each cluster's rows into a mean and nearly independent
components. These fall into bands: means by cluster size, and the others by frequency. If two
independent residuals have the fractions e and f of their variance in a band with m degrees of
freedom, then

    variance of their correlation = Σ e · f / m

That is Bartlett's formula for series, the design effect for clusters, and 1/N for independent rows.

The adjustment for time uses up degrees of freedom, mostly in the lowest bands, which are also those
where a strongly autocorrelated series has its variance. So m is the trace of the residual-forming
matrix within the band: each component counts as 1 minus its leverage under the trend's design.
These are effective degrees of freedom, as in Worsley and Friston (1995, NeuroImage 2:173).
"""

from collections import defaultdict

import numpy as np
from scipy.fft import dct
from scipy.linalg import orth

from asp.deadline import Deadline
from causal_asp.core.statements import Floats, Ints, list_mask_members
from causal_asp.stats.preprocessing.sample import Sample
from causal_asp.stats.preprocessing.terms import Expansion
from causal_asp.stats.preprocessing.trend import RANK_TOLERANCE

_BANDS_PER_OCTAVE = 2
_RIDGE = 1e-9


class Spectrum:
    """The scatter matrix of the first terms of `sample` in each frequency band.

    A block resample of a series has the spectrum of its origin. Its own blocks are too short to
    resolve the low frequencies, and their joins add variance at the high ones.
    """

    def __init__(self, sample: Sample, terms: Expansion) -> None:
        self._autocorrelated = sample.autocorrelated
        if self._autocorrelated.sum() < 2:
            return
        if sample.origin and sample.origin.subject is None:
            sample = sample.origin
            terms = Expansion(sample, terms.deadline)
        scores = terms.compute_scores()
        bands = _split_into_bands(scores - scores.mean(axis=0), sample.subject)
        self._products = np.array([band.T @ band for band in bands]) / len(scores)
        df = np.array([len(band) for band in bands], np.float64)
        component_count = df.sum()
        if sample.trend is not None:
            trend_bands = _split_into_bands(orth(sample.trend, RANK_TOLERANCE), sample.subject)
            df -= [np.square(band).sum() for band in trend_bands]
        self._band_fractions = df.clip(_RIDGE) / component_count

    def compute_inflation(self, x: Ints, y: Ints, given: Ints, deadline: Deadline) -> Floats:
        """Return the variance inflation of each test of `x` and `y` conditional on `given`."""
        inflation, is_affected = np.ones(len(x)), self._autocorrelated[x] & self._autocorrelated[y]
        if not is_affected.any():
            return inflation
        total = self._products.sum(axis=0)
        sets, set_index = np.unique(given[is_affected], return_inverse=True)
        energy = np.empty((len(sets), len(total), len(self._band_fractions)))
        for row, members in enumerate(map(list_mask_members, sets.tolist())):
            deadline.raise_if_expired()
            residuals = np.eye(len(total))
            set_scatter = total[np.ix_(members, members)] + _RIDGE * np.eye(len(members))
            residuals[members] -= np.linalg.solve(set_scatter, total[members])
            energy[row] = (self._products @ residuals * residuals).sum(axis=1).T.clip(_RIDGE**2)
        energy /= energy.sum(axis=2, keepdims=True)
        products = energy[set_index, x[is_affected]] * energy[set_index, y[is_affected]]
        inflation[is_affected] = products @ (1 / self._band_fractions)
        return inflation.clip(1 / min(self._band_fractions.sum(), 1))


def _split_into_bands(columns: Floats, subject: Ints | None) -> list[Floats]:
    """Return the cosine components of `columns` in each band, shape (component, column).

    `subject` has the cluster of each row, or is None for a single series.
    """
    starts = np.flatnonzero(np.diff([0] if subject is None else subject, prepend=-1))
    lengths = np.diff(starts, append=len(columns))
    bands: dict[float, list[Floats]] = defaultdict(list)
    for length in np.unique(lengths).tolist():
        rows = starts[lengths == length, None] + np.arange(length)
        components = dct(columns[rows], norm="ortho", axis=1)
        if len(starts) > 1:
            bands[-length.bit_length()].append(components[:, 0])
        # Bands narrow towards both ends, where positive and negative autocorrelation peak.
        octave = np.log2(np.tan(np.pi / 2 * np.arange(1, length) / length))
        band = np.floor(_BANDS_PER_OCTAVE * octave) + 0.5  # integer keys are for the means
        for each in np.unique(band).tolist():
            bands[each].append(components[:, 1:][:, band == each].reshape(-1, columns.shape[1]))
    return [np.concatenate(parts) for parts in bands.values()]
