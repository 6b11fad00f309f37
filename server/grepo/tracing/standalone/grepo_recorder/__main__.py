"""`python -m pytest`, with the recorder in place first: the project may be pytest itself."""

import runpy
import sys

from . import session  # noqa: F401

sys.argv[1:1] = ["-p", f"{__package__}.plugin"]  # Which pytest-xdist passes on to its workers.
runpy.run_module("pytest", run_name="__main__", alter_sys=True)
