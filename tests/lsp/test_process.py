"""A light start, a clean stdout, and an end that leaves nothing behind."""

import psutil
import pytest

HEAVY = {"grepo.engine", "numpy", "onnxruntime", "pydantic", "tree_sitter"}


def test_the_handshake_loads_and_indexes_nothing(start, make_shop):
    shop = make_shop()
    editor = start(shop.path, "--model=gone.onnx", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert editor.reply(editor.begin("prepare"))["error"]["code"] == -32002

    editor.initialize(options={"statusNotifications": True})
    editor.open("shop/prices.py")
    editor.until(lambda: editor.sent("grepo/status"))

    assert editor.handshake["capabilities"].keys() == {
        "codeActionProvider",
        "codeLensProvider",
        "executeCommandProvider",
        "hoverProvider",
        "positionEncoding",
        "textDocumentSync",
        "workspace",
    }
    assert editor.lenses("shop/prices.py") == []
    assert editor.reply(editor.send("textDocument/hover", {}))["error"]["code"] == -32602
    editor.notify("exit")
    assert editor.wait() == 1  # There was no shutdown.
    imported = {line.rpartition("|")[2].strip() for line in editor.log.read_text().splitlines()}
    assert ("pygls" in imported, imported & HEAVY) == (True, set())
    assert not (shop.path / ".git/grepo").exists()


def test_stdout_has_only_protocol_even_when_debugging(start, make_shop):
    editor = start(make_shop().path, "--log-level", "debug", env={"TEST_NOISE": "1"}).initialize()

    assert editor.localize()["results"][0]["name"] == "unit_price"

    assert editor.quit() == 0
    log = editor.log.read_text()
    for line in ("DEBUG", "found 3 suspects", "a stray print", "a stray write", "a stray child"):
        assert line in log


@pytest.mark.parametrize("ending", ["stdin closes", "shutdown and exit"])
def test_it_ends_in_the_middle_of_indexing(start, large_shop, crash, eventually, ending):
    editor = start(large_shop.path).initialize()
    with editor.gate() as reached:
        search = editor.begin("localizeIssue", {"issue": crash})
        reached()
        children = psutil.Process(editor.process.pid).children(recursive=True)

        if ending == "stdin closes":
            code = editor.quit()
        else:
            assert editor.request("shutdown") is None
            assert editor.reply(search)["error"]["code"] == -32800
            assert editor.reply(editor.begin("prepare"))["error"]["code"] == -32600
            editor.notify("exit")
            code = editor.wait()

        assert (code, editor.log.read_text()) == (0, "")
        eventually(lambda: all(map(has_ended, children)))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_mistyped_repo_fails_at_once(start, tmp_path):
    editor = start(tmp_path, "--repo", "nowhere")

    assert editor.wait() == 2
    assert editor.log.read_text() == "grepo: nowhere does not exist: name the repository's folder\n"
