"""Adaptive weights: an empirical prior for each pair, and pooled weights on wide tables.

The prior depends on how frequent independence is around the two variables. Where nearly all pairs
are dependent, a small correlation is more often a weak effect than sampling error. With s(x) the
fraction of x's tests whose Bayes factor favours independence, and N rows,

    log prior odds of independence = −(1 − s(x) · s(y)) / 2 · log min(N, 400)

The odds thus range from 1 : 20 among dependent variables to 1 : 1 in pure noise. They never reduce
the BIC penalty of log N below the AIC penalty of 2, so a p-value above 0.16 is not a dependence.

On a wide table only small sets are tested. The test of each pair given all other variables, in
which adjacent variables are always dependent, then shifts the pair's log prior odds by its log
Bayes factor, clipped to [−1, 1].

A wide table also has hundreds of largely redundant tests per pair. If each had its own weight, the
tests of distant pairs, whose dependence is too weak to detect, would outweigh the one set that
separates a close pair. So the dependences of a pair are *pooled* into one weight, and so are its
independences. The independences have more weight if other sets show a strong dependence, since the
tests then had the power to detect it.

Among hundreds of sets, some separate a weakly dependent pair by chance. A pair therefore counts as
*inseparable* unless a set of its own neighbours separates it: a *sepset* of the PC algorithm.
"""

import numpy as np

from causal_asp.core.statements import Bools, Floats, Ints
from causal_asp.stats.independence.queries import Queries

MAX_PRIOR_ODDS = 20
# The total weight of each group of a pair's tests, in units of its mean log odds.
INDEPENDENCE_WEIGHT = 60
SEPSET_WEIGHT = 100  # in addition to their weight as independences
DEPENDENCE_WEIGHT = 0.2
INSEPARABLE_DEPENDENCE_WEIGHT = 300

HALF_POWER_LOG_ODDS = 20  # the log odds of a pair's strongest dependence at which its power is 0.5
MIN_POWER = 0.1


def compute_log_prior_odds(
    x: Ints, y: Ints, log_bayes_factor: Floats, full_conditional: Floats, rows: Floats
) -> Floats:
    """Return the log prior odds of independence for each test of the columns `x` and `y`.

    `log_bayes_factor` and the sample size `rows` have one entry per test. `full_conditional` is the
    matrix of each pair's log Bayes factor given all other variables. Both factors are positive for
    independence, and NaN where there is no result.
    """
    endpoints = np.concatenate([x, y])
    independent_count = np.bincount(endpoints, np.tile(log_bayes_factor > 0, 2))
    tested_count = np.bincount(endpoints, np.tile(~np.isnan(log_bayes_factor), 2))
    fraction = independent_count / tested_count.clip(1)
    max_log_odds = np.log(rows.clip(1, MAX_PRIOR_ODDS**2)) / 2
    shift = np.nan_to_num(full_conditional).clip(-1, 1)[x, y]
    lower_bound = np.maximum(-max_log_odds, 1 - np.log(rows.clip(1)).clip(2) / 2)
    return np.asarray(
        np.maximum((fraction[x] * fraction[y] - 1) * max_log_odds + shift, lower_bound)
    )


def pool_log_odds(queries: Queries, log_odds: Floats, column_count: int) -> Floats:
    """Return the `log_odds` of `queries`, over `column_count` columns, rescaled so that each pair's
    dependences share one total weight and so do its independences.
    """
    pair, is_independent = queries.x * column_count + queries.y, log_odds > 0

    def normalise_per_pair(group: Bools) -> Floats:
        """Return the mask `group` divided by its number of true entries for each pair."""
        return np.asarray(group / np.bincount(pair, group)[pair].clip(1))

    strongest = np.zeros(column_count**2)
    np.maximum.at(strongest, pair, -log_odds)
    power = (strongest / (strongest + HALF_POWER_LOG_ODDS))[pair]
    is_sepset = _find_sepsets(queries, is_independent, column_count)
    is_separable = np.bincount(pair, is_sepset)[pair] > 0
    factor = normalise_per_pair(~is_independent) * np.where(
        is_separable, DEPENDENCE_WEIGHT, INSEPARABLE_DEPENDENCE_WEIGHT
    )
    factor += (
        normalise_per_pair(is_independent & is_separable)
        * INDEPENDENCE_WEIGHT
        * np.maximum(power, MIN_POWER)
    )
    factor += normalise_per_pair(is_sepset) * SEPSET_WEIGHT * power
    return np.asarray(log_odds * factor)


def _find_sepsets(queries: Queries, is_independent: Bools, column_count: int) -> Bools:
    """Return the mask of the `queries` that remove an edge in the PC-stable skeleton search.

    `is_independent` has the result of each query. The order of the columns has no effect.
    """
    adjacency = ~np.eye(column_count, dtype=np.bool_)
    x, y, given = queries.x, queries.y, queries.given
    sizes, is_sepset = np.bitwise_count(given), np.zeros_like(is_independent)
    for size in np.unique(sizes):
        neighbours = (adjacency << np.arange(column_count)).sum(axis=1)
        is_neighbour_set = (given & ~neighbours[x] == 0) | (given & ~neighbours[y] == 0)
        is_sepset |= is_independent & (sizes == size) & is_neighbour_set & adjacency[x, y]
        adjacency[x[is_sepset], y[is_sepset]] = adjacency[y[is_sepset], x[is_sepset]] = False
    return is_sepset
