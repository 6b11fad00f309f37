"""Each way to install gives a `grepo` that works offline, outside the checkout, without torch.

Installing needs the package index. Only the run is offline.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
MOST_WHEEL_BYTES = 30_000_000
USED_A_SOCKET = 99
# Exits rather than raises, so that no library can swallow the attempt.
NO_SOCKETS = (
    "import os, sys; sys.addaudithook(lambda event, _, end=os._exit: "
    f"event.startswith('socket.') and event != 'socket.gethostname' and end({USED_A_SOCKET}))\n"
)
PROJECT = {
    "prices.py": """
        def unit_price(cost, count):
            return cost / count


        def format_currency(amount):
            return f"{amount:.2f} EUR"
    """
}
ISSUE = """\
unit_price raises ZeroDivisionError

Traceback (most recent call last):
  File "prices.py", line 2, in unit_price
ZeroDivisionError: division by zero
"""


def run(*command, cwd, expect=0):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stdout


def without_network():
    """A prefix that cuts native code off too, where the system has network namespaces."""
    prefix = ["unshare", "--map-root-user", "--net"]
    if shutil.which("unshare") and not subprocess.run([*prefix, "true"]).returncode:
        return prefix
    return []


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, CHECKOUT, cwd=folder)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture
def git_url(make_repo):
    """Of a copy of the checkout, so that changes which are not yet committed are tested."""
    listed = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=CHECKOUT).split("\0")
    files = {name: (CHECKOUT / name).read_bytes() for name in listed if (CHECKOUT / name).is_file()}
    return f"git+{make_repo(files).path.as_uri()}"


def test_the_wheel_is_small(wheel):
    assert wheel.stat().st_size < MOST_WHEEL_BYTES


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_a_clean_install_localizes_offline(request, source, make_repo, tmp_path):
    project = make_repo(PROJECT).path
    environment = tmp_path / "venv"
    python, grepo = environment / "bin/python", environment / "bin/grepo"
    run(sys.executable, "-m", "venv", environment, cwd=tmp_path)
    pip = [python, "-m", "pip"]
    run(*pip, "install", "--no-compile", request.getfixturevalue(source), cwd=tmp_path)
    installed = json.loads(run(*pip, "list", "--format=json", cwd=tmp_path))
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "no_sockets.pth").write_text(NO_SOCKETS)
    run(python, "-c", "import socket; socket.socket()", cwd=tmp_path, expect=USED_A_SOCKET)

    found = json.loads(run(*without_network(), grepo, "localize", ISSUE, "--json", cwd=project))

    assert found["results"][0]["name"] == "unit_price"
    assert [package["name"] for package in installed if "torch" in package["name"]] == []
    shutil.rmtree(environment)  # Pytest keeps its last folders, and this one is large.
