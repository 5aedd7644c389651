"""Weak constraints of priorities other than 0, which rank before or after the cost.

clingo minimises them, and one more rule then holds each priority at its optimum.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from asp.deadline import Deadline
from causal_asp.core.incumbent import Incumbent
from causal_asp.core.knowledge import Premise
from causal_asp.core.problem import Problem
from causal_asp.solver.grounding.causal_solver import CORE_GUIDED, AnswerSet, CausalSolver
from causal_asp.solver.grounding.equivalence_class import EquivalenceClass
from causal_asp.solver.grounding.graph_rules import PENALTY_PREDICATE
from causal_asp.solver.grounding.lazy_grounding import LazyGroundingSolver
from causal_asp.solver.grounding.rule_classification import Program

MODEL_GUIDED_CONFLICT_LIMIT = 5_000


def list_priorities(problem: Problem, deadline: Deadline) -> list[int]:
    """Return the priorities other than 0 of the weak constraints of `problem`, highest first."""
    written = {str(weak.priority) for weak in Program.from_problem(problem, deadline).preferences}
    cost_terms = CausalSolver(problem, deadline).cost_terms if written - {"0"} else {}
    return sorted(cost_terms.keys() - {0}, reverse=True)


def minimise_higher_priorities(
    problem: Problem, priorities: Sequence[int], incumbent: Incumbent, deadline: Deadline
) -> Problem:
    """Return `problem` restricted to the graphs that are optimal at the positive `priorities`.

    `incumbent` gets the best graph so far, in case `deadline` expires. A short model-guided search
    supplies those graphs, since the core-guided one finds few before the optimum.
    """
    is_redefined = not Program.from_problem(problem).preserves_semantics
    solver = CausalSolver(problem, deadline, ground_objective=is_redefined)
    solver.set_objective(*(solver.cost_terms[priority] for priority in priorities))
    lazy_solver, merged, ranks = LazyGroundingSolver(solver), problem.merged, list[list[int]]()

    def submit_answer_set(answer_set: AnswerSet) -> None:
        candidate = lazy_solver.to_candidate(answer_set)
        rank = [answer_set.details.costs[priority] for priority in priorities]
        is_feasible = (
            is_redefined or not (candidate.connected != merged.dependent)[merged.hard].any()
        )
        if is_feasible and all(rank < earlier for earlier in ranks[-1:]):
            ranks.append(rank)
            incumbent.replace_graph(candidate)

    solver.on_answer_set = submit_answer_set
    for strategy, conflict_limit in (("bb", MODEL_GUIDED_CONFLICT_LIMIT), (CORE_GUIDED, None)):
        solver.clingo_solver.set_opt_strategy(strategy)
        lazy_solver.find_optimum(
            merged.dependent, merged.hard & (not is_redefined), (), conflict_limit
        )
    return _bound_priorities(problem, priorities, ranks[-1]) if ranks else problem


def minimise_lower_priorities(
    problem: Problem,
    priorities: Sequence[int],
    incumbent: Incumbent,
    optimal_classes: Iterable[EquivalenceClass],
) -> Problem:
    """Return `problem` restricted to the optimal cost at each of the negative `priorities`.

    The optimum is over `optimal_classes`, which must hold all graphs of minimum cost at priority 0.
    It replaces the graph of `incumbent`.
    """
    ranked = []
    for ties in optimal_classes:
        minimum = ties.find_minimum([ties.solver.cost_terms.get(p, ()) for p in priorities])
        assert minimum is not None
        ranked.append(([minimum[1].get(priority, 0) for priority in priorities], minimum[0]))
    costs, candidate = min(ranked, key=lambda entry: entry[0])
    incumbent.replace_graph(candidate)
    return _bound_priorities(problem, priorities, costs)


def _bound_priorities(problem: Problem, priorities: Sequence[int], costs: Sequence[int]) -> Problem:
    """Return `problem` with rules that limit each of `priorities` to its entry of `costs`."""
    rules = f"#defined {PENALTY_PREDICATE}/3.\n" + "".join(
        f":- #sum {{ W,T : {PENALTY_PREDICATE}(W,{priority},T) }} > {cost}.\n"
        for priority, cost in zip(priorities, costs, strict=True)
    )
    premise = Premise("the priorities of the weak constraints", rules=rules)
    return replace(problem, knowledge=(*problem.knowledge, premise))
