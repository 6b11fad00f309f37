import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("resource")


@pytest.mark.parametrize(
    "inputs", ["issues", "stacks", "answers", "patches", "sources", "other_sources", "logs"]
)
def test_no_repetition_crashes_a_reader_or_holds_it_up(inputs, tmp_path):
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("repeated.py"), inputs],
        capture_output=True,
        text=True,
        # Each thread reserves memory.
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "TMPDIR": str(tmp_path)},
    )
    assert (done.stdout.splitlines()[-1:], done.stderr) == (["done"], "")
