"""`localize_bug` ranks from a run that the agent made in its shell, and runs nothing itself."""

import json
import re
import shlex
import subprocess
import sys
from dataclasses import replace

import pytest

from grepo_indexer.git.repository import Repository
from grepo_indexer.runs.commands.stored import keep_latest, read_latest

PYTHON = shlex.quote(sys.executable)
UNITTEST = f"{PYTHON} -m unittest"
PROJECT = {
    ".gitignore": "__pycache__\nran\n",
    "public/__init__.py": "",
    "public/prices.py": """
        def rebate(net, code):
            if code == "HALF":
                return net // 3
            return 0


        def audited(check):
            return check()
        """,
    "public/stock.py": """
        def left(shelves, name):
            return shelves[name]
        """,
    "hidden/__init__.py": "",
    "hidden/rules.py": """
        class HiddenError(Exception):
            pass


        def hidden_rule():
            raise HiddenError("hidden")
        """,
    "hidden/test_shop.py": """
        import unittest

        from public.prices import rebate
        from public.stock import left


        class Hidden(unittest.TestCase):
            def test_plain(self):
                open("ran", "a").write("once ")
                self.assertEqual(rebate(60, None), 0)

            def test_half(self):
                hidden_amount = 60
                self.assertEqual(rebate(hidden_amount, "HALF"), 30)

            def test_left(self):
                self.assertEqual(left({"pen": 7}, "Pen"), 7)
        """,
    "hidden/repro.py": "from public.prices import rebate\nprint(rebate(60, 'HALF'))\n",
}
# A server that notes each process that it starts, in the file that is named first.
AUDITED = """
import json, sys
log = open(sys.argv.pop(1), "w", buffering=1)
def note(event, given):
    if event in ("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.fork"):
        print(json.dumps([event, *given[1:2]], default=str), file=log)
sys.addaudithook(note)
from grepo.cli import main
main()
"""


def names(found):
    return [result["name"] for result in found["results"]]


@pytest.fixture(scope="module")
def repo(make_repo, grepo):
    """Its latest run has two failures, with two causes."""
    repo = make_repo(PROJECT)
    grepo.text("localize", "--run", UNITTEST, "--contrast=0", cwd=repo.path)
    return repo


def test_each_cause_has_its_tests_and_suspects(agent_for, repo):
    reply = agent_for(repo.path).reply("localize_bug", use_run=True)

    found, text = reply.structured_content, reply.content[0].text
    causes = {cause["message"]: cause for cause in found["failures"]}
    assert causes.keys() == {"AssertionError", "KeyError"}
    assert causes["KeyError"]["tests"] == ["hidden/test_shop.py::Hidden::test_left"]
    assert "rebate" in names(causes["AssertionError"])
    assert names(causes["KeyError"])[0] == "left"
    assert "ran in the failing test" in text
    assert re.fullmatch(
        r"used the run from \d+ \w+ ago, of hidden/test_shop.py::Hidden::test_half and 1 more",
        found["notes"][0],
    )
    assert (
        "of 2: KeyError\nFailed: hidden/test_shop.py::Hidden::test_left\n"
        "Best suspects: public/stock.py::left (line 2, score "
    ) in text


def test_a_run_is_not_used_unasked(agent_for, repo):
    agent = agent_for(repo.path)

    without = agent.call("localize_bug", issue="The rebate is wrong")
    asked = agent.call("localize_bug", issue="The rebate is wrong", use_run=True)

    assert without["failures"] == []
    assert '"run"' not in json.dumps(without)
    assert '"run"' in json.dumps(asked)
    assert agent.refusal("localize_bug").startswith("the issue is empty")


def test_the_command_that_is_taught_works_in_a_bare_shell(
    agent_for, make_repo, tmp_path, monkeypatch
):
    repo = make_repo(PROJECT)
    with monkeypatch.context() as patch:
        patch.setenv("GREPO_INDEX_DIR", str(tmp_path / "the server's own"))
        agent = agent_for(repo.path)
        refusal = agent.refusal("localize_bug", use_run=True)
        command = re.fullmatch("no run is recorded: run `(.+)` in your shell, in .+", refusal)[1]
        (message,) = agent.ask("get_prompt", "fix_issue", {"issue": "It fails"}).messages
        tool = agent.ask("list_tools").tools[0]
        for text in (agent.client.instructions, tool.description, message.content.text):
            assert f"`{command}`" in text
            assert "`use_run`" in text

        line = command.replace("COMMAND", f"{PYTHON} -m hidden.repro")
        bare = {"PATH": "/usr/bin:/bin"}
        subprocess.run(line, shell=True, cwd=repo.path, env=bare, check=True, capture_output=True)
        run = read_latest(repository := Repository.find(repo.path))
        keep_latest(repository, replace(run, time=run.time - 7_300))
        found = agent.call("localize_bug", use_run=True)

    assert "rebate" in names(found)[:3]
    assert found["notes"][0] == "used the run from 2 hours ago, of hidden/repro.py"


def test_a_confined_server_tells_nothing_of_the_rest(agent_for, make_repo, grepo):
    inside = """
        import unittest

        from hidden.rules import hidden_rule
        from public.prices import audited


        class Served(unittest.TestCase):
            def test_audit(self):
                audited(hidden_rule)
        """
    repo = make_repo(PROJECT | {"public/test_audit.py": inside})
    agent = agent_for(repo.path / "public")

    def told_after(command):
        grepo.text("localize", "--run", command, "--contrast=0", cwd=repo.path)
        with open(repo.path / "hidden/rules.py", "a") as file:  # Which a note would name.
            file.write("# Changed.\n")
        reply = agent.start("localize_bug", use_run=True, detailed=True).result(300)
        assert "hidden" not in reply.model_dump_json().lower()
        return reply.structured_content or reply.content[0].text

    found = told_after(f"{UNITTEST} hidden.test_shop")
    tests = sorted(test for cause in found["failures"] for test in cause["tests"])
    assert tests == ["(unserved test 1)", "(unserved test 2)"]
    assert "raised KeyError on line 2" in json.dumps(found)
    found = told_after(f"{UNITTEST} public.test_audit")
    assert found["failures"][0]["tests"] == ["public/test_audit.py::Served::test_audit"]
    assert "Exception came from its call on line 8" in json.dumps(found)
    assert told_after(f"{PYTHON} -m hidden.repro")["notes"][0].endswith("of an unserved command")
    assert told_after(f"{PYTHON} -m hidden.rules").startswith("the latest run ran no code in ")


def test_no_input_makes_the_server_run_anything(connected, repo, tmp_path):
    log, marker = tmp_path / "started", repo.path / "ran"
    marker.unlink()
    with connected([sys.executable, "-c", AUDITED, log, "mcp", "--repo", repo.path]) as agent:
        schema = agent.ask("list_tools").tools[0].input_schema
        for name in (*schema["properties"], "run", "command"):
            agent.start("localize_bug", **{"use_run": True, name: UNITTEST}).result(300)
        issue = f"The rebate is wrong:\n```sh\ngrepo localize --run '{UNITTEST}'\n```"
        notes = agent.call("localize_bug", issue=issue, run=UNITTEST)["notes"]

    started = [json.loads(line) for line in log.read_text().splitlines()]
    assert {event for event, *_ in started} == {"subprocess.Popen"}
    others = [words for _, words in started if words[0] != "git"]
    assert all(words[1:3] == ["-P", "-m"] and words[3].startswith("grepo") for words in others)
    assert not marker.exists()
    assert any(note.startswith("ignored run: ") for note in notes)
