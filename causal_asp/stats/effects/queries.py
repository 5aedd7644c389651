"""Effect queries: the requested pairs, their contrasts between levels, and the covariates that the
study design prescribes or forbids.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from causal_asp.core.data_options import Names
from causal_asp.core.errors import InputError, check_known_names, format_list
from causal_asp.core.graph import Kind, Pair
from causal_asp.core.knowledge import Knowledge
from causal_asp.core.names import normalize_name
from causal_asp.core.result_data import Effect, NameSet
from causal_asp.io.tables.table import resolve_columns
from causal_asp.stats.preprocessing.experiments import build_exogeneity_claims
from causal_asp.stats.preprocessing.sample import Dataset

_REFERENCE_LEVEL_NAMES = "control", "placebo"


@dataclass(frozen=True)
class EffectQuery:
    """A request to estimate `effect`, whose result fields are not yet set.

    `contrast` holds the codes of the reference level and the compared level, or is None for the
    effect per unit. `selection_nodes` are the nodes on which the rows were selected.
    `is_cause_doubtful` says that the posterior does not make it a finding that x causes y.

    The design rules out that x causes `earlier_names`, and that `later_names` precede x.
    `adjust_for` is the user's adjustment set, if any. `underpowered_names` are the variables whose
    non-adjacency to x or y has no test with enough power.
    """

    effect: Effect
    contrast: tuple[float, float] | None = None
    selection_nodes: NameSet = ()
    is_cause_doubtful: bool = False
    earlier_names: NameSet = ()
    later_names: NameSet = ()
    adjust_for: NameSet | None = None
    underpowered_names: NameSet = ()


def build_effect_queries(
    dataset: Dataset,
    pairs: Sequence[Pair],
    knowledge: Knowledge,
    level: float,
    adjust_for: Names | None = None,
    reference: str | float | None = None,
) -> list[EffectQuery]:
    """Return one query for each contrast of each (cause, outcome) in `pairs`.

    `knowledge` gives the temporal order of the variables of `dataset`. `level`, `adjust_for` and
    `reference` are the options of those names. Raise `InputError` if any of them is invalid.
    """
    if not (isinstance(level, float) and 0 < level < 1):
        raise InputError(
            f"level (--level) must be a confidence level between 0 and 1, such as 0.95, "
            f"got {level!r}."
        )
    if not pairs and (adjust_for is not None or reference is not None):
        raise InputError(
            "adjust_for (--adjust-for) and reference (--reference) require effect (--effect)."
        )
    covariates = resolve_columns(adjust_for or (), dataset.columns, "--adjust-for")
    _check_variables(dataset, covariates, "adjust_for (--adjust-for)")
    claims = {claim for premise in (*knowledge, *dataset.knowledge) for claim in premise.claims}
    non_ancestors = {(c.x, c.y) for c in claims if c.kind == Kind.ANCESTOR and not c.holds}
    # Nothing causes the time of a panel.
    non_ancestors |= {(x, z) for x, _ in pairs for s in dataset.samples for z in s.time_names}
    queries = list[EffectQuery]()
    for x, y in pairs:
        _check_pair(dataset, x, y, covariates)
        others = [z for z in dataset.variables if z not in (x, y)]
        earlier_names = tuple(z for z in others if (x, z) in non_ancestors)
        query = EffectQuery(
            Effect(x, y, level=level, covariates_specified=adjust_for is not None),
            earlier_names=earlier_names,
            later_names=tuple(
                z for z in others if z not in earlier_names and {(z, x), (z, y)} & non_ancestors
            ),
            adjust_for=None if adjust_for is None else tuple(z for z in others if z in covariates),
        )
        queries += _iter_level_contrasts(dataset, query, reference)
    if reference is not None and all(_find_level(dataset, x, reference) is None for x, _ in pairs):
        labels = [label for x, _ in pairs for label in _get_level_labels(dataset, x).values()]
        raise InputError(
            f"reference (--reference) must be a level of a categorical treatment, got "
            f"{reference!r}. The levels are: {format_list([*dict.fromkeys(labels)], 10) or 'none'}."
        )
    return queries


def find_assigned_variables(dataset: Dataset) -> NameSet:
    """Return the variables of `dataset` that are exogenous by background knowledge, as randomised
    ones are: they have no parents and no latent confounders.
    """
    known_claims, names = (
        {claim for premise in dataset.knowledge for claim in premise.claims},
        dataset.variables,
    )
    return tuple(
        name for name in names if known_claims.issuperset(build_exogeneity_claims(name, names))
    )


def _check_variables(dataset: Dataset, names: Sequence[str], option: str) -> None:
    """Raise `InputError` unless all `names`, the value of `option`, are variables of `dataset`."""
    for name in names:
        if name in dataset.columns and name not in dataset.variables:
            raise InputError(f"{option} names column '{name}', which was left out of the analysis.")
    check_known_names(names, dataset.variables, "variable", option)


def _check_pair(dataset: Dataset, x: str, y: str, covariates: Sequence[str]) -> None:
    """Raise `InputError` unless `x` and `y` are different variables of `dataset`, and the outcome
    `y` is continuous, ordinal or binary, and not among `covariates`.
    """
    _check_variables(dataset, (x, y), "effect (--effect)")
    if x == y:
        raise InputError(f"effect (--effect) needs two different variables, got '{x}' twice.")
    if y in covariates:
        raise InputError(f"adjust_for (--adjust-for) must not contain the outcome '{y}'.")
    if _is_nominal(dataset, y) and len(_get_level_labels(dataset, y)) > 2:
        raise InputError(
            f"effect (--effect) needs a continuous, ordinal or binary outcome, but '{y}' is "
            "nominal with more than two categories. Keep only the rows of two categories, or "
            "add an indicator column for one."
        )


def _iter_level_contrasts(
    dataset: Dataset, query: EffectQuery, reference: str | float | None
) -> Iterator[EffectQuery]:
    """Yield `query` with the level labels from `dataset`, once per non-reference level of a
    categorical treatment, or once for a numeric one.

    The reference level is `reference`, else the level named control or placebo, else the first.
    """
    x, y = query.effect.x, query.effect.y
    treatment_labels, outcome_labels = _get_level_labels(dataset, x), _get_level_labels(dataset, y)
    labels = (
        {y: tuple(outcome_labels.values())} if _has_level_labels(dataset, y, outcome_labels) else {}
    )
    reference_code = _find_level(dataset, x, reference)
    is_multi_arm = len(treatment_labels) > 2 and (
        _is_nominal(dataset, x) or x in find_assigned_variables(dataset)
    )
    is_binary = len(treatment_labels) == 2 and _has_level_labels(dataset, x, treatment_labels)
    if is_multi_arm or is_binary or reference_code is not None:
        first, *others = sorted(
            treatment_labels,
            key=lambda code: (
                code != reference_code,
                normalize_name(treatment_labels[code]) not in _REFERENCE_LEVEL_NAMES,
            ),
        )
        for code in others:
            levels = {x: (treatment_labels[first], treatment_labels[code]), **labels}
            yield replace(
                query, effect=replace(query.effect, levels=levels), contrast=(first, code)
            )
    else:
        labels |= {x: dataset.levels[x]} if x in dataset.levels else {}
        yield replace(query, effect=replace(query.effect, levels=labels))


def _find_level(dataset: Dataset, name: str, label: str | float | None) -> float | None:
    """Return the code of the level `label` of the variable `name` in `dataset`, or None if it has
    no such level. A match in another letter case counts if there is no exact one.
    """
    codes = {text: code for code, text in _get_level_labels(dataset, name).items()}
    codes = {text.casefold(): code for text, code in codes.items()} | codes
    text = f"{label:.12g}" if isinstance(label, float) else str(label)
    return None if label is None else codes.get(text, codes.get(text.casefold()))


def _is_nominal(dataset: Dataset, name: str) -> bool:
    """Return whether variable `name` is nominal in any sample of `dataset`."""
    return any(s.nominal[s.names.index(name)] for s in dataset.samples if name in s.names)


def _has_level_labels(dataset: Dataset, name: str, levels: dict[float, str]) -> bool:
    """Return whether variable `name` has text labels in `dataset`, or its `levels` are exactly 0
    and 1.
    """
    return name in dataset.levels or set(levels) == {0, 1}


def _get_level_labels(dataset: Dataset, name: str) -> dict[float, str]:
    """Return the label of each code that the variable `name` takes in `dataset`. The result is
    empty for a continuous variable.
    """
    columns = ((s, s.names.index(name)) for s in dataset.samples if name in s.names)
    codes = np.concatenate([[], *(s.values[:, index] for s, index in columns if s.discrete[index])])
    labels, present = dataset.levels.get(name), np.unique(codes[~np.isnan(codes)]).tolist()
    return {code: labels[int(code)] if labels else f"{code:.12g}" for code in present}
