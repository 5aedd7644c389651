"""Random user rules of every role, with their effect on every graph computed in numpy."""

import re
from collections import defaultdict
from itertools import combinations, permutations

import clingo
import numpy as np
from clingo import ast

from causal_asp import Kind, solve
from causal_asp.core.problem import Problem
from causal_asp.io.encoding_files import ENCODING_FILES, ENCODINGS_DIRECTORY
from tests import oracles
from tests.brute_force import INFEASIBLE_COST, enumerate_graphs, make_random_knowledge

PATTERNS = [
    ":- plus(S,Z,T), indep(X,Y,T,J), indep(X,Z,S,J), dep(X,Y,S,J).",
    ":- indep(X,Y,(Z,),J), indep(X,Z,(),J), dep(X,Y,(),J).",
    ":- face(A,B,C,S,J), indep(A,B,(),S,J), not above(B,(),S,J), above(B,(A,),S,J).",
]
STRATEGIES = ["auto", "auto", "usc", "auto", "bb", "hitting-set"]


class ForbidTogether(clingo.Propagator):
    """Forbids the ground `atoms`, given as text, from all being true."""

    def __init__(self, atoms):
        self.atoms = atoms

    def init(self, init):
        atoms = [init.symbolic_atoms[clingo.parse_term(atom)] for atom in self.atoms]
        self.literals = [init.solver_literal(x.literal) if x and x.literal else -1 for x in atoms]
        init.check_mode = clingo.PropagatorCheckMode.Total
        for literal in self.literals:
            init.freeze_literal(literal)

    def check(self, control):
        if all(map(control.assignment.is_true, self.literals)):
            control.add_nogood(self.literals)


