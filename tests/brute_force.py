"""A brute-force oracle: every graph on up to four variables, with its connections and features.

    graphs = enumerate_graphs(4, "acyclic")
    costs = graphs.compute_costs(statements, "sigma", knowledge)
    optimal = costs == costs.min()
    graphs.has_feature(Kind.ANCESTOR, 0, 1)[optimal].all()

Connection is decided by Lauritzen's moral-graph criterion, independently of the solver's walks.
"""

import itertools
from functools import cache

import numpy as np

from causal_asp.core.graph import Claim, Graph, Kind
from causal_asp.core.knowledge import Premise
from tests.oracles import iter_subsets, make_variable_names

INFEASIBLE_COST = 2**60


@cache
def enumerate_graphs(size, model="cyclic"):
    """Return the cached `AllGraphs` on `size` variables in the graph class `model`."""
    return AllGraphs(size, model)


def compute_optimum(statements, model="cyclic", separation="d", knowledge=(), allowed=True):
    """Return the minimum cost of `statements` in thousandths, or None if no graph is feasible.
    `allowed` is an additional boolean mask over the graphs.
    """
    costs = enumerate_graphs(len(statements.variables), model).compute_costs(
        statements, separation, knowledge
    )
    min_cost = int(np.where(allowed, costs, INFEASIBLE_COST).min())
    return None if min_cost == INFEASIBLE_COST else min_cost


def make_random_knowledge(rng, size, count=2):
    """Return `count` random premises on `size` variables, each a claim or a maximum degree."""

    def make_premise(number):
        if rng.random() < 0.15:
            return Premise(f"line {number}", max_degree=int(rng.integers(1, size)))
        x, y = (make_variable_names(size)[i] for i in rng.permutation(size)[:2])
        claim = Claim(list(Kind)[rng.integers(len(Kind))], x, y, bool(rng.random() < 0.4))
        return Premise(f"line {number}", (claim,))

    return tuple(map(make_premise, range(count)))


def compute_transitive_closure(rows):
    """Return the transitive closure of `rows`, shape (node_count, graph_count), where `rows[x]` has
    the bit mask of the successors of x in each graph.
    """
    rows = rows.copy()
    for via in range(len(rows)):
        rows |= (rows >> via & 1) * rows[via]
    return rows


def transpose_masks(rows):
    """Return the adjacency masks `rows`, shape (node_count, graph_count), with edges reversed."""
    nodes = range(len(rows))
    return np.array([sum((rows[y] >> x & 1) << y for y in nodes) for x in nodes], np.uint8)


