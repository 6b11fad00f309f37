"""Loaded into the server under test, to hold it at a known point and to print beside it.

While a file `closed-*` is in the gate's folder, the server stops as it resolves the revision
`held`, and as it parses `held.py`.
"""

import os
import sys
import time
from pathlib import Path
from traceback import walk_stack

GATE = Path(os.environ["TEST_GATE"])


def wait():
    for closed in list(GATE.glob("closed-*")):
        (GATE / f"reached-{closed.name}").touch()
        while closed.exists():
            time.sleep(0.01)


def meddle(event, arguments):
    if event == "subprocess.Popen" and any("held^" in str(word) for word in arguments[1]):
        wait()
    elif event == "open" and str(arguments[0]).endswith("held.py"):
        # Any listing may read it too, depending on how fresh the file is.
        if any(frame.f_code.co_name == "parsed" for frame, _ in walk_stack(sys._getframe())):
            wait()
    elif event == "import" and arguments[0] == "grepo.engine" and "TEST_NOISE" in os.environ:
        print("a stray print", flush=True)
        os.write(1, b"a stray write\n")
        os.system("echo a stray child; cat")


sys.addaudithook(meddle)
