"""The LP bound as a clingo propagator.

clingo minimises an order encoding of the cost: one soft literal `cost >= t` for each of
`THRESHOLD_COUNT` thresholds t between the bounds. Its assignment selects a path in a `BoundTree`.
Where the bound of a node reaches a threshold, the propagator adds the clause `path => cost >= t`.
Each core that clingo derives from those raises the lower bound, which gives a best-first order.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise, permutations

import clingo
import numpy as np

from asp.solver import MAX_COST, WeightedLiterals
from causal_asp.core.graph import Claim, Kind
from causal_asp.core.incumbent import Incumbent
from causal_asp.core.statements import list_mask_members
from causal_asp.solver.grounding.causal_solver import CausalSolver
from causal_asp.solver.local_search.annealer import LocalSearch
from causal_asp.solver.relaxation.linear_program import Relaxation
from causal_asp.solver.relaxation.projection_types import AtomType
from causal_asp.solver.search.bound_tree import BoundTree, TreeNode

THRESHOLD_COUNT = 64
RESTART_GAP_FRACTION = 0.25  # the thresholds are set again once the gap is this much of their range


class BoundPropagator(clingo.Propagator):
    """Ties the variables of `relaxation` to the atoms of `solver`, and registers itself there.

    `other_terms` are the weak constraints that the relaxation counts at their minimum. They join
    the thresholds in clingo's objective. `annealer` serves the primal heuristics.
    """

    def __init__(
        self,
        solver: CausalSolver,
        relaxation: Relaxation,
        other_terms: WeightedLiterals,
        annealer: LocalSearch,
    ) -> None:
        self._solver, self._annealer = solver, annealer
        self._other_terms = [(x if w > 0 else -x, abs(w)) for x, w in other_terms]
        self._index, self._atoms = relaxation.variable_index, _map_lp_variables(solver, relaxation)
        self._threshold_atoms = solver.clingo_solver.add_choice_atoms(THRESHOLD_COUNT)
        solver.add_nogoods([-lower, higher] for lower, higher in pairwise(self._threshold_atoms))
        solver.clingo_solver.control.register_propagator(self)
        solver.clingo_solver.is_blocking = True

    def minimise_cost(
        self, tree: BoundTree, incumbent: Incumbent, assumptions: Sequence[int], find_first: bool
    ) -> None:
        """Run one clingo call on the subproblem `tree`, under `assumptions`.

        It ends when the gap of `incumbent` has closed or shrunk to `RESTART_GAP_FRACTION`, or
        with `find_first`, when `incumbent` has a graph.
        """
        self._tree, self._incumbent, self._find_first = tree, incumbent, find_first
        self._is_interrupted, self._decision = False, 0
        self._error: BaseException | None = None
        self._initial_gap, terms = incumbent.cost - incumbent.lower_bound, self._other_terms
        if self._initial_gap + THRESHOLD_COUNT + sum(weight for _, weight in terms) > MAX_COST // 2:
            terms = []  # they only prune; the model check counts them in any case
        start = tree.root.lower_bound if terms else incumbent.lower_bound
        step = max(1, -((start - incumbent.cost) // THRESHOLD_COUNT))
        self._thresholds = [start + step * (index + 1) for index in range(THRESHOLD_COUNT)]
        weight = step if terms and step * THRESHOLD_COUNT <= MAX_COST // 2 else 1
        terms = terms if weight == step else []
        self._solver.set_objective([*((atom, weight) for atom in self._threshold_atoms), *terms])

        def report_core(bound: int) -> None:
            if not self._is_interrupted:
                incumbent.raise_lower_bound(start + bound * (step // weight))

        # Clauses hold only for this call, since they depend on its thresholds and subproblem.
        [self._call_atom] = self._solver.clingo_solver.add_choice_atoms(1)
        is_exhausted = self._solver.minimise_objective(
            [self._call_atom, *assumptions],
            on_answer_set=lambda _: self._interrupt_search(),
            on_bound=report_core,
            max_cost=incumbent.cost - start - 1 if terms else None,
        )
        self._solver.add_nogood([self._call_atom])
        if self._error:
            raise self._error
        if is_exhausted and not self._is_interrupted:
            incumbent.raise_lower_bound(incumbent.cost)

    def init(self, init: clingo.PropagateInit) -> None:
        """Translate the atoms to solver literals. clingo calls this before each search."""
        init.check_mode = clingo.PropagatorCheckMode.Both
        self._shared = {variable: init.solver_literal(x) for variable, x in self._atoms.items()}
        self._threshold_literals = [init.solver_literal(atom) for atom in self._threshold_atoms]
        self._call_literal = init.solver_literal(self._call_atom)
        self._literals, self._pending_clauses = dict(self._shared), list[list[int]]()
        for literal in (*self._shared.values(), *self._threshold_literals, self._call_literal):
            init.freeze_literal(literal)

    def check(self, control: clingo.PropagateControl) -> None:
        """Add a conflicting clause or choose the next decision, at each propagation fixpoint."""
        try:
            self._annealer.deadline.raise_if_expired()
            if not self._is_interrupted:
                self._decision = self._follow_assignment(control)
        except BaseException as error:  # raised through clingo, it would leave the Control unusable
            self._error = error
            self._interrupt_search()

    def decide(self, thread_id: int, assignment: clingo.Assignment, fallback: int) -> int:
        """Return the literal that `check` chose, or clingo's `fallback` if that is assigned."""
        return self._decision if self._decision and assignment.is_free(self._decision) else fallback

    def _interrupt_search(self) -> bool:
        self._is_interrupted = True
        self._solver.clingo_solver.control.interrupt()
        return False

    def _follow_assignment(self, control: clingo.PropagateControl) -> int:
        """Follow the assignment of `control` down the tree, and expand the leaf that it selects.

        Return the literal to decide next, or 0 after a conflict or an interrupt.
        """
        assignment, tree, incumbent = control.assignment, self._tree, self._incumbent
        if not assignment.is_true(self._call_literal):  # the assumptions are not yet assigned
            return 0
        index = bisect_left(self._threshold_literals, True, key=lambda x: not assignment.is_true(x))
        # The lowest open threshold is decided first. Clauses are due before that, since clingo does
        # not keep a unit clause that conflicts with the assumptions.
        decision = -self._threshold_literals[index] if index < THRESHOLD_COUNT else 0
        decision = decision if decision and assignment.is_free(decision) else 0
        # With too many leaves in memory, ignoring the thresholds makes the search depth-first.
        is_depth_first = index == THRESHOLD_COUNT or tree.is_memory_full
        cutoff = incumbent.cost if is_depth_first else self._thresholds[index]
        node, path = tree.root, [self._call_literal]
        while node.lower_bound < min(cutoff, incumbent.cost):
            if not (children := tree.get_children(node)):
                if decision or not self._expand_leaf(node, assignment):
                    return decision
                node, path = tree.root, [self._call_literal]
                continue
            literal = self._get_literal(control, node.variable)
            while self._pending_clauses:
                clause = self._pending_clauses.pop()
                if not (control.add_clause(clause, lock=True) and control.propagate()):
                    return 0
            if (value := assignment.value(literal)) is None:
                bounds = [child.lower_bound for child in children]
                value = node.preferred_value if bounds[0] == bounds[1] else bounds[1] < bounds[0]
                return decision or (literal if value else -literal)
            path.append(literal if value else -literal)
            node = children[value]
        clause, lower_bound = [-literal for literal in path], node.lower_bound
        if lower_bound < incumbent.cost:
            clause.append(
                self._threshold_literals[bisect_left(self._thresholds, lower_bound + 1) - 1]
            )
        control.add_clause(clause)
        return 0

    def _expand_leaf(self, leaf: TreeNode, assignment: clingo.Assignment) -> bool:
        """Expand `leaf` under `assignment`. Return False if the search must restart."""
        incumbent = self._incumbent
        gap = incumbent.cost - incumbent.lower_bound
        if gap < RESTART_GAP_FRACTION * self._initial_gap or (self._find_first and incumbent.graph):
            return self._interrupt_search()
        literals = self._shared.items()
        assigned = {v: value for v, x in literals if (value := assignment.value(x)) is not None}
        self._tree.expand_leaf(leaf, incumbent, self._annealer, assigned)
        return True

    def _get_literal(self, control: clingo.PropagateControl, variable: int) -> int:
        """Return the solver literal of the LP `variable`, adding one to `control` if it has none.

        The clauses that define a new "ancestor of a set" literal become pending.
        """
        if variable not in self._literals:
            self._literals[variable] = literal = control.add_literal()
            table = self._index.variables_by_atom[AtomType.ANCESTOR_OF_SET]
            for rank, z in np.argwhere((table == variable) & self._solver.preserves_semantics):
                members = np.array(list_mask_members(int(self._index.set_masks[rank])), np.int64)
                singletons = table[np.searchsorted(self._index.set_masks, 1 << members), z]
                parts = [self._shared[part] for part in singletons.tolist()]
                self._pending_clauses += [[-literal, *parts], *([literal, -x] for x in parts)]
        return self._literals[variable]


