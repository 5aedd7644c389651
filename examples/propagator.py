"""A user's propagator: forbid directed cycles of three variables, but allow all others.

Run it as `python examples/propagator.py STATEMENTS`.
"""

import sys
from collections import defaultdict

import clingo

import causal_asp


class NoTriangleCycles(clingo.Propagator):
    """Adds the nogood {X -> Y, Y -> Z, Z -> X} once clingo has chosen two of its edges."""

    def init(self, init):
        self.literals, self.edges = {}, defaultdict(list)
        for atom in init.symbolic_atoms.by_signature("edge", 2):
            edge = tuple(name.string for name in atom.symbol.arguments)
            self.literals[edge] = literal = init.solver_literal(atom.literal)
            self.edges[literal].append(edge)
            init.add_watch(literal)
        self.variables = sorted({name for edge in self.literals for name in edge})

    def propagate(self, control, changes):
        for x, y in (edge for literal in changes for edge in self.edges[literal]):
            for z in self.variables:
                cycle = [self.literals.get(edge) for edge in ((x, y), (y, z), (z, x))]
                is_due = all(cycle) and any(map(control.assignment.is_true, cycle[1:]))
                if is_due and not (control.add_nogood(cycle) and control.propagate()):
                    return


if __name__ == "__main__":
    result = causal_asp.solve(
        sys.argv[1],
        propagators=[NoTriangleCycles()],
        on_model=lambda model: print("found a graph of cost", model.cost),
    )
    print(result.status, result.cost, dict(result.statistics))
