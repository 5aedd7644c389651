"""One proof on a Dask cluster, against the search in this process."""

import threading

import numpy as np
import pytest
from distributed import LocalCluster

from causal_asp import Listener, solve
from causal_asp.core.errors import InputError
from causal_asp.solver.search import cluster as cluster_module
from causal_asp.solver.search import cubes
from tests import brute_force, oracles
from tests.solver.search.test_auto import RULES, make_hard_instance


def start_cluster(processes=False):
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=processes,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=60,
    )


@pytest.fixture(scope="module")
def scheduler():
    with start_cluster() as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize("seed", range(4))
def test_cubes_give_the_optimum_of_the_local_search(seed, scheduler, tmp_path):
    (tmp_path / "rules.lp").write_text(RULES if seed % 2 else "")
    statements, rules = make_hard_instance(seed), tmp_path / "rules.lp"
    expected = solve(statements, rules=rules, threads=1)
    actual = solve(statements, rules=rules, scheduler=scheduler)
    assert (actual.status, actual.cost) == ("optimal", expected.cost)
    assert all(event.lower_bound <= expected.cost for event in actual.trace)
    assert actual.statistics["cubes"] >= 1 + (expected.statistics["lp_nodes"] > 5)


@pytest.mark.parametrize("seed", range(4))
def test_cubes_without_annealing_match_brute_force(seed, scheduler):
    statements = oracles.make_random_statements(np.random.default_rng(seed), 4, noise=0.5)
    without = ["guidance", "3-lifted", "4-plain", "4-lifted"]
    result = solve(statements, scheduler=scheduler, without=without)
    assert result.status == "optimal"
    assert round(1000 * result.cost) == brute_force.compute_optimum(statements)


def test_a_cube_without_its_parents_lp_starts_afresh(scheduler, monkeypatch):
    def solve_without_parent(job, cube, parent, *arguments):
        return cubes.solve_cube(job, cube, None, *arguments)

    monkeypatch.setattr(cluster_module, "solve_cube", solve_without_parent)
    statements = make_hard_instance(0)
    result = solve(statements, scheduler=scheduler)
    assert (result.status, result.cost) == ("optimal", solve(statements, threads=1).cost)
    assert result.statistics["cubes"] > 2


@pytest.mark.parametrize("processes", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_proof_survives_the_loss_of_a_worker(processes):
    statements, is_lost = make_hard_instance(0), threading.Event()
    with start_cluster(processes) as cluster:

        class RemoveWorker(Listener):
            def bounds(self, event):
                if 0 < event.lower_bound < event.cost and not is_lost.is_set():
                    is_lost.set()
                    states = cluster.scheduler.workers.values()
                    worker = cluster.workers[max(states, key=lambda each: each.nbytes).name]
                    cluster.sync(worker.kill if processes else worker.close)

        result = solve(statements, scheduler=cluster.scheduler_address, listener=RemoveWorker())
    assert is_lost.is_set()
    assert (result.status, result.cost) == ("optimal", solve(statements, threads=1).cost)


def test_a_worker_with_other_rules_is_an_error(scheduler, tmp_path, monkeypatch):
    def create_job_and_edit_rules(optimiser):
        job = create_job(optimiser)
        rules.write_text(":- edge(X,Y).")
        return job

    (rules := tmp_path / "rules.lp").write_text(RULES)
    create_job = cluster_module._create_job
    monkeypatch.setattr(cluster_module, "_create_job", create_job_and_edit_rules)
    with pytest.raises(InputError, match="other rule files"):
        solve(make_hard_instance(0), rules=rules, scheduler=scheduler)


@pytest.mark.parametrize("options", [{"strategy": "usc"}, {"proof": "unwritten.proof"}])
def test_options_that_a_cluster_cannot_follow_are_refused(options):
    with pytest.raises(InputError, match="--scheduler"):
        solve(make_hard_instance(0), scheduler="unknown://x", **options)
