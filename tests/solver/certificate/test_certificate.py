"""Certificates: true claims verify, false claims do not, and damaged files get an InputError."""

import contextlib
import itertools
import re
import subprocess
import sys
from compression import zstd
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from causal_asp import Claim, InputError, Kind, Status, knowledge_of, learn, solve, verify
from causal_asp.cli import run_cli
from causal_asp.core.incumbent import INFINITE_COST
from causal_asp.core.problem import Problem
from causal_asp.core.settings import Model, Separation, Settings
from causal_asp.io.encoding_files import ENCODINGS_DIRECTORY, PATTERN_FILES
from causal_asp.io.statement_file_writer import write_statements
from causal_asp.solver.certificate import checker, proof_file, refutation
from causal_asp.solver.certificate.proof_file import SIGNATURE, read_proof, write_proof
from causal_asp.solver.grounding.builtin_manifest import load_builtin_manifest
from causal_asp.solver.relaxation import node
from causal_asp.solver.relaxation.patterns import PatternScope
from causal_asp.solver.search.bound_tree import BoundTree
from tests.brute_force import compute_optimum, make_random_knowledge
from tests.oracles import compute_cost, make_random_graph, make_random_statements
from tests.solver.slow_cases import mark_slow_except

GRAPH_CLASSES = [("cyclic", "d"), ("cyclic", "sigma"), ("acyclic", "d"), ("dag", "d")]
RESTRICTIONS = [
    ':- edge("A",X), edge("B",X).',
    'edge("A","B"). :- linked("C","D").',
    ':- not connected("A","B",("D","C"),()). :- connected("A","C",S,()), member("B",S).',
    'variable("L"). :- confounder(X,Y).',
    ':- violated("B",_,(),_,_).',
    ':- above("A",("B","C"),(),()).',
    "1 { layer(X,1..2) } 1 :- variable(X). :- edge(X,Y), layer(X,A), layer(Y,B), A >= B.",
]


@pytest.fixture(autouse=True)
def use_temporary_cache(monkeypatch, tmp_path_factory):
    monkeypatch.setattr(refutation, "user_cache_path", lambda _: tmp_path_factory.getbasetemp())


@pytest.fixture
def path(tmp_path):
    return tmp_path / "result.proof"


def make_statements(seed, size=4, **options):
    return make_random_statements(np.random.default_rng(seed), size, **options)


def solve_with_proof(statements, path, **options):
    return solve(statements, proof=path, threads=1, **options)


def verify_tables(proof, path, statements, options=None, **tables):
    """Return the verification of `proof` with the given `tables` replaced."""
    write_proof(proof._replace(**tables), path)
    return verify(path, statements, **(options or {}))


def claim_by_conflict(proof, rows, **tables):
    """Return `proof` as a claim of infeasibility, by propagation of `rows` in the root."""
    return proof._replace(
        claim=np.array([[INFINITE_COST], [INFINITE_COST], [1]]),
        nodes=np.array([[-1], [len(rows)], [0], [0]]),
        reasons=np.array([rows]),
        multipliers=proof.multipliers[:, :0],
        **tables,
    )


@pytest.fixture(scope="module")
def branching_case(tmp_path_factory):
    """Statements on 4 variables, and a certificate of their optimum that has several leaves."""
    path = tmp_path_factory.mktemp("branching") / "result.proof"
    for seed in range(100):
        statements = make_statements(seed, noise=0.5)
        solve_with_proof(statements, path, without=["4-lifted", "4-plain"])
        if (proof := read_proof(path)).nodes.shape[1] >= 5:
            return statements, proof
    raise AssertionError("No search branched.")


@pytest.mark.parametrize("seed", mark_slow_except(range(32), [3, 9, 12, 18]))
def test_certificate_proves_the_brute_force_optimum(seed, path):
    rng = np.random.default_rng(seed)
    model, separation = GRAPH_CLASSES[seed % 4]
    experiments = (0, 1, 6) if seed & 4 else (0,)
    statements = make_random_statements(rng, 4, experiments, keep=0.9, hard=0.1 * (seed >= 16))
    knowledge = make_random_knowledge(rng, 4, 3) if seed & 8 else ()
    options = {"model": model, "separation": separation, "knowledge": knowledge}
    solve_with_proof(statements, path, **options)
    outcome = verify(path, statements, **options)
    expected = compute_optimum(statements, model, separation, knowledge)
    assert outcome, outcome.message
    if expected is None:
        assert outcome.status == Status.INFEASIBLE
    else:
        assert (outcome.status, outcome.cost) == (Status.OPTIMAL, expected / 1000)
        assert compute_cost(outcome.graph, statements, separation) == expected


