"""The shortest run of the fuzzers. `python3 dev.py fuzz` is the long one."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork, and a cap on memory that the system enforces")
@pytest.mark.slow
def test_the_fuzzers_find_no_fault():
    command = [sys.executable, Path(__file__).parent / "support" / "run_fuzzers.py", "0"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0 and run.stdout.endswith(": 0 faults\n"), run.stdout + run.stderr[-3000:]