class RandomRules:
    """One to three random rules, each from an `add_*` method, as the ASP source `lines`. The arrays
    `allowed` and `costs[priority]` have their expected effect, with one entry per graph.
    """

    def __init__(self, rng, statements, model, separation):
        self.rng, self.statements, self.separation = rng, statements, separation
        self.size = len(statements.variables)
        self.graphs = enumerate_graphs(self.size, model)
        self.lines, self.allowed = [], np.ones(len(self.graphs), bool)
        self.costs = defaultdict(lambda: np.zeros(len(self.graphs), np.int64))
        generators = [getattr(self, name) for name in sorted(dir(self)) if name.startswith("add_")]
        for number in range(rng.integers(1, 4)):
            self.name = f"own{number}"
            generators[rng.integers(len(generators))]()

    def has_feature(self, kind, x, y):
        return self.graphs.has_feature(Kind(kind), x, y, self.separation)

    def count_features(self, kind):
        """Return the number of ordered pairs with the feature `kind` in each graph."""
        return sum(self.has_feature(kind, x, y) for x, y in permutations(range(self.size), 2))

    def is_connected(self, x, y, given, intervened=0):
        return self.graphs.is_connected(x, y, given, intervened, self.separation)

    def list_queries(self):
        """Return `[x, y, given, intervened]` for each statement."""
        rows = self.statements
        return np.c_[rows.x, rows.y, rows.given, rows.intervened].tolist()

    def format_names(self, *nodes):
        """Return the quoted names of the variable indices `nodes`, separated by commas."""
        return ",".join(f'"{self.statements.variables[z]}"' for z in nodes)

    def format_shuffled_set(self, mask):
        """Return the set `mask` as an ASP tuple with its members in random order."""
        nodes = self.rng.permutation([z for z in range(self.size) if mask >> z & 1]).tolist()
        return f"({self.format_names(*nodes)}{',' if len(nodes) == 1 else ''})"

    def sample_literal(self):
        """Return a random ground literal, and the mask of the graphs in which it holds."""
        rng, rows = self.rng, self.statements
        if rng.random() < 0.75 or not len(rows):
            kind, (x, y) = rng.choice(list(Kind)), rng.permutation(self.size)[:2].tolist()
            text, holds = f"{kind}({self.format_names(x, y)})", self.has_feature(kind, x, y)
        else:
            row, name = (
                rng.integers(len(rows)),
                rng.choice(["connected", "dep", "indep", "violated"]),
            )
            x, y, given, intervened = self.list_queries()[row]
            terms = (
                self.format_names(*rng.permutation([x, y])),
                self.format_shuffled_set(given),
                self.format_shuffled_set(intervened),
            )
            text = f"{name}({','.join(terms)}{',_' if name == 'violated' else ''})"
            is_negated = rows.dependent[row] if name == "violated" else name == "indep"
            holds = self.is_connected(x, y, given, intervened) != is_negated
        return (f"not {text}", ~holds) if rng.random() < 0.4 else (text, holds)

    def sample_body(self):
        """Return a body of one or two random literals, and the mask of graphs that satisfy it."""
        texts, masks = zip(
            *(self.sample_literal() for _ in range(self.rng.integers(1, 3))), strict=True
        )
        return ", ".join(texts), np.all(masks, axis=0)

    def append_weak_constraint(self, body, terms, instance_counts):
        """Append a weak constraint on `body` with a random weight and priority and the additional
        tuple `terms`. `instance_counts` has the number of true instances of `body` in each graph.
        """
        weight, priority = self.rng.integers(-1500, 4000), self.rng.choice([0, 0, 0, 1, -1, -2])
        self.lines.append(f":~ {body}. [{weight}@{priority},{self.name}{terms}]")
        self.costs[priority] += weight * instance_counts.astype(np.int64)

    def add_constraint(self):
        text, holds = self.sample_body()
        self.lines.append(f":- {text}.")
        self.allowed &= ~holds

    def add_count(self):
        kind, threshold = self.rng.choice(list(Kind)), self.rng.integers(5)
        count, relation = self.count_features(kind), self.rng.choice([">", ">", "<", "!="])
        self.lines.append(f":- #count {{ X,Y : {kind}(X,Y), X != Y }} {relation} {threshold}.")
        self.allowed &= {
            ">": count <= threshold,
            "<": count >= threshold,
            "!=": count == threshold,
        }[relation]

    def add_sum(self):
        literals = [(self.rng.integers(-3, 4), *self.sample_literal()) for _ in range(4)]
        elements = "; ".join(f"{w},{n} : {text}" for n, (w, text, _) in enumerate(literals))
        self.lines.append(f"{self.name} :- #sum {{ {elements} }} > 1. :- {self.name}.")
        self.allowed &= sum(w * holds for w, _, holds in literals) <= 1

    def add_max_parents(self):
        max_parents, nodes = self.rng.integers(1, 3), range(self.size)
        self.lines.append(f":- variable(Y), #count {{ X : edge(X,Y) }} > {max_parents}.")
        for y in nodes:
            self.allowed &= (
                sum(self.has_feature("edge", x, y) for x in nodes if x != y) <= max_parents
            )

    def add_derived_edge(self):
        (text, holds), (x, y) = self.sample_body(), self.rng.permutation(self.size)[:2].tolist()
        head = "not not " if re.search("connected|dep|violated", text) else ""
        self.lines.append(f"{head}edge({self.format_names(x, y)}) :- {text}.")
        self.allowed &= ~holds | self.has_feature("edge", x, y)

    def add_fact_that_falsifies_a_preference(self):
        x, y = self.rng.permutation(self.size)[:2].tolist()
        self.lines.append(f"edge({self.format_names(x, y)}).")
        self.allowed &= self.has_feature("edge", x, y)
        self.append_weak_constraint(
            f"not ancestor({self.format_names(x, y)})", "", ~self.has_feature("ancestor", x, y)
        )

    def add_recursion(self):
        (x, y), predicate = self.rng.permutation(self.size)[:2].tolist(), self.name
        self.lines.append(
            f"{predicate}(Y) :- edge({self.format_names(x)},Y). "
            f"{predicate}(Z) :- {predicate}(Y), edge(Y,Z)."
        )
        self.lines.append(f":- not {predicate}({self.format_names(y)}).")
        self.allowed &= self.has_feature("ancestor", x, y)

    def add_choice(self):
        (text, holds), weight, predicate = self.sample_body(), self.rng.integers(1, 3000), self.name
        self.lines.append(
            f"{{ {predicate} }}. :- {text}, not {predicate}. :~ {predicate}. [{weight},{predicate}]"
        )
        self.costs[0] += weight * holds

    def add_preference(self):
        text, holds = self.sample_body()
        self.append_weak_constraint(text, "", holds)

    def add_sparsity(self):
        kind = self.rng.choice(list(Kind))
        self.append_weak_constraint(f"{kind}(X,Y), X != Y", ",X,Y", self.count_features(kind))

    def add_pattern(self):
        self.lines.append(self.rng.choice(PATTERNS))

    def add_unsound_pattern(self):
        self.lines.append(":- indep(X,Y,(),()), dep(X,Y,(Z,),()).")
        tested = self.list_queries()
        for x, y in combinations(range(self.size), 2):
            for given in (1 << z for z in range(self.size)):
                if [x, y, 0, 0] in tested and [x, y, given, 0] in tested:
                    self.allowed &= self.is_connected(x, y, 0) | ~self.is_connected(x, y, given)