@pytest.mark.parametrize("index", mark_slow_except(range(len(RESTRICTIONS)), [2, 6]))
def test_certificate_covers_restricting_rules(index, path, tmp_path):
    statements, rules = make_statements(index + 1), tmp_path / "rules.lp"
    rules.write_text(RESTRICTIONS[index])
    solve_with_proof(statements, path, rules=rules)
    expected = solve(statements, rules=rules, strategy="usc", threads=1).cost
    outcome = verify(path, statements, rules=rules)
    assert (outcome.status, outcome.cost) == (Status.OPTIMAL, expected), outcome.message
    assert expected * 1000 == pytest.approx(compute_optimum(statements)) or not verify(
        path, statements
    )


def test_branch_that_only_clingo_closes_becomes_a_lemma(path):
    options = {"model": "acyclic", "knowledge": knowledge_of(max_degree=1)}
    for seed in range(16):
        statements = make_statements(seed, 3, noise=0.35)
        solve_with_proof(statements, path, **options)
        outcome, proof = verify(path, statements, **options), read_proof(path)
        assert outcome.status == Status.OPTIMAL, outcome.message
        assert outcome.cost == compute_optimum(statements, **options) / 1000
        # No core, and no constraint from this knowledge, has two ancestry atoms.
        lemmas = proof_file.split_table(proof.lemma_literals, proof.lemmas[0])
        if any((proof.atoms[0, each >> 1] == 1).sum() > 1 for each in lemmas):
            return
    pytest.fail("No certificate has a lemma for a branch.")


@pytest.mark.parametrize("separation", list(Separation))
def test_assumed_properties_of_links_exclude_no_graph(separation):
    graph_space = refutation.GraphSpace(
        Problem.from_statements(make_statements(0), (), Settings(separation=separation))
    )
    atoms = np.array([[0, 0, 0, 1, mask] for mask in (0, 4, 8, 12)]).T
    rules = graph_space._format_lemmas([np.arange(0, 8, 2)], atoms)
    program = graph_space._text + 'pair("A","B").' + re.sub(r"(?m)^:- _proof_.*", "", rules)
    assert refutation._is_satisfiable(program)
    assert not refutation._is_satisfiable(f"{program} :- not _proof_contradiction.")


def test_interrupted_search_certifies_its_bounds(path):
    statements, graphs = make_statements(0, 5, noise=0.4), itertools.count()
    result = solve_with_proof(
        statements, path, on_model=lambda _: next(graphs) < 2, without=["5-plain", "5-lifted"]
    )
    outcome = verify(path, statements)
    assert outcome.status == result.status == Status.FEASIBLE
    assert (outcome.lower_bound, outcome.cost) == (result.lower_bound, result.cost)


def test_contradictory_hard_statements_are_certified(path, tmp_path):
    file = tmp_path / "statements.csv"
    header = "x,y,given,intervened,relation,weight\n"
    file.write_text(f"{header}A,B,,,dependent,hard\nA,B,,,independent,hard\n")
    solve_with_proof(file, path)
    assert verify(path, file).status == Status.INFEASIBLE
    file.write_text(f"{header}A,B,,,dependent,hard\nA,B,,,independent,1\n")
    assert not verify(path, file)


def test_learn_certifies_its_saved_statements_in_any_order(path, tmp_path):
    noise = np.random.default_rng(0).normal(size=(200, 4))
    table, file = pd.DataFrame(noise.cumsum(axis=1), columns=[*"DBCA"]), tmp_path / "saved.csv"
    result = learn(table, proof=path, save_statements=file, probabilities=False, threads=2)
    header, *lines = file.read_text().splitlines()
    file.write_text("\n".join([header, *reversed(lines)]))
    outcome = verify(path, file, separation=result.settings.separation)
    assert (outcome.status, outcome.cost) == (Status.OPTIMAL, result.cost)
    assert outcome.graph.variables != result.variables


