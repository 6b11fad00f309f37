"""`grepo.localizeTest` and `grepo.localizeScript`, with real runs."""

import sys
import venv

import psutil
import pytest

RUN = {"trusted": True, "python": sys.executable, "contrast": 0}
FAILING = """
    from shop.prices import format_currency, unit_price


    def test_free_sample():
        assert unit_price(6, 0) == 0


    def test_no_amount():
        assert format_currency(None) == "free"
"""
REPRO = "from shop.prices import unit_price\n\nprint('\\x1b[31mpricing\\a')\nunit_price(6, 0)\n"
HANG = """
    import os, time

    print("pid", os.getpid())
    time.sleep(600)
"""


def logged(editor):
    return "\n".join(one["message"] for one in editor.sent("window/logMessage")).split("\n")


def names(results):
    return [result["name"] for result in results]


def hanging(editor):
    """The request's id, and the script's process."""
    number = editor.begin("localizeScript", RUN | {"file": "hang.py"})
    (line,) = editor.until(lambda: [line for line in logged(editor) if line.startswith("pid")])
    return number, psutil.Process(int(line.split()[1]))


def test_the_test_at_a_line_runs_and_its_suspects_are_marked(editor, shop):
    shop.write({"tests/test_free.py": FAILING})
    editor.open("tests/test_free.py")

    reply = editor.command(
        "localizeTest", RUN | {"file": editor.uri("tests/test_free.py"), "line": 5}
    )

    assert reply["ran"] == "tests/test_free.py::test_free_sample"
    assert [group["tests"] for group in reply["failures"]] == [[reply["ran"]]]
    best = reply["results"][0]
    assert (best["name"], best["reasons"][0]["kind"]) == ("unit_price", "run")
    assert 0 in editor.lens_rows("shop/prices.py")
    assert logged(editor)[0].endswith(f" -m pytest {reply['ran']}")
    assert "1 failed" in logged(editor)[-1]
    assert editor.sent("$/progress")[0]["value"]["message"] == "Running test_free.py"


def test_a_whole_file_gives_groups_and_is_restored_without_running(editor, shop):
    shop.write({"tests/test_free.py": FAILING})

    reply = editor.command("localizeTest", RUN | {"file": "tests/test_free.py", "line": 1})

    leaders = {group["tests"][0]: group["results"][0]["name"] for group in reply["failures"]}
    assert leaders == {
        "tests/test_free.py::test_free_sample": "unit_price",
        "tests/test_free.py::test_no_amount": "format_currency",
    }
    editor.reset()
    assert editor.command("restoreSuspects", reply) == reply
    assert editor.sent("window/logMessage") == []

    editor.command("restoreSuspects", reply | {"results": []})  # As if `top` had left it out.
    assert editor.focus("shop/prices.py", "format_currency") == (6, 4)


def test_a_script_runs_and_an_issue_does_not(editor, shop):
    shop.write({"repro.py": REPRO})
    issue = "Pricing fails\n\n```python\nopen('planted', 'w')\n```"

    reply = editor.command("localizeScript", RUN | {"file": "repro.py", "issue": issue})

    assert (reply["ran"], "unit_price" in names(reply["results"][:2])) == ("repro.py", True)
    assert logged(editor)[1] == r"pricing\x07"
    assert not (shop.path / "planted").exists()


def test_a_flood_of_output_keeps_its_end(editor, shop):
    shop.write({"flood.py": "print('more\\n' * 2_000_000)\nprint('the end', end='')\n"})

    editor.command("localizeScript", RUN | {"file": "flood.py"})

    lines = logged(editor)
    assert (len(lines) < 300_000, lines[-1]) == (True, "the end")
    assert any(line.endswith("bytes are left out]") for line in lines)


