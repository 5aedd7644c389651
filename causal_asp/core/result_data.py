"""The data in the result of a run. Field names and enum values are those of the JSON format.

Costs and scores are in weight units, exact to three decimals.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from causal_asp.core.graph import Claim, Graph, Kind
from causal_asp.core.selection import Selection
from causal_asp.core.settings import DEFAULT_CONFIDENCE_LEVEL, Settings
from causal_asp.core.statements import Statement

NameSet = tuple[str, ...]

# The data do not bound a confounded effect. Its range assumes that the other causes of x and of y
# have at most this absolute correlation.
DEFAULT_CONFOUNDING_CORRELATION = 0.5
MAX_ADJUSTMENT_SETS = 16
MAX_CONVERGED_R_HAT = 1.1
SLOPE_QUANTILES = 0.1, 0.5, 0.9  # the quantiles of x at which a nonlinear effect's slope is given


class Status(StrEnum):
    """The outcome of the search for an optimal graph.

    Attributes
    ----------
    OPTIMAL
        The graph is proved optimal. Other graphs may have the same cost.
    FEASIBLE
        The graph satisfies the hard constraints, but is not proved optimal.
    INFEASIBLE
        The hard constraints contradict each other.
    UNKNOWN
        The run stopped before it found a graph that satisfies the hard constraints.
    """

    OPTIMAL = "optimal"
    FEASIBLE = "feasible"
    INFEASIBLE = "infeasible"
    UNKNOWN = "unknown"


class Verdict(StrEnum):
    """Whether a feature holds across the graphs that the result's `Basis` names.

    Attributes
    ----------
    ALWAYS
        It holds in all of them (a cautious consequence).
    NEVER
        It holds in none of them.
    SOMETIMES
        It holds in some of them, but not in all.
    UNKNOWN
        It was not determined, usually because of the time limit.
    """

    ALWAYS = "always"
    NEVER = "never"
    SOMETIMES = "sometimes"
    UNKNOWN = "unknown"


class Basis(StrEnum):
    """The set of graphs that the verdicts range over.

    Attributes
    ----------
    OPTIMAL
        All optimal graphs.
    BEST_FIT
        The graphs that satisfy and violate exactly the same statements as the best graph found.
    """

    OPTIMAL = "optimal"
    BEST_FIT = "best fit"


@dataclass(frozen=True)
class Score:
    """A confidence score: the optimal cost with a feature forbidden, minus that with it required.

    A positive score favours the feature. It is infinite if hard constraints decide the feature.

    Attributes
    ----------
    low, high : float
        Bounds on the score, in weight units. They are equal if both optima were proved.
    """

    low: float
    high: float


@dataclass(frozen=True)
class Feature:
    """The evidence on one structural feature: a relation between two variables.

    Attributes
    ----------
    kind : Kind
        The type of the relation. A symmetric kind is listed once per pair.
    x, y : str
        The variables. For `ancestor` and `edge`, `x` is the cause.
    verdict : Verdict
        Whether the relation holds in all, some or none of the optimal graphs.
    weak : bool or None
        For an `ancestor` feature that is `always` or `never`: whether a graph within one weight
        unit of the optimum contradicts the verdict. None if that was not determined.
    score : Score or None
        The confidence score, if scores were requested.
    frequencies : mapping of Verdict to float, or None
        The fraction of bootstrap replicates that gave each verdict.
    probability : float or None
        The posterior probability of the relation, averaged over graphs.
    strength : float or None
        For `ancestor`, the standardised total effect, given that `x` causes `y`. For `linked`, the
        partial correlation given the pair's probable ancestors. None for categorical variables,
        and if the linear component is negligible.
    at_rim : bool
        Whether the relation may be due to a column that the result's `selection` left out.
    r_hat, mcse : float or None
        The split R-hat of this relation's draws, and the Monte Carlo standard error of
        `probability`. None without probabilities, and in results of earlier releases.
    shape_evidence : bool
        Whether nonlinearity or non-Gaussian noise favours the more probable answer.
    untested : bool
        For `linked`: whether no test separates the pair, while some had no answer or no power.
    """

    kind: Kind
    x: str
    y: str
    verdict: Verdict
    weak: bool | None = None
    score: Score | None = None
    frequencies: Mapping[Verdict, float] | None = None
    probability: float | None = None
    strength: float | None = None
    at_rim: bool = False
    r_hat: float | None = None
    mcse: float | None = None
    shape_evidence: bool = False
    untested: bool = False

    @property
    def contested(self) -> bool:
        """Whether `probability` is above 0.5 while no optimal graph has the relation, or below 0.5
        while all of them have it."""
        if self.probability is None or self.probability == 0.5:
            return False
        return self.verdict == (Verdict.NEVER if self.probability > 0.5 else Verdict.ALWAYS)


@dataclass(frozen=True)
class SamplingDiagnostics:
    """Diagnostics of the MCMC run behind the posterior probabilities.

    Attributes
    ----------
    draws : int
        The number of graphs drawn.
    agreed : bool
        Whether the chains converged: `r_hat` is at most 1.1.
    error : float
        The Monte Carlo error that 95% of the probabilities stay within.
    doubt : float
        The fraction of the sample size that is discounted for model misspecification, by tempering
        the likelihood.
    sets_weights : bool
        True only in stored results whose statement weights came from these probabilities, and not
        from their tests.
    r_hat : float or None
        The split R-hat over all ancestral relations and links.
    effective_draws : int
        The effective sample size.
    shapes : float or None
        The fraction of the draws from the model with nonlinear effects and non-Gaussian noise.
    misfits : tuple of str
        Descriptions of the columns whose residuals are still dependent.
    """

    draws: int
    agreed: bool
    error: float
    doubt: float = 0.0
    sets_weights: bool = False
    r_hat: float | None = None
    effective_draws: int = 0
    shapes: float | None = None
    misfits: tuple[str, ...] = ()


@dataclass(frozen=True)
class Explanation:
    """Statements and background knowledge that together entail a claim.

    Attributes
    ----------
    claim : Claim
        The claim that is explained.
    forced : bool or None
        Whether the claim is entailed. None if that was not determined in time.
    statements : tuple of Statement
        The statements that the entailment uses.
    knowledge : tuple of str
        The `source` of each premise that the entailment uses.
    minimal : bool
        Whether it was shown that none of these statements and premises can be dropped.
    """

    claim: Claim
    forced: bool | None
    statements: tuple[Statement, ...] = ()
    knowledge: tuple[str, ...] = ()
    minimal: bool = True


class IdentificationFailure(StrEnum):
    """Why some graph has no valid adjustment set for the effect of x on y, other than reverse
    causation.

    Attributes
    ----------
    CONFOUNDING
        A latent confounder opens a path that no set blocks.
    FEEDBACK
        The effect of x feeds back into x.
    """

    CONFOUNDING = "confounding"
    FEEDBACK = "feedback"


@dataclass(frozen=True)
class Estimate:
    """A regression estimate of the change in the outcome per unit of the cause.

    Attributes
    ----------
    estimate : float
        The point estimate.
    low, high : float
        The limits of its confidence interval.
    adjusted_for : tuple of str
        The adjustment set.
    """

    estimate: float
    low: float
    high: float
    adjusted_for: NameSet = ()


@dataclass(frozen=True)
class Sensitivity:
    """The sensitivity of an estimate to latent confounding (Cinelli and Hazlett 2020).

    Attributes
    ----------
    robustness : float
        The robustness value: the fraction of the residual variance of both x and y that a latent
        confounder must explain to reduce the estimate to zero.
    strongest : str or None
        The strongest observed covariate, as a benchmark. None if there are no covariates.
    of_x, of_y : float
        The partial R² of that covariate with x and with y.
    """

    robustness: float
    strongest: str | None
    of_x: float
    of_y: float


@dataclass(frozen=True)
class RegressionDiagnostics:
    """Details of the regression behind the estimated effect of x on y.

    Attributes
    ----------
    rows : int
        The number of rows used.
    clusters : int or None
        The number of clusters, if the standard errors are clustered.
    lone : float or None
        A high-leverage value of x whose row was excluded, as it held most of the variance of x.
    first_stage : float or None
        The first-stage F statistic, if instruments were used.
    about : str or None
        The estimand of a discrete x: "all" (ATE), "treated" (ATT), "untreated" (ATU) or "overlap"
        (ATO).
    overlap : float
        The effective fraction of the rows in which the groups of a categorical x overlap.
    slopes : tuple of float
        For a nonlinear effect, its slopes at the 10th, 50th and 90th percentiles of x.
    sensitivity : Sensitivity or None
        The sensitivity of the estimate to latent confounding.
    fixed_effects : bool
        Whether each cluster has a fixed effect.
    time_terms : int
        The number of terms that adjust a series for time.
    jackknife : bool
        Whether the first stage was fitted without each row's own cluster.
    """

    rows: int
    clusters: int | None = None
    lone: float | None = None
    first_stage: float | None = None
    about: str | None = None
    overlap: float = 1.0
    slopes: tuple[float, ...] = ()
    sensitivity: Sensitivity | None = None
    fixed_effects: bool = False
    time_terms: int = 0
    jackknife: bool = False


@dataclass(frozen=True)
class Effect:
    """The total causal effect of one variable on another: its identification and its estimate.

    Attributes
    ----------
    x, y : str
        The cause and the outcome.
    identified : Verdict
        Whether the effect is identified in all, some or none of the graphs considered.
    adjustment_sets : tuple of tuples of str
        Up to 16 minimal adjustment sets, the smallest first. `((),)` means that no adjustment is
        needed, and `()` that no single set is valid in all graphs.
    estimate : float or None
        The estimated change in `y` per unit of `x`.
    low, high : float or None
        The limits of the confidence interval or, if `adjusted_for` is None, of the range of
        effects that the graphs and `correlation` allow.
    adjusted_for : tuple of str, or None
        The covariates of the estimate. None if no identification strategy applies.
    unconfounded : Estimate or None
        The estimate under the assumption that `obstacles` and reverse causation are absent.
    causes : Verdict
        Whether `x` is an ancestor of `y` in the optimal graphs.
    obstacles : tuple of IdentificationFailure
        Why some graphs have no valid adjustment set.
    other_sets : tuple of tuples of str
        The adjustment sets, each valid in some graph, whose intervals the range spans.
    assumption : tuple of str
        Lines for a knowledge file that would make the effect identified.
    complete : bool
        Whether all minimal adjustment sets were listed.
    averaged : bool
        Whether posterior probabilities were taken into account.
    experiment : bool
        Whether the estimate comes from an experiment on `x`.
    levels : mapping of str to tuple of str
        For a categorical `x` or `y`, the levels that are coded as 0, 1 and so on.
    instruments : tuple of str
        The instrumental variables of the estimate.
    weak_instruments : mapping of str to float
        The instruments that were rejected as weak, with their first-stage F statistics.
    validity : float or None
        The posterior probability that the identification strategy is valid.
    reversible : bool
        Whether `y` may cause `x` instead.
    correlation : float
        The bound that the range assumes on the absolute correlation between the other causes of
        `x` and those of `y`.
    drawn : bool
        Whether the graph was specified by the user, and not learned.
    level : float
        The confidence level of the intervals.
    regression : RegressionDiagnostics or None
        Details of the regression.
    covariates_specified : bool
        Whether the covariates are those of `adjust_for`.
    underpowered : tuple of str
        The variables whose non-adjacency to `x` or `y` lacks a test of enough power, if that
        prevents identification.
    ignored_links : tuple of tuple of str
        The pairs whose contested edges were removed from the best-fitting graphs for this effect.
    """

    x: str
    y: str
    identified: Verdict = Verdict.UNKNOWN
    adjustment_sets: tuple[NameSet, ...] = ()
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    adjusted_for: NameSet | None = None
    unconfounded: Estimate | None = None
    causes: Verdict = Verdict.UNKNOWN
    obstacles: tuple[IdentificationFailure, ...] = ()
    other_sets: tuple[NameSet, ...] = ()
    assumption: tuple[str, ...] = ()
    complete: bool = False
    averaged: bool = False
    experiment: bool = False
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    instruments: NameSet = ()
    weak_instruments: Mapping[str, float] = field(default_factory=dict)
    validity: float | None = None
    reversible: bool = False
    correlation: float = DEFAULT_CONFOUNDING_CORRELATION
    drawn: bool = False
    level: float = DEFAULT_CONFIDENCE_LEVEL
    regression: RegressionDiagnostics | None = None
    covariates_specified: bool = False
    underpowered: NameSet = ()
    ignored_links: tuple[NameSet, ...] = ()


@dataclass(frozen=True)
class ViolationSummary:
    """The statistically significant dependences that the best graph violates.

    Attributes
    ----------
    strong : int
        The number of tests whose p-value is below 0.001 after a Bonferroni correction.
    overruled : int
        How many of those dependences the graph violates.
    pairs : int
        The number of distinct pairs of variables among the violated ones.
    worst : Statement or None
        The violated one with the smallest p-value.
    """

    strong: int
    overruled: int
    pairs: int
    worst: Statement | None = None


@dataclass(frozen=True)
class BootstrapSummary:
    """The counts of bootstrap replicates.

    Attributes
    ----------
    requested : int
        The number of replicates requested.
    finished : int
        The number that finished.
    unproved : int
        How many of the finished ones have no proof of optimality.
    """

    requested: int
    finished: int
    unproved: int


@dataclass(frozen=True)
class Event:
    """The bounds on the optimal cost at one time in the search.

    Attributes
    ----------
    seconds : float
        The time since the start of the run.
    lower_bound : float
        The proved lower bound, in weight units.
    cost : float or None
        The cost of the best graph so far, or None if there is none yet.
    hardened : int
        The number of statements or edges that the bounds fixed (hardened) at this time.
    """

    seconds: float
    lower_bound: float
    cost: float | None
    hardened: int = 0


@dataclass(frozen=True)
class InputSummary:
    """The input of a run. Only `learn` sets the fields after `knowledge`.

    Attributes
    ----------
    statements : int
        The number of statements.
    knowledge : tuple of str
        The `source` of each premise of the background knowledge.
    rows : int or None
        The number of data rows.
    test : str or None
        The name of the independence test.
    prior : float or None
        The prior probability of independence, if a fixed one was used.
    max_given : int or None
        The maximum size of a conditioning set.
    column_types : mapping of str to str
        The type of each column, such as "continuous".
    assumptions : tuple of str
        The assumptions of the tests, such as "independent rows".
    levels : mapping of str to tuple of str
        The levels of each text column, in the order that the sign of a `strength` refers to.
    """

    statements: int
    knowledge: tuple[str, ...] = ()
    rows: int | None = None
    test: str | None = None
    prior: float | None = None
    max_given: int | None = None
    column_types: Mapping[str, str] = field(default_factory=dict)
    assumptions: tuple[str, ...] = ()
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


class RuleRole(StrEnum):
    """The effect of a user's change to the logic program.

    Attributes
    ----------
    PATTERN
        A core pattern, which excludes no graph.
    RESTRICTION
        A rule that excludes graphs.
    PREFERENCE
        A weak constraint, which adds to the cost.
    REDEFINITION
        A rule that may change the definition of a graph, a connection or the cost.
    REMOVAL
        A built-in rule was deleted, which may change those definitions too.
    """

    PATTERN = "pattern"
    RESTRICTION = "restriction"
    PREFERENCE = "preference"
    REDEFINITION = "redefinition"
    REMOVAL = "removal"


@dataclass(frozen=True)
class RuleEdit:
    """One difference between the user's logic program and the built-in encodings.

    Attributes
    ----------
    place : str
        The source location, as `file:line`. A removal has only the file.
    role : RuleRole
        The effect of the change.
    rule : str
        For a removal, the text of the deleted rule.
    """

    place: str
    role: RuleRole
    rule: str = ""


@dataclass(frozen=True)
class Solution:
    """A feasible graph with its cost, as passed to `on_model` and listed by `top`.

    Attributes
    ----------
    graph : Graph
        The graph.
    cost : float
        The total weight of the statements that it violates, plus any weak constraints of
        priority 0.
    """

    graph: Graph
    cost: float


@dataclass(frozen=True)
class ResultData:
    """Everything that a run of `learn` or `solve` found.

    Attributes
    ----------
    status : Status
        Whether a graph was found, and whether it is proved optimal.
    variables : tuple of str
        The variable names.
    graph : Graph or None
        One graph of the lowest cost found. Other graphs usually have the same cost.
    cost : float or None
        The cost of `graph`: the total weight of the statements that it violates, plus any weak
        constraints of priority 0.
    lower_bound : float
        The proved lower bound on the optimal cost.
    settings : Settings
        The solver options.
    input : InputSummary
        What was read and tested.
    features : tuple of Feature
        The verdict and the probability of each relation, if they were computed.
    basis : Basis or None
        The set of graphs that the verdicts range over.
    explanations : tuple of Explanation
        One explanation for each claim in `why`.
    bootstrap : BootstrapSummary or None
        The counts of bootstrap replicates.
    violated : tuple of Statement
        The heaviest statements that `graph` violates.
    violated_count : int
        The number of all statements that `graph` violates.
    fit : ViolationSummary or None
        The significant dependences that `graph` violates. None without p-values.
    conflict : tuple of str
        For an infeasible problem, hard constraints that contradict each other.
    notes : tuple of str
        Messages for the user, such as which columns were left out.
    interrupted : bool
        Whether Ctrl-C ended the run.
    timings : mapping of str to float
        The duration of each phase, in seconds.
    trace : tuple of Event
        Both bounds at each change.
    edits : tuple of RuleEdit
        The differences between the user's logic program and the built-in encodings.
    shown : tuple of str
        The atoms of the best answer set that the user's `#show` directives select.
    other_costs : mapping of int to int
        The cost of the weak constraints at each priority other than 0, as clingo counts it.
    effects : tuple of Effect
        The requested causal effects.
    sampling : SamplingDiagnostics or None
        Diagnostics of the sampler behind the probabilities.
    no_probability : str or None
        Why the features have no probabilities, as a clause to follow "because".
    selection : Selection or None
        The columns selected from a wide table.
    solutions : tuple of Solution
        With `top`, one graph from each of the cheapest equivalence classes, in order of cost.
    statistics : mapping of str to int
        The `choices`, `conflicts` and `cores` of the search, and the `lp_nodes` that it solved.
    """

    status: Status
    variables: tuple[str, ...]
    graph: Graph | None
    cost: float | None
    lower_bound: float
    settings: Settings
    input: InputSummary
    features: tuple[Feature, ...] = ()
    basis: Basis | None = None
    explanations: tuple[Explanation, ...] = ()
    bootstrap: BootstrapSummary | None = None
    violated: tuple[Statement, ...] = ()
    violated_count: int = 0
    fit: ViolationSummary | None = None
    conflict: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    interrupted: bool = False
    timings: Mapping[str, float] = field(default_factory=dict)
    trace: tuple[Event, ...] = ()
    edits: tuple[RuleEdit, ...] = ()
    shown: tuple[str, ...] = ()
    other_costs: Mapping[int, int] = field(default_factory=dict)
    effects: tuple[Effect, ...] = ()
    sampling: SamplingDiagnostics | None = None
    no_probability: str | None = None
    selection: Selection | None = None
    solutions: tuple[Solution, ...] = ()
    statistics: Mapping[str, int] = field(default_factory=dict)