def test_lowered_weight_is_rejected_whenever_the_optimum_changes(branching_case, path):
    statements, proof = branching_case
    write_proof(proof, path)
    assert verify(path, statements)
    messages = []
    for row in range(len(statements)):
        lowered = replace(
            statements, weight=statements.weight * (np.arange(len(statements)) != row)
        )
        if compute_optimum(lowered) < proof.claim[0, 0]:
            outcome = verify(path, lowered)
            assert not outcome
            messages.append(outcome.message)
    assert any("has a bound of only" in message for message in messages)


def test_raised_lower_bound_is_rejected(branching_case, path):
    statements, proof = branching_case
    claim = np.array([[proof.claim[0, 0] + 1], [INFINITE_COST], proof.claim[2]])
    assert "has a bound of only" in verify_tables(proof, path, statements, claim=claim).message


def test_missing_branch_is_rejected(branching_case, path):
    statements, proof = branching_case
    for leaf in np.flatnonzero(proof.nodes[0] < 0):
        tables = {"nodes": np.delete(proof.nodes, leaf, axis=1)}
        for name, counts in (("reasons", proof.nodes[1]), ("multipliers", proof.nodes[2])):
            tables[name] = getattr(proof, name)[:, np.repeat(range(len(counts)), counts) != leaf]
        outcome = verify_tables(proof, path, statements, **tables)
        assert not outcome
    assert "a branch of its tree is missing" in outcome.message


def test_every_strengthened_pattern_is_rejected(branching_case, path):
    statements, proof = branching_case
    for index in range(proof.patterns.shape[1]):
        patterns = proof.patterns.copy()
        patterns[1, index] += 1
        assert not verify_tables(proof, path, statements, patterns=patterns)


@pytest.mark.parametrize("kind", range(4))
def test_unsound_pattern_is_rejected_although_its_tree_is_closed(kind, path):
    statements = make_statements(0)
    solve_with_proof(statements, path, model="dag")
    proof, atom = read_proof(path), [kind, 0, 0, int(kind in (0, 3)), 0]
    for model in ("dag", "acyclic"):  # only the first defines the parent atoms
        forged = claim_by_conflict(
            proof,
            [0, 1],
            lemmas=proof.lemmas[:, :0],
            lemma_literals=proof.lemma_literals[:, :0],
            patterns=np.array([[3, 1, 1, 1]] * 2).T,
            pattern_terms=np.array([[*atom, 0, 1], [*atom, 1, 1]]).T,
            instances=np.array([[0, 0, 0, 1, 2, 0, 0]] * 2).T,
        )
        outcome = verify_tables(forged, path, statements, {"model": model})
        assert "pattern 0 does not hold" in outcome.message


@pytest.mark.parametrize("instance", [[0, 0, 0, 1, 1, 0, 0], [0, 4, 0, 1, 2, 0, 0]])
def test_instance_with_a_repeated_variable_is_rejected(instance, branching_case, path):
    statements, proof = branching_case
    instances = proof.instances.copy()
    instances[:, 0] = instance
    assert "a variable twice" in verify_tables(proof, path, statements, instances=instances).message


@pytest.mark.parametrize("seed", mark_slow_except(range(8), [0, 3, 7]))
def test_invented_core_is_rejected(seed, path):
    statements = make_statements(seed, hard=1.0, noise=0)
    solve_with_proof(statements, path)
    proof = read_proof(path)
    rows = np.random.default_rng(seed).choice(len(statements), 1 + seed, replace=False)
    atoms = {tuple(atom): index for index, atom in enumerate(proof.atoms.T.tolist())}
    literals = [
        2 * atoms[0, 0, statements.x[row], statements.y[row], statements.given[row]]
        + (not statements.dependent[row])
        for row in rows
    ]
    tables = {"lemmas": np.array([[len(rows)]]), "lemma_literals": np.array([literals])}
    outcome = verify_tables(claim_by_conflict(proof, [0], **tables), path, statements)
    assert "violates one of its lemmas" in outcome.message


