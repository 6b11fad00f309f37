"""`grepo localize --run`, and the same from Python."""

import os
import signal
import sys

import psutil
import pytest

import grepo

HANG = """
    from shop.prices import rebate

    def wait(marker):
        open(marker, "w").close()
        while True:
            rebate(1, None)
    """


def names(found):
    return [result["name"] for result in found["results"]]


def reason(result, kind="run"):
    return next(it["text"] for it in result["reasons"] if it["kind"] == kind)


def test_a_failing_test_leads_to_the_function_and_line(shop):
    found = shop.break_("write_second").localize("pytest -q tests/test_shop.py -k signs")
    best = found["results"][0]
    assert (best["name"], best["focus_lines"][0]) == ("write_second", 11)
    assert reason(best) == (
        "ran in the failing test and 1 of 6 passing; first returned a wrong part of the text; "
        "no passing test ran line 11"
    )
    assert set(best["focus_lines"]) <= {10, 11, 12}
    (group,) = found["failures"]
    assert group["tests"] == ["tests/test_shop.py::Shop::test_signs"]
    assert group["message"].startswith("AssertionError: assert")
    assert "1 failed, 6 deselected" in shop.errors
    assert found["notes"] == []


def test_three_faults_give_three_groups(shop):
    found = shop.break_("rebate", "write_second", "Stock.find").localize("python -m unittest")
    groups = {it["tests"][0].rpartition("::")[2]: names(it)[:3] for it in found["failures"]}
    assert groups.keys() == {"test_half", "test_signs", "test_any_case"}
    assert "rebate" in groups["test_half"]
    assert "write_second" in groups["test_signs"]
    assert "Stock.find" in groups["test_any_case"]
    assert set(names(found)[:3]) == {best for best, *_ in groups.values()}
    text, _ = shop.grepo("localize", "--run", "python -m unittest").communicate()
    assert text.count("Cause ") == 3
    assert "AttributeError: 'NoneType' object has no attribute 'get'" in text


def test_several_tests_of_one_fault_give_one_group(shop):
    more = (
        "from shop.prices import checkout\ndef test_big(): assert checkout([(90, 1)], 'HALF') == 45"
    )
    found = shop.break_("rebate").add({"tests/test_more.py": more}).localize("python -m pytest")
    (group,) = found["failures"]
    assert (len(group["tests"]), names(group)[0]) == (2, "rebate")
    assert reason(group["results"][0]).startswith("ran in 2 of 2 failing tests and 2 of 6 passing")


def test_the_cause_of_most_failures_is_first(shop):
    test = "def test_{0}(): assert checkout([({0}, 2)], 'HALF') == {0}"
    tests = "\n".join(["from shop.prices import checkout", *map(test.format, range(3, 30))])
    shop.break_("rebate", "Stock.find").add({"tests/test_more.py": tests})

    found = shop.localize("python -m pytest")

    first, second, *_ = found["results"]
    assert [len(group["tests"]) for group in found["failures"]] == [28, 1]
    assert (first["name"], second["name"]) == ("rebate", "Stock.find")
    assert first["score"] < second["score"]


def test_a_projects_own_assertion_is_not_blamed_for_raising(shop):
    support = """
        def assert_total(found, expected):
            if found != expected:
                raise AssertionError(f"the total is {found}, not {expected}")
        """
    test = """
        from shop.prices import checkout
        from shop.{} import assert_total

        def test_total():
            assert_total(checkout([(90, 1)], "HALF"), 45)
        """
    shop.break_("rebate")
    odds = {}
    for module in ("checking", "testing"):
        shop.add({f"shop/{module}.py": support, "tests/test_more.py": test.format(module)})
        found = shop.localize("pytest -k test_total", "--contrast", "0")
        (score,) = (it["score"] for it in found["results"] if it["name"] == "assert_total")
        odds[module] = score / (1 - score)
        shop.repo.write({f"shop/{module}.py": None})

    assert odds["testing"] < odds["checking"] / 2


def test_a_script_that_prints_a_wrong_value_is_a_run(shop):
    script = (
        "from shop.prices import checkout\ndef main(): print(checkout([(9, 2)], 'HALF'))\nmain()"
    )
    shop.break_("rebate").repo.write({"repro.py": script})
    found = shop.localize("python repro.py")
    assert set(names(found)[:3]) == {"checkout", "subtotal", "rebate"}
    assert found["failures"][0]["tests"] == []
    assert shop.errors.startswith("12\n")


def test_a_new_script_is_a_suspect_if_the_mistake_is_its_own(shop):
    shop.repo.write({"new.py": "def mean(items):\n    return sum(items) / len(items)\nmean([])"})
    assert names(shop.localize("python new.py"))[0] == "mean"


def test_a_function_that_did_not_run_is_not_hidden(shop):
    found = shop.break_("rebate").localize("pytest -k half", "`refund` has the wrong sign too")
    (refund,) = (it for it in found["results"][:3] if it["name"] == "refund")
    assert "run" not in [it["kind"] for it in refund["reasons"]]


def test_a_search_that_leaves_out_all_that_ran_says_so(shop):
    found = shop.break_("rebate").localize("pytest -k half", "--under", "shop/stock.py")
    assert "none of these ran in the failure" in " ".join(found["notes"])