class RuleShuffler(ast.Transformer):
    """An AST transformer that renames ASP variables and shuffles rule bodies."""

    def __init__(self, rng):
        self.rng, self.prefix = rng, rng.choice(list("ABZ"))

    def visit_Variable(self, node):  # noqa: N802
        return node if node.name == "_" else node.update(name=self.prefix + node.name[::-1])

    def visit_Rule(self, node):  # noqa: N802
        node = node.update(**self.visit_children(node))
        return node.update(body=[node.body[int(k)] for k in self.rng.permutation(len(node.body))])


def write_equivalent_encodings(rng, directory, files=ENCODING_FILES[:-1]):
    """Write the encoding `files` to `directory` with renamed ASP variables and with rules and
    bodies in random order. Return `directory`.
    """
    (directory / "generated").mkdir(parents=True, exist_ok=True)
    for name in files:
        parts, shuffler = [], RuleShuffler(rng)
        ast.parse_files([str(ENCODINGS_DIRECTORY / f"{name}.lp")], parts.append)
        texts = [str(shuffler(part)) for part in parts if part.ast_type != ast.ASTType.Comment]
        (directory / f"{name}.lp").write_text("\n".join(rng.permutation(texts)))
    return directory


def check_random_case(seed, directory):
    """Solve the random problem with rules for `seed`, and assert that its costs, graph and features
    agree with brute force. Files are written to `directory`.
    """
    rng = np.random.default_rng(seed)
    size, model = int(rng.choice([3, 4, 4])), str(rng.choice(["cyclic", "acyclic", "dag"]))
    separation = str(rng.choice(["d", "sigma"]))
    intervened, experiment_count = int(rng.integers(1, 2**size)), rng.choice([1, 1, 2])
    experiments = (0, intervened) if experiment_count == 2 else (0,)
    keep, hard = rng.choice([0.6, 1]), rng.choice([0, 0, 0.1])
    statements = oracles.make_random_statements(rng, size, experiments, keep, hard)
    knowledge = make_random_knowledge(rng, size, rng.choice([0, 0, 1, 2]))
    rules = RandomRules(rng, statements, model, separation)
    propagators = []
    if seed % 4 == 1:
        kinds = rng.choice(["edge", "ancestor", "linked"], 2)
        pairs = [rng.permutation(size)[:2].tolist() for _ in kinds]
        names = [[f'"{statements.variables[z]}"' for z in pair] for pair in pairs]
        atoms = [f"{kind}({x},{y})" for kind, (x, y) in zip(kinds, names, strict=True)]
        propagators.append(ForbidTogether(atoms))
        masks = [rules.has_feature(kind, *pair) for kind, pair in zip(kinds, pairs, strict=True)]
        rules.allowed &= ~np.all(masks, axis=0)
    (directory / "rules.lp").write_text("\n".join([*rules.lines, "#show edge/2."]))
    result = solve(
        statements,
        model=model,
        separation=separation,
        strategy=STRATEGIES[seed % 6],
        knowledge=knowledge,
        rules=directory / "rules.lp",
        encodings=write_equivalent_encodings(rng, directory / "copy")
        if rng.random() < 0.2
        else None,
        features=True,
        confidence=seed % 5 == 0,
        threads=2 if seed % 7 == 0 else 1,
        seed=seed,
        top=5 if seed % 11 < 4 else 0,
        propagators=propagators,
    )
    statement_costs = rules.graphs.compute_costs(statements, separation, knowledge)
    optimal_mask = allowed = rules.allowed & (statement_costs < INFEASIBLE_COST)
    if not allowed.any():
        assert result.status == "infeasible"
        return
    rules.costs[0] += statement_costs
    for priority in sorted(rules.costs, reverse=True):
        if priority == 0 and result.settings.top:
            assert_cheapest_classes(result, optimal_mask, rules)
        min_cost = rules.costs[priority][optimal_mask].min()
        optimal_mask = optimal_mask & (rules.costs[priority] == min_cost)
        if priority:
            assert result.other_costs.get(priority, 0) == min_cost
        else:
            assert round(result.cost * 1000) == round(result.lower_bound * 1000) == min_cost
    assert result.status == result.basis == "optimal"
    assert "removal" not in {edit.role for edit in result.edits}
    assert result.shown == tuple(f'edge("{x}","{y}")' for x, y in result.graph.directed)
    assert_graph_in_mask(optimal_mask, result.graph, rules)
    for feature in result.features:
        assert_feature_matches(feature, allowed, optimal_mask, rules)


