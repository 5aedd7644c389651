import subprocess
import sys

import pytest
from distributed import LocalCluster

from causal_asp.api.cluster import connect_scheduler
from causal_asp.api.learning import learn
from causal_asp.core.errors import InputError
from causal_asp.core.result_data import BootstrapSummary, Verdict
from causal_asp.core.schedule import Listener
from tests.tables import make_gaussian_table

# X1 and X2 are strongly linked, and X3 so weakly that resamples disagree.
TABLE = make_gaussian_table(3, 100, seed=4).assign(X2=lambda t: t.X2 + 3 * t.X1)
OPTIONS = {
    "strategy": "usc",
    "threads": 1,
    "probabilities": False,
    "time_limit": 0,
    "replicate_time_limit": 0,
}


def test_local_workers_and_a_cluster_give_the_same_frequencies():
    local = learn(TABLE, bootstrap=8, **OPTIONS)
    with LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
    ) as cluster:
        remote = learn(TABLE, bootstrap=8, scheduler=cluster.scheduler_address, **OPTIONS)
    assert local.bootstrap == remote.bootstrap == BootstrapSummary(8, 8, 0)
    assert local.features == remote.features
    linked = {
        (f.x, f.y): f.frequencies[Verdict.ALWAYS] for f in local.features if f.kind == "linked"
    }
    assert linked["X1", "X2"] == 1
    assert any(0 < frequency < 1 for frequency in linked.values())


def test_an_interrupted_run_keeps_its_finished_replicates_and_counts_the_unproved():
    class InterruptingListener(Listener):
        def replicates(self, finished, requested):
            if finished == 2:
                raise KeyboardInterrupt

    options = OPTIONS | {"replicate_time_limit": 1e-9}
    result = learn(TABLE, bootstrap=50, listener=InterruptingListener(), **options)
    assert result.interrupted
    assert result.bootstrap == BootstrapSummary(50, 2, 2)
    assert {feature.frequencies[Verdict.UNKNOWN] for feature in result.features} == {1}


def test_an_invalid_scheduler_address_is_an_input_error():
    with pytest.raises(InputError, match="Cannot connect to scheduler='unknown://x'"):
        connect_scheduler("unknown://x")


def test_a_scheduler_without_dask_gives_installation_instructions():
    code = "import sys; sys.modules['distributed'] = None\n"
    code += "from causal_asp.api.cluster import connect_scheduler; connect_scheduler('unknown://x')"
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "requires causal-asp[dask]" in process.stderr.splitlines()[-1]


def test_a_covariance_matrix_cannot_be_resampled():
    with pytest.raises(InputError, match="needs rows"):
        learn(TABLE.cov(), sample_size=100, bootstrap=5)
