import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from causal_asp.cli import run_cli

ROOT = Path(__file__).parents[1]
# The guide's other sections need a download.
SECTIONS = (ROOT / "docs/guide.md").read_text().split("\n## ")[-1:]
SECTIONS += (ROOT / "docs/walkthroughs.md").read_text().split("\n## ")[1:]
EXPECTED = [
    ["participant", "wave", "workload", "Why", "Bootstrap stability", "add age -> pressure"],
    ["sound", "Proved optimal"],
    ["mine", "Graph Edges:"],
]


@pytest.mark.parametrize("in_process", [True, pytest.param(False, marks=pytest.mark.slow)])
@pytest.mark.parametrize("index", range(len(SECTIONS)))
def test_every_command_of_a_walkthrough_runs(index, in_process, tmp_path, monkeypatch, capfd):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    script = "".join(re.findall(r"```sh\n(.*?)```", SECTIONS[index], re.DOTALL))
    for line in script.replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line)
        if in_process and program == "causal-asp":
            is_timed = arguments[0] in ("learn", "check-graph")  # output must not depend on speed
            status = run_cli([*arguments, "--time-limit=0"] if is_timed else arguments)
        else:
            status = subprocess.run(["bash", "-euc", line]).returncode
        assert status == 0, line
    output = "".join(capfd.readouterr())
    for expected_text in EXPECTED[index]:
        assert expected_text in output