def _map_lp_variables(solver: CausalSolver, relaxation: Relaxation) -> dict[int, int]:
    """Return the program literal in `solver` for each variable of `relaxation` that has one."""
    index, problem = relaxation.variable_index, solver.problem
    rows = np.flatnonzero(problem.active_mask & solver.has_all_statements)
    connections = solver.get_connection_literals(map(problem.get_query, rows.tolist()))
    variables = index.statement_variables[rows].tolist()
    atoms = {variable: -literal for variable, literal in zip(variables, connections, strict=True)}
    # Under a redefinition, the LP's ancestors and edges need not be those of the encodings.
    pairs = permutations(enumerate(problem.variables), 2) if solver.preserves_semantics else ()
    for (x, a), (y, b) in pairs:
        ancestor = int(index.get_variables(AtomType.ANCESTOR_OF_SET, x, x, 1 << y))
        atoms[ancestor] = solver.get_claim_literal(Claim(Kind.ANCESTOR, a, b))
        if relaxation.has_edge_variables:
            claims = [Claim(Kind.EDGE, a, b), Claim(Kind.CONFOUNDER, a, b), Claim(Kind.EDGE, b, a)]
            literals = [*map(solver.get_claim_literal, claims[:2])]
            literals.append(solver.get_any_claim_literal(claims))
            atoms.update(zip(index.edge_variables[:, x, y].tolist(), literals, strict=True))
    return atoms
