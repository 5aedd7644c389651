"""Effect estimation: a regression estimate for an identified effect, and a sensitivity range
otherwise.
"""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from asp.deadline import Deadline
from causal_asp.core.result_data import Effect, Estimate, NameSet, Verdict
from causal_asp.stats.effects.adjustment_solver import IdentificationStrategy
from causal_asp.stats.effects.design import RegressionDesign
from causal_asp.stats.effects.queries import EffectQuery, find_assigned_variables
from causal_asp.stats.effects.regression import SlopeEstimate, estimate_slope
from causal_asp.stats.preprocessing.sample import Dataset


class EffectEstimator:
    """Estimates the effect in one query. `get_slope(strategy)` caches the regression for each
    strategy.
    """

    def __init__(self, dataset: Dataset, query: EffectQuery, deadline: Deadline) -> None:
        """Select the samples of `dataset` that measure both variables of `query`. `deadline` is
        checked before each regression.
        """
        self._dataset, self.query, self._deadline = dataset, query, deadline
        pair = {query.effect.x, query.effect.y}
        self._samples = [s for s in dataset.samples if s.rows and pair <= set(s.names)]
        self.observational_samples = [sample for sample in self._samples if not sample.targets]
        self.get_slope = cache(self._fit_slope)

    def estimate_from_experiment(self) -> Effect | None:
        """Return the effect estimated from the experimental design, if the treatment was randomised
        or was the only target of an intervention.

        The covariates are the user's, or else the earlier variables if there are rows enough.
        Return None if there is no such experiment, or if the confidence interval is unbounded.
        """
        query, effect = self.query, self.query.effect
        self._deadline.raise_if_expired()
        requested_names = query.earlier_names if query.adjust_for is None else query.adjust_for
        names = tuple(z for z in requested_names if all(z in s.names for s in self._samples))
        for strategy in (
            IdentificationStrategy(names),
            IdentificationStrategy(query.adjust_for or ()),
        ):
            design = self._build_experimental_design(strategy)
            slope = estimate_slope(design, effect.level, is_trial=True) if design else None
            if slope and slope.high < math.inf:
                effect = replace(effect, identified=Verdict.ALWAYS, adjustment_sets=((),))
                return add_slope(replace(effect, complete=True, experiment=True), strategy, slope)
        return None

    def _build_experimental_design(
        self, strategy: IdentificationStrategy
    ) -> RegressionDesign | None:
        """Return the design of the experiment on the treatment, with the covariates of `strategy`,
        or None if there is no experiment or selection may bias it.
        """
        query, assigned_names = self.query, find_assigned_variables(self._dataset)
        x, y, observational_samples = query.effect.x, query.effect.y, self.observational_samples
        if query.selection_nodes:
            return None
        if x in assigned_names and y not in assigned_names and observational_samples:
            return RegressionDesign.from_samples(observational_samples, query, strategy, True)
        arms = [s for s in self._samples if set(s.targets) == {x}]
        # One instrument cannot remove the confounding of several levels.
        is_multilevel = len(self._dataset.levels.get(x, ())) > 2
        controls = [
            s
            for s in observational_samples
            if not (is_multilevel and np.nanstd(s.values[:, s.names.index(x)]))
        ]
        return RegressionDesign.from_experiment(arms, controls, query, strategy) if arms else None

    def add_sensitivity_range(
        self, effect: Effect, default_set: NameSet, may_be_zero: bool
    ) -> Effect:
        """Return the unidentified `effect` with its estimate under no confounding, adjusted for
        `default_set`, and a range of plausible values.

        The range spans the confidence intervals for `default_set` and `effect.other_sets`, widened
        by the assumed confounding bias, and includes 0 if `may_be_zero`. `effect` is returned
        unchanged if the regression cannot be fitted, and gets no range if its instruments are weak.
        """
        if not (default_slope := self.get_slope(IdentificationStrategy(default_set))):
            return effect
        slopes = [
            default_slope,
            *filter(
                None, (self.get_slope(IdentificationStrategy(names)) for names in effect.other_sets)
            ),
        ]
        # The omitted-variable bias if the other causes of x and y have `effect.correlation`.
        bias = math.tan(math.asin(effect.correlation)) * max(slope.bias_scale for slope in slopes)
        bias = bias if effect.obstacles else 0.0
        endpoints = [endpoint for s in slopes for endpoint in (s.low - bias, s.high + bias)]
        if may_be_zero:
            endpoints.append(0.0)
        unconfounded = Estimate(
            default_slope.value, default_slope.low, default_slope.high, default_set
        )
        effect = replace(effect, unconfounded=unconfounded, regression=default_slope.regression)
        if effect.weak_instruments:
            return effect
        if all(len(effect.levels.get(name, ())) == 2 for name in (effect.x, effect.y)):
            # A difference of proportions.
            endpoints = np.clip(endpoints, -1, 1).tolist()
        return replace(
            effect, estimate=default_slope.value, low=min(endpoints), high=max(endpoints)
        )

    def get_interval_width(self, strategy: IdentificationStrategy) -> float:
        """Return the width of the confidence interval under `strategy`, or infinity if there is no
        estimate.
        """
        return slope.high - slope.low if (slope := self.get_slope(strategy)) else math.inf

    def _fit_slope(self, strategy: IdentificationStrategy) -> SlopeEstimate | None:
        """Return the slope under `strategy` in the observational samples, also adjusted for
        measured selection nodes, or None if it cannot be estimated.
        """
        self._deadline.raise_if_expired()
        measured_selection_nodes = [
            name for name in self.query.selection_nodes if name in self._dataset.variables
        ]
        strategy = strategy._replace(
            adjustment_set=(*strategy.adjustment_set, *measured_selection_nodes)
        )
        design = RegressionDesign.from_samples(self.observational_samples, self.query, strategy)
        # With instruments, the indicators of other arms would be endogenous covariates.
        if not design or (strategy.instruments and design.other_arms.size):
            return None
        return estimate_slope(design, self.query.effect.level)


def add_slope(effect: Effect, strategy: IdentificationStrategy, slope: SlopeEstimate) -> Effect:
    """Return `effect` with the estimate, interval and diagnostics of `slope`, and the adjustment
    set of `strategy`.
    """
    effect = replace(effect, estimate=slope.value, low=slope.low, high=slope.high)
    return replace(effect, adjusted_for=strategy.adjustment_set, regression=slope.regression)