def test_an_uncommitted_edit_counts_by_itself(shop):
    prices = shop.path / "shop/prices.py"
    prices.write_text(prices.read_text().replace("price * count", "price + count"))
    best = shop.localize("pytest -k half", "--contrast", "0")["results"][0]
    assert (best["name"], reason(best, "history")) == ("subtotal", "changed, and not committed yet")


def test_earlier_traces_are_passing_tests(shop):
    shop.grepo("trace").communicate()
    found = shop.break_("rebate").localize("pytest -k half", "--contrast", "0")
    (rebate,) = (it for it in found["results"] if it["name"] == "rebate")
    assert reason(rebate).startswith("ran in the failing test and 2 of 2 passing")


@pytest.mark.parametrize("command", ["python repro.py", "pytest -q repro.py"])
def test_a_hang_is_ranked_by_where_it_was(shop, command):
    script = """
        from shop.waiting import wait
        def test_waits():
            wait("marker")
        if __name__ == "__main__":
            test_waits()
        """
    shop.add({"shop/waiting.py": HANG}).repo.write({"repro.py": script})
    for seconds in (2, 20):  # On a busy machine, it may not have got there.
        found = shop.localize(command, "--run-timeout", str(seconds))
        if (shop.path / "marker").exists():
            break
    assert names(found)[0] == "wait"
    assert "was still running on line" in reason(found["results"][0])
    assert found["notes"] == [f"the command was stopped at its time limit of {seconds} s"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_keeps_what_ran_and_nothing_outlives_us(shop, number):
    shop.add({"shop/waiting.py": HANG})
    code = "from shop.waiting import wait; wait('/dev/stdout')"
    process = shop.grepo("localize", "--run", f'python -c "print(1); {code}"')
    while not (children := [it for it in psutil.Process(process.pid).children() if is_waiting(it)]):
        assert process.poll() is None
    process.send_signal(number)
    output, errors = process.communicate()
    assert not children[0].is_running()
    if number == signal.SIGINT:
        assert output.lstrip().startswith("1. shop/waiting.py")
        assert "the command was interrupted" in errors


def is_waiting(process):
    try:
        return "shop.waiting" in process.cmdline()[-1] and process.cpu_times().user > 0.5
    except (psutil.Error, IndexError):
        return False


@pytest.mark.parametrize("command", ["python repro.py", "pytest -q repro.py"])
def test_a_crash_keeps_what_ran(shop, command):
    native = """
        import ctypes, resource
        from shop.prices import subtotal

        def peek():
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            return ctypes.string_at(subtotal([]))
        """
    script = (
        "from shop.native import peek\ndef test_it(): peek()\nif __name__ == '__main__': peek()"
    )
    shop.add({"shop/native.py": native}).repo.write({"repro.py": script})
    found = shop.localize(command)
    assert names(found)[:2] == ["peek", "subtotal"]
    assert "was running on line 6 at the crash" in reason(found["results"][0])
    assert found["notes"][0].startswith("the command crashed (Segmentation fault)")


@pytest.mark.parametrize(
    ("command", "note"),
    [("pytest -q", "before it ran any test"), ("python -m shop.prices", "an import failed")],
)
def test_an_import_error_says_what_happened(shop, command, note):
    shop.add({"shop/__init__.py": "def load():\n    import no_such_backend\n\n\nload()\n"})
    found = shop.localize(command)
    assert "load" in names(found)[:2]
    assert note in " ".join(found["notes"])


@pytest.mark.parametrize(
    ("command", "note"),
    [
        ("true", "no Python was observed"),
        ("python -c pass", "ran no code of this repository"),
        ("pytest -k plain", "no test failed"),
    ],
)
def test_a_run_that_shows_nothing_says_so(shop, command, note):
    assert note in " ".join(shop.localize(command)["notes"])


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["--run", ""], "the command is empty"),
        (["--run", "touch ran 'x"], "check its quotes"),
        (["--run", "touch ran && pytest"], "&& needs one: use sh -c"),
        (["--run", "DEBUG=1 touch ran"], "DEBUG=1 needs one"),
        (["--run", "no-such-program"], "cannot run no-such-program"),
        (["--run", "touch ran", "--at", "HEAD"], "runs in the working tree"),
        (["--run", "touch ran", "--top", "0"], "top is 0"),
        (["--run", "touch ran", "--run-timeout", "0"], "give a positive number"),
    ],
)
def test_bad_input_runs_nothing(shop, arguments, error):
    process = shop.grepo("localize", *arguments)
    _, errors = process.communicate()
    assert (process.returncode, error in errors) == (2, True), errors
    assert not (shop.path / "ran").exists()


def test_the_command_has_the_users_environment(shop, monkeypatch):
    command = "python -c \"import os; print(os.environ.get('OPENBLAS_NUM_THREADS'))\""
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    shop.localize(command)
    assert shop.errors.startswith("None\n")
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    shop.localize(command)
    assert shop.errors.startswith("1\n")


def test_a_console_script_from_python(shop, tmp_path):
    tool = tmp_path / "till"
    code = "import sys; sys.path.insert(0, ''); import shop.stock as s; s.Stock([]).left('x')"
    tool.write_text(f"#!{sys.executable}\n{code}")
    tool.chmod(0o755)
    assert not os.getcwd().startswith(str(shop.path))
    with grepo.Localizer(shop.path) as localizer:
        found = localizer.localize(run=[str(tool)])
    assert {result.name for result in found.results[:2]} == {"Stock.left", "Stock.find"}
    assert found.failures[0].message.startswith("AttributeError")