def test_wrong_graph_is_rejected(branching_case, path):
    statements, proof = branching_case
    rng, index = np.random.default_rng(0), statements.variables.index
    for graph in (make_random_graph(rng, 4) for _ in range(20)):
        pairs = enumerate((graph.directed, graph.bidirected))
        edges = np.array([(k, index(x), index(y)) for k, each in pairs for x, y in each], int)
        outcome = verify_tables(proof, path, statements, edges=edges.reshape(-1, 3).T)
        assert outcome.is_valid == (compute_cost(graph, statements) == proof.claim[1, 0])


def test_graph_that_violates_a_hard_constraint_is_rejected(branching_case, path, tmp_path):
    statements, proof = branching_case
    write_proof(proof, path)
    x, y = verify(path, statements).graph.directed[0]
    (rules := tmp_path / "rules.lp").write_text(f':- edge("{x}","{y}").')
    knowledge = knowledge_of(Claim(Kind.EDGE, x, y, holds=False))
    assert "violates the rules" in verify(path, statements, rules=rules).message
    assert "violates a hard constraint" in verify(path, statements, knowledge=knowledge).message


@pytest.mark.parametrize("seed", mark_slow_except(range(8), range(4)))
def test_certificate_of_a_smaller_graph_space_is_rejected(seed, path):
    statements = make_statements(seed, noise=0.4)
    options = [
        {"model": "dag"},
        {"model": "acyclic"},
        {"separation": "sigma"},
        {"tiers": "A < B < C < D"},
    ]
    result = solve_with_proof(statements, path, **options[seed % 4])
    assert round(result.cost * 1000) == compute_optimum(statements) or not verify(path, statements)


@pytest.mark.parametrize("defect", ["inflated bound", "dropped branch"])
def test_search_that_prunes_too_much_is_rejected(defect, path, monkeypatch):
    compute_bound, attach_children = node.compute_integer_bound, BoundTree._attach_children

    def drop_child(tree, parent, children):
        children[1].lp, children[1].lower_bound = None, INFINITE_COST
        attach_children(tree, parent, children)

    if defect == "inflated bound":
        monkeypatch.setattr(
            node, "compute_integer_bound", lambda *each: compute_bound(*each) + 10**6
        )
    else:
        monkeypatch.setattr(BoundTree, "_attach_children", drop_child)
    # Without annealing, the first graph is poor, so that pruning loses the optimum.
    monkeypatch.setattr(
        BoundTree,
        "find_initial_graph",
        lambda tree, _, incumbent, __, deadline: tree.solve_hard_statements(incumbent, deadline),
    )
    wrong_count = 0
    for seed in range(12):
        statements = make_statements(seed, noise=0.5)
        with contextlib.suppress(AssertionError):  # the search may notice the defect itself
            path.unlink(missing_ok=True)
            result = solve_with_proof(statements, path, without=["guidance", "4-lifted", "4-plain"])
        if path.exists() and round(result.lower_bound * 1000) > compute_optimum(statements):
            wrong_count += 1
            assert not verify(path, statements)
        if wrong_count == 2:
            break
    assert wrong_count


def test_multipliers_that_would_overflow_are_rejected(branching_case, path):
    statements, proof = branching_case
    multipliers = np.stack([proof.multipliers[0], np.full_like(proof.multipliers[1], 2**62)])
    assert "overflow" in verify_tables(proof, path, statements, multipliers=multipliers).message


@pytest.mark.parametrize(
    "rule",
    [
        ":~ edge(X,Y). [1,X,Y]",
        'connected("A","B",(),()).',
        "variable(1..2).",
        "#const tail = head.",
        '#external edge("A","B").',
        'edge("A","A").',
        ":- _proof_lemma(1).",
    ],
)
def test_uncovered_rule_is_refused_by_solve_and_verify(rule, branching_case, path, tmp_path):
    statements, proof = branching_case
    (rules := tmp_path / "rules.lp").write_text(f"\n{rule}")
    with pytest.raises(InputError, match=r"rules\.lp:2: a certificate cannot cover"):
        solve_with_proof(statements, path, rules=rules)
    assert not path.exists()
    write_proof(proof, path)
    with pytest.raises(InputError, match="certificate cannot cover"):
        verify(path, statements, rules=rules)