class AllGraphs:
    """All graphs on `size` variables in the graph class `model`. Variables are indices and sets are
    bit masks. Each method returns an array with one entry per graph.
    """

    def __init__(self, size, model):
        self.size = size
        directed_pairs = list(itertools.permutations(range(size), 2))
        bidirected_pairs = [] if model == "dag" else list(itertools.combinations(range(size), 2))
        graph_codes = np.arange(2 ** (len(directed_pairs) + len(bidirected_pairs)))
        children, spouses = np.zeros((2, size, len(graph_codes)), np.uint8)
        for bit, (x, y) in enumerate(directed_pairs + bidirected_pairs):
            rows = children if bit < len(directed_pairs) else spouses
            rows[x] |= (graph_codes >> bit & 1).astype(np.uint8) << y
        cycle_node_counts = sum(
            row >> x & 1 for x, row in enumerate(compute_transitive_closure(children))
        )
        is_in_class = (cycle_node_counts == 0) | (model == "cyclic")
        self.children = np.ascontiguousarray(children[:, is_in_class])
        self.spouses = np.ascontiguousarray((spouses | transpose_masks(spouses))[:, is_in_class])
        self.is_connected = cache(self._compute_connected)
        self.has_feature = cache(self._compute_feature)
        self._get_mutilated_masks = cache(self._compute_mutilated_masks)

    def __len__(self):
        return self.children.shape[1]

    def __getitem__(self, index):
        pairs = list(itertools.permutations(range(self.size), 2))
        directed = [(x, y) for x, y in pairs if self.children[x, index] >> y & 1]
        bidirected = [(x, y) for x, y in pairs if self.spouses[x, index] >> y & 1]
        return Graph.from_indices(make_variable_names(self.size), directed, bidirected)

    def compute_costs(self, statements, separation="d", knowledge=()):
        """Return the weight of the `statements` that each graph violates, or `INFEASIBLE_COST`
        where it violates a hard statement or `knowledge`.
        """
        costs = np.zeros(len(self), np.int64)
        allowed = self.satisfies_knowledge(knowledge, statements.variables, separation)
        for row in range(len(statements)):
            columns = statements.x, statements.y, statements.given, statements.intervened
            connected = self.is_connected(
                *(int(column[row]) for column in columns), str(separation)
            )
            violated = connected != statements.dependent[row]
            if statements.hard[row]:
                allowed &= ~violated
            costs += violated * statements.weight[row]
        return np.where(allowed, costs, INFEASIBLE_COST)

    def evaluate_claim(self, claim, variables, separation="d"):
        """Return whether each graph satisfies `claim`. `variables` has the names by index."""
        x, y = variables.index(claim.x), variables.index(claim.y)
        return self.has_feature(claim.kind, x, y, str(separation)) == claim.holds

    def satisfies_knowledge(self, knowledge, variables, separation="d"):
        """Return whether each graph satisfies all premises of `knowledge`."""
        allowed = np.ones(len(self), bool)
        for premise in knowledge:
            for claim in premise.claims:
                allowed &= self.evaluate_claim(claim, variables, separation)
            if premise.max_degree is not None:
                neighbours = self.children | transpose_masks(self.children) | self.spouses
                allowed &= np.bitwise_count(neighbours).max(axis=0) <= premise.max_degree
        return allowed

    def _compute_feature(self, kind, x, y, separation="d"):
        """Return whether each graph has the feature `kind` between the variables `x` and `y`."""
        if kind == Kind.LINKED:
            others = [1 << z for z in range(self.size) if z not in (x, y)]
            connections = [
                self.is_connected(x, y, sum(s), 0, separation) for s in iter_subsets(others)
            ]
            return np.all(connections, axis=0)
        if kind == Kind.ANCESTOR:
            return compute_transitive_closure(self.children)[x] >> y & 1 == 1
        return (self.children if kind == Kind.EDGE else self.spouses)[x] >> y & 1 == 1

    def _compute_mutilated_masks(self, intervened, separation):
        """Return the parent, spouse and ancestor masks after removing the edges into `intervened`.
        For σ-separation, each edge on a cycle also counts as bidirected.
        """
        non_intervened_mask = np.uint8(255 ^ intervened)
        children = self.children & non_intervened_mask
        spouses = self.spouses & non_intervened_mask
        spouses[[x for x in range(self.size) if intervened >> x & 1]] = 0
        ancestors = transpose_masks(compute_transitive_closure(children))
        if separation == "sigma":
            spouses |= children & ancestors | transpose_masks(children & ancestors)
        return transpose_masks(children), spouses, ancestors

    def _compute_connected(self, x, y, given=0, intervened=0, separation="d"):
        """Return whether `x` and `y` are connected in each graph, given the set `given` and after
        intervening on the set `intervened`.
        """
        parents, spouses, ancestors = self._get_mutilated_masks(intervened, separation)
        nodes = range(self.size)
        query_mask = given | 1 << x | 1 << y
        ancestral = np.bitwise_or.reduce(
            [ancestors[z] | 1 << z for z in nodes if query_mask >> z & 1]
        )
        districts = compute_transitive_closure(spouses & ancestral)
        moral = np.zeros_like(parents)
        for z in nodes:
            # A district and its parents form a clique of the moral graph.
            district = (districts[z] | 1 << z) * (ancestral >> z & 1)
            clique = np.bitwise_or.reduce([(district >> w & 1) * parents[w] for w in nodes])
            clique = (clique | district) & np.uint8(255 ^ given)
            for w in nodes:
                moral[w] |= (clique >> w & 1) * clique
        return compute_transitive_closure(moral)[x] >> y & 1 == 1