def assert_cheapest_classes(result, allowed, rules):
    """Assert that `result.solutions` has the costs of the cheapest separation patterns among the
    graphs of `rules` in `allowed`, and a graph of each."""
    merged = Problem.from_statements(rules.statements, (), result.settings)
    queries = [merged.get_query(row) for row in np.flatnonzero(merged.active_mask)]
    patterns = np.zeros(len(rules.graphs), np.int64)
    for index, query in enumerate(queries):
        patterns |= rules.graphs.is_connected(*query, rules.separation).astype(np.int64) << index
    order = np.flatnonzero(allowed)[np.argsort(rules.costs[0][allowed], kind="stable")]
    first_indices = np.unique(patterns[order], return_index=True)[1]
    expected = np.sort(rules.costs[0][order[first_indices]])[: result.settings.top]
    assert [round(1000 * solution.cost) for solution in result.solutions] == expected.tolist()
    assert result.solutions[0].graph == result.graph
    for solution, cost in zip(result.solutions, expected, strict=True):
        assert_graph_in_mask(allowed & (rules.costs[0] == cost), solution.graph, rules)


def assert_graph_in_mask(mask, graph, rules):
    """Assert that `graph` is one of the graphs of `rules` that `mask` selects."""
    for (x, a), (y, b) in permutations(enumerate(graph.variables), 2):
        for kind in ("edge", "confounder"):
            mask = mask & (rules.has_feature(kind, x, y) == oracles.has_feature(graph, kind, a, b))
    assert mask.any()


def assert_feature_matches(feature, allowed, optimal_mask, rules):
    """Assert that the verdict of `feature` matches the graphs in `optimal_mask`, and that its score
    matches the costs of the graphs in `allowed`.
    """
    get_index = rules.statements.variables.index
    holds = rules.has_feature(feature.kind, get_index(feature.x), get_index(feature.y))
    holds_in_optima = holds[optimal_mask]
    assert feature.verdict == (
        "always" if holds_in_optima.all() else "sometimes" if holds_in_optima.any() else "never"
    )
    if feature.kind == Kind.ANCESTOR and len(rules.costs) == 1:
        costs = (
            rules.costs[0][allowed & side].min(initial=INFEASIBLE_COST) for side in (~holds, holds)
        )
        score = np.subtract(*costs)
        assert feature.weak in (None, abs(score) <= 1000)
        if feature.score and abs(score) < INFEASIBLE_COST // 2:
            assert round(1000 * feature.score.low) == round(1000 * feature.score.high) == score