@pytest.mark.parametrize("command", ["localizeTest", "localizeScript"])
@pytest.mark.parametrize("trust", [{}, {"trusted": False}])
def test_nothing_runs_without_trust(editor, shop, command, trust):
    shop.write({"test_it.py": "open('planted', 'w')\ndef test_it(): pass\n"})
    editor.configure(trusted=True)

    assert editor.refusal(command, {"file": "test_it.py", "python": sys.executable} | trust) == (
        -32602,
        "this would run the project's code: trust the workspace first",
    )
    assert not (shop.path / "planted").exists()


@pytest.mark.parametrize(
    ("command", "argument", "message"),
    [
        ("localizeTest", {"file": "shop/prices.py", "line": 2}, "shop/prices.py has no tests: "),
        ("localizeTest", {"file": "gone.py"}, "gone.py is ignored, unsaved or no source file: "),
        ("localizeScript", {"file": "shop"}, "shop is not a saved Python file: "),
        ("localizeScript", {"file": "../x.py"}, "../x.py is outside the workspace: "),
        ("localizeScript", {"python": "no/python"}, "there is no Python at no/python: "),
        ("localizeScript", {"at": "HEAD"}, "a command runs in the working tree: "),
        ("localizeScript", {"timeout": 0}, "the time limit is 0 s: "),
        ("localizeScript", {"command": ["true"]}, "there is no argument 'command': "),
    ],
)
def test_what_cannot_run_gets_one_line(editor, command, argument, message):
    code, said = editor.refusal(command, RUN | {"file": "shop/cart.py"} | argument)

    assert (code, said[: len(message)]) == (-32602, message)
    assert editor.sent("window/logMessage") == []


def test_unsaved_changes_are_refused(editor):
    editor.open("tests/test_prices.py", "def test_other(): pass\n")

    assert editor.refusal("localizeTest", RUN | {"file": "tests/test_prices.py"}) == (
        -32602,
        "tests/test_prices.py has changes that would not run: save it first",
    )


def test_cancelling_stops_the_command_and_keeps_the_marks(editor, shop, eventually):
    shop.write({"hang.py": HANG})
    editor.localize(top=1)
    number, script = hanging(editor)

    editor.notify("$/cancelRequest", {"id": number})

    assert editor.reply(number)["error"]["code"] == -32800
    eventually(lambda: not script.is_running())
    assert editor.lens_rows("shop/prices.py") == [0]


@pytest.mark.parametrize("ending", ["shutdown", "stdin closes", "SIGTERM"])
def test_the_command_does_not_outlive_the_server(start, make_shop, ending):
    editor = start(make_shop({"hang.py": HANG}).path).initialize()
    _, script = hanging(editor)

    if ending == "shutdown":
        editor.request("shutdown")
        editor.notify("exit")
    elif ending == "SIGTERM":
        editor.process.terminate()
    code = editor.quit() if ending == "stdin closes" else editor.wait()

    assert (code, script.is_running(), editor.log.read_text()) == (0, False, "")


def test_the_projects_own_environment_needs_neither_grepo_nor_pytest(start, make_shop):
    case = """
        import shutil, unittest
        from shop.prices import unit_price

        class Prices(unittest.TestCase):
            def test_free_sample(self):
                print(shutil.which("python"))
                unit_price(6, 0)
    """
    shop = make_shop({"tests/test_case.py": case, ".gitignore": ".venv\n"})
    venv.create(shop.path / ".venv", symlinks=True)
    python = shop.path / ".venv/bin/python"
    editor = start(shop.path, env={"VIRTUAL_ENV": "", "CONDA_PREFIX": sys.prefix})
    editor.initialize()

    reply = editor.command(
        "localizeTest", {"trusted": True, "file": "tests/test_case.py", "line": 4}
    )

    assert logged(editor)[:2] == [f"$ {python} -m unittest tests.test_case.Prices", str(python)]
    assert reply["results"][0]["name"] == "unit_price"
    _, message = editor.refusal("localizeTest", {"trusted": True, "file": "tests/test_prices.py"})
    assert message.startswith(f"{python} has no pytest: ")
