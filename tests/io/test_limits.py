"""Inputs that exceed a documented size limit are rejected with an InputError."""

import gzip
import re
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

from causal_asp import InputError, load, read_graph, run_tests, simulate, solve

MEGABYTE = 10**6


def write_repetitive_gzip(path, prefix, unit, megabytes):
    """Write to `path` a small gzip file that decompresses to `prefix` and then `megabytes` MB of
    repeated `unit`, and return `path`."""
    chunk = gzip.compress(unit * (MEGABYTE // len(unit)))
    path.write_bytes(gzip.compress(prefix) + chunk * megabytes)
    return path


def test_compressed_table_over_the_row_limit_is_rejected(tmp_path):
    with pytest.raises(InputError, match="limit of 20,000,000 rows"):
        run_tests(write_repetitive_gzip(tmp_path / "t.csv.gz", b"a,b\n", b"1,2\n", 100))
    pd.DataFrame({"a": pd.Series(0, range(20_000_001), "int8")}).to_parquet(tmp_path / "t.pq")
    with pytest.raises(InputError, match="limit of 20,000,000 rows"):
        run_tests(tmp_path / "t.pq")


def test_table_over_the_column_limit_is_rejected(tmp_path):
    (tmp_path / "t.csv").write_text(("1," * 100_001 + "\n") * 2)
    with pytest.raises(InputError, match="limit of 100,000 columns"):
        run_tests(tmp_path / "t.csv")


@pytest.mark.parametrize("read", [load, read_graph])
def test_size_limit_applies_after_decompression(read, tmp_path):
    with pytest.raises(InputError, match="limit of 20 MB"):
        read(write_repetitive_gzip(tmp_path / "big.gz", b"{", b" ", 30))


@pytest.mark.parametrize(("read", "megabytes"), [(solve, 500), (run_tests, 2000)])
def test_oversized_file_is_rejected_before_reading(read, megabytes, tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(megabytes * MEGABYTE + 1)
    with pytest.raises(InputError, match=f"limit of {megabytes:,} MB"):
        read(tmp_path / "big.csv")


def test_workbook_size_limit_applies_after_decompression(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.infolist()[0].file_size = 2001 * MEGABYTE
    with pytest.raises(InputError, match="limit of 2,000 MB"):
        run_tests(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("prefix", "unit"), [('{"a":', "["), ("", '{"a":'), ("digraph ", "{"), ("dag ", "{a->")]
)
def test_deep_nesting_is_rejected(prefix, unit, tmp_path):
    (tmp_path / "graph").write_text(prefix + unit * 5000)
    with pytest.raises(InputError, match=r"100 levels of nesting|recursion limit"):
        read_graph(tmp_path / "graph")


def test_compact_graph_over_the_edge_limit_is_rejected(tmp_path):
    nodes = " ".join(f"v{n}" for n in range(1001))
    (tmp_path / "graph").write_text(f"dag {{ {{{nodes}}} -> {{{nodes}}} }}")
    with pytest.raises(InputError, match="1,000,000 tokens or edges"):
        read_graph(tmp_path / "graph")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ten_million_rows_of_five_columns_fit_in_two_gigabytes(tmp_path):
    block = simulate(5, 100_000, seed=0).data.to_csv(index=False, float_format="%.6g")
    header, _, rows = block.partition("\n")
    with (tmp_path / "t.csv").open("w") as file:
        file.writelines([f"{header}\n", *[rows] * 100])
    code = (
        "import causal_asp; causal_asp.run_tests('t.csv', rows='independent'); "
        "print(open('/proc/self/status').read())"
    )
    status = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) < 2_000_000
