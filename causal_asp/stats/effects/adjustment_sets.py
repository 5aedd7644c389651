"""Enumeration of adjustment sets, and of background knowledge that would make one valid."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain, compress
from operator import or_

from asp.deadline import Deadline
from asp.solver import Core, Solver, minimise_core
from causal_asp.core.diagram import FINDING_THRESHOLD
from causal_asp.core.graph import Claim, Graph, Kind, Pair, list_all_claims
from causal_asp.core.result_data import NameSet
from causal_asp.io.knowledge_file import format_knowledge_line
from causal_asp.kernels.adjacency import filter_satisfied_claims
from causal_asp.stats.effects.adjustment_solver import IdentificationStrategy
from causal_asp.stats.effects.graph_sets import GraphSet, SolveOutcome

CONFLICT_LIMIT = 20_000  # for optional solver queries
_MIN_PROBABILITY_GAIN = 0.02  # per suggested assumption


def iter_minimal_valid_sets(
    graphs: GraphSet, pair: Pair, instruments: NameSet = (), excluded_names: NameSet = ()
) -> Iterator[NameSet]:
    """Yield the minimal sets that are valid for the effect `pair` in all `graphs`, in order of
    size. With `instruments`, they are the conditioning sets that make those valid. No set
    has a variable of `excluded_names`.

    The search is counterexample-guided: one solver proposes a smallest set that is not yet refuted,
    and `graphs` searches for a graph in which it is invalid. An unsatisfiable core of its members
    and non-members then refutes many sets at once.
    """
    membership_literals, valid = (
        graphs.get_membership_literals(pair),
        graphs.get_validity_literal(pair, None, instruments),
    )
    proposer = Solver(["--opt-strategy=usc"])
    proposer.ground_base(f"{{ in(1..{len(membership_literals)}) }}. #minimize {{ 1,Z : in(Z) }}.")
    proposal_literals = {
        name: proposer.get_literal(f"in({index})")
        for index, name in enumerate(membership_literals, 1)
    }
    for name in excluded_names:
        proposer.add_nogood([proposal_literals[name]])
    while (names := _find_smallest_set(proposer, proposal_literals, graphs.deadline)) is not None:
        choice = {x if name in names else -x: name for name, x in membership_literals.items()}
        if isinstance(counterexample := graphs.find_graph([*choice, -valid]), Graph):
            core = minimise_core(
                Core((valid, *choice)), partial(graphs.solve_in_graph, counterexample)
            )
            blocked_names = tuple(choice[literal] for literal in core.literals if literal != valid)
        else:
            yield (blocked_names := names)
        proposer.add_nogood(
            proposal_literals[z] if z in names else -proposal_literals[z] for z in blocked_names
        )


def iter_covering_sets(
    graphs: GraphSet, pair: Pair, literals: Sequence[int]
) -> Iterator[tuple[Graph, NameSet]]:
    """Yield (graph, valid adjustment set) for the effect `pair`, until the sets cover all `graphs`
    that satisfy `literals` and have a valid set. Stop early if a query exceeds `CONFLICT_LIMIT`.
    """
    assumptions, ancestors = (
        [*literals, graphs.get_identified_literal(pair)],
        graphs.get_membership_literals(pair, "ancestors"),
    )
    while isinstance(graph := graphs.find_graph(assumptions, CONFLICT_LIMIT), Graph):
        names = tuple(
            name
            for name, literal in ancestors.items()
            if graphs.is_satisfiable_in(graph, [literal])
        )
        yield graph, names
        assumptions.append(-graphs.get_validity_literal(pair, IdentificationStrategy(names)))


def _find_smallest_set(
    proposer: Solver, proposal_literals: dict[str, int], deadline: Deadline
) -> NameSet | None:
    """Return the names whose `proposal_literals` are true in an optimal model of `proposer`, or
    None if it is unsatisfiable.
    """
    models, literals = list[list[bool]](), proposal_literals.values()
    proposer.minimise_objective(
        [], deadline, lambda model: models.append([*map(model.is_true, literals)])
    )
    return tuple(compress(proposal_literals, models[-1])) if models else None


def find_identifying_claims(graphs: GraphSet, pair: Pair, witness: Graph) -> list[Claim]:
    """Return a minimal list of negative claims, true in `witness`, under which the effect `pair` is
    identified in all `graphs`, or [] if none is found.

    Negative claims suffice, since a valid adjustment set stays valid when edges are removed.
    """
    negations = (
        [c.negation for c in stage]
        for stage in _group_claims_by_deniability(witness.variables, pair)
    )
    true_claims = (filter_satisfied_claims(witness, stage, graphs.problem) for stage in negations)
    stages = [{graphs.get_claim_literal(claim): claim for claim in stage} for stage in true_claims]

    def find_counterexample(literals: Iterable[int]) -> SolveOutcome:
        return graphs.find_graph([-graphs.get_identified_literal(pair), *literals], CONFLICT_LIMIT)

    for claims in accumulate(stages, or_):
        if isinstance(core := find_counterexample(claims), Core):
            return [
                claims[x] for x in minimise_core(core, find_counterexample).literals if x in claims
            ]
    return []


def extend_claims_until_valid(
    posterior_graphs: GraphSet, pair: Pair, strategy: IdentificationStrategy, claims: list[Claim]
) -> list[Claim]:
    """Return `claims` with negative claims added greedily, until `strategy` is valid for `pair`
    with high probability in the `posterior_graphs` that satisfy them, or no candidate helps.
    """
    weights, valid = (
        posterior_graphs.weights,
        posterior_graphs.evaluate_literals([posterior_graphs.get_validity_literal(pair, strategy)]),
    )
    for claim in claims:
        weights = weights * posterior_graphs.evaluate_claim(claim)
    for claim in chain(*_group_claims_by_deniability(posterior_graphs.problem.variables, pair)[:3]):
        kept_weights = weights * posterior_graphs.evaluate_claim(claim.negation)
        probability = weights @ valid / weights.sum() if kept_weights.any() else 1
        if (
            probability < FINDING_THRESHOLD
            and kept_weights @ valid / kept_weights.sum() > probability + _MIN_PROBABILITY_GAIN
        ):
            claims, weights = [*claims, claim.negation], kept_weights
    return claims


def format_knowledge_lines(claims: list[Claim], x: str, witness: Graph) -> tuple[str, ...]:
    """Return `claims` as lines of a knowledge file. Several claims against latent confounders of
    `x` become one wildcard line if `x` has none in `witness`.
    """
    confounder_claims = [
        claim for claim in claims if claim.kind == Kind.CONFOUNDER and claim.x == x
    ]
    if len(confounder_claims) < 2 or any(x in pair for pair in witness.bidirected):
        return tuple(map(format_knowledge_line, claims))
    return (
        *(format_knowledge_line(claim) for claim in claims if claim not in confounder_claims),
        format_knowledge_line(confounder_claims[0], to_all=True),
    )


def _group_claims_by_deniability(variables: tuple[str, ...], pair: Pair) -> list[list[Claim]]:
    """Return relations among `variables` that could prevent identification of the effect `pair`, in
    groups. Those that background knowledge can most often exclude come first.
    """
    x, y = pair
    others = [name for name in variables if name not in pair]
    return [
        [Claim(Kind.ANCESTOR, y, x), Claim(Kind.CONFOUNDER, x, y)],
        [Claim(Kind.CONFOUNDER, x, name) for name in others],
        [Claim(Kind.ANCESTOR, a, b) for z in others for a, b in ((y, z), (z, x), (x, z))],
        [c for c in list_all_claims(variables, [Kind.CONFOUNDER]) if x not in (c.x, c.y)],
        list_all_claims(variables, [Kind.EDGE]),
    ]
