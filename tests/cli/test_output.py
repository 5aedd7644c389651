"""The files named by `-o` are written despite other failures, and keep their metadata."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from causal_asp import load
from causal_asp.cli import run_cli
from tests.results import make_result_with_all_marks

SHOW_COMMAND = ["show", "saved.json", "-o", "out.json"]


@pytest.fixture(autouse=True)
def _use_temporary_directory(tmp_path, monkeypatch):
    make_result_with_all_marks().save(tmp_path / "saved.json")
    monkeypatch.chdir(tmp_path)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize(("streams", "status"), [(">&- 2>&-", 0), (">/dev/full 2>/dev/full", 2)])
def test_closed_or_full_streams_lose_no_file(streams, status):
    script = f'"$0" -m causal_asp show saved.json -o warns.txt -o out.json {streams}'
    assert subprocess.run(["sh", "-c", script, sys.executable]).returncode == status
    assert Path("warns.txt").exists()
    assert load("out.json") == make_result_with_all_marks()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_is_deferred_until_every_file_is_written(signal_number, monkeypatch):
    replace = Path.replace
    monkeypatch.setattr(
        Path, "replace", lambda *p: signal.raise_signal(signal_number) or replace(*p)
    )
    handler = signal.signal(signal_number, signal.default_int_handler)
    try:
        assert run_cli([*SHOW_COMMAND, "-o", "out.dot"]) == 130
    finally:
        signal.signal(signal_number, handler)
    assert sorted(os.listdir()) == ["out.dot", "out.json", "saved.json"]


def test_overwriting_keeps_permissions():
    Path("out.json").touch(0o600)
    assert run_cli(SHOW_COMMAND) == 0
    assert Path("out.json").stat().st_mode & 0o777 == 0o600


def test_overwriting_follows_a_symbolic_link():
    Path("out.json").symlink_to("real.json")
    assert run_cli(SHOW_COMMAND) == 0
    assert Path("out.json").is_symlink()
    assert load("real.json") == make_result_with_all_marks()


def test_a_read_only_file_is_kept(capsys):
    Path("out.json").touch(0o444)
    assert run_cli(SHOW_COMMAND) == 2
    assert "read-only" in capsys.readouterr().err
    assert not Path("out.json").read_text()


def test_compare_reports_that_it_needs_posix(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "resource", None)
    assert run_cli(["compare", "statements.csv"]) == 2
    assert "WSL" in capsys.readouterr().err