@pytest.mark.parametrize(
    "option", [{"strategy": "usc"}, {"encodings": ENCODINGS_DIRECTORY}, {"propagators": [object()]}]
)
def test_uncovered_option_is_refused(option, path):
    with pytest.raises(InputError, match=f"cannot be combined with {next(iter(option))}"):
        solve_with_proof(make_statements(0), path, **option)


def test_fuzzed_bytes_raise_only_input_errors(branching_case, path):
    statements, proof = branching_case
    write_proof(proof, path)
    rng, content = np.random.default_rng(0), path.read_bytes()
    payload = zstd.decompress(content[len(SIGNATURE) :])
    for trial in range(200):
        damaged = bytearray(payload if trial % 2 else content)
        index = int(rng.integers(len(damaged) if trial % 4 < 2 else 120))
        damaged[index : index + int(rng.choice([1, 1, 8, 10**9]))] = rng.bytes(
            rng.choice([0, 1, 8])
        )
        path.write_bytes(SIGNATURE + zstd.compress(damaged) if trial % 2 else damaged)
        with contextlib.suppress(InputError):
            assert verify(path, statements).lower_bound <= proof.claim[0, 0] / 1000


def test_fuzzed_values_never_prove_a_false_bound(branching_case, path):
    statements, proof = branching_case
    proof = proof._replace(claim=np.array([[proof.claim[0, 0] + 1], [INFINITE_COST], [1]]))
    rng, rejected_count = np.random.default_rng(0), 0
    for _ in range(200):
        table = getattr(proof, name := rng.choice(proof._fields[2:])).copy()
        cell = tuple(rng.integers(table.shape))
        table[cell] = rng.choice(
            [-1, 0, 1, 2, 5, 2**31, 2**63 - 1, table[cell] ^ 1, 2 * table[cell]]
        )
        with contextlib.suppress(InputError):
            assert not verify_tables(proof, path, statements, **{name: table})
            rejected_count += 1
    assert rejected_count > 25


@pytest.mark.parametrize(
    ("module", "limit"), [(proof_file, "MAX_PROOF_BYTES"), (checker, "MAX_PROOF_TERMS")]
)
def test_oversized_certificate_is_refused(module, limit, branching_case, path, monkeypatch):
    statements, proof = branching_case
    write_proof(proof, path)
    monkeypatch.setattr(module, limit, 50)
    with pytest.raises(InputError, match="exceeds the limit"):
        verify(path, statements)


def test_command_line_has_three_exit_statuses_and_needs_no_numba(path, tmp_path, monkeypatch):
    write_statements(make_statements(0, 3), file := tmp_path / "statements.csv")
    assert run_cli(["solve", str(file), "--proof", str(file)]) == 2
    assert run_cli(["solve", str(file), "--proof", str(path), "--threads", "1"]) == 0
    assert run_cli(["verify", str(file), str(file)]) == 2
    assert (
        run_cli(["verify", str(path), str(file), "--require", "A -> B", "--forbid", "A -> B"]) == 1
    )
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    script = "import sys; sys.modules['numba'] = None; import causal_asp.cli as c; c.main()"
    command = [sys.executable, "-c", script, "verify", path, file]
    assert "Verified: the optimal" in subprocess.check_output(command, text=True)


@pytest.mark.slow
@pytest.mark.parametrize(("model", "separation"), GRAPH_CLASSES)
def test_clingo_proves_every_builtin_pattern(model, separation):
    settings = Settings(model=Model(model), separation=Separation(separation))
    for name in PATTERN_FILES:
        path, scope = ENCODINGS_DIRECTORY / f"{name}.lp", PatternScope(model, separation)
        for projection_type, terms, rhs, _ in load_builtin_manifest().get_patterns(path, scope):
            table = np.array([(*projection_type.columns[k], a < 0, abs(a)) for k, a in terms]).T
            degree = rhs - sum(min(a, 0) for _, a in terms)
            assert refutation.prove_pattern(projection_type.size, degree, table, settings)
