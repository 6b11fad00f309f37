"""Clients differ: in what they declare, in how they count, and in what the user has turned off."""

import asyncio
import os
import sys

import pytest
from lsprotocol import types
from pygls.lsp.client import LanguageClient

PRICES = "shop/prices.py"


@pytest.mark.parametrize(
    ("encoding", "unit"), [("utf-8", 1), ("utf-16", 2), ("utf-32", 4)], ids=["8", "16", "32"]
)
def test_positions_are_in_the_negotiated_encoding(start, editor, span, encoding, unit):
    def width(text):
        return len(text.encode(encoding if unit == 1 else f"{encoding}-le")) // unit

    earlier = editor.localize(top=1)
    earlier["results"][0]["name"] = "größe_𠮷"
    general = {"positionEncodings": ["ebcdic", encoding, "utf-16"]}
    editor = start(editor.root).initialize(capabilities={"general": general})
    editor.open(PRICES, "s = 'é😀'; def größe_𠮷(cost):\r\n    return cost / count\r\n")
    cut = width("s = 'é😀';")

    editor.edit(PRICES, (0, cut, 0, cut + 1, "\r\n"))
    editor.command("restoreSuspects", earlier)

    assert editor.handshake["capabilities"]["positionEncoding"] == encoding
    assert editor.lenses(PRICES)[0]["range"] == span(1, 4, 1, width("def größe_𠮷"))
    (action,) = editor.actions(PRICES, (0, width("s = 'é"), 1, width("def größe_𠮷")))
    assert action["arguments"][0]["issue"] == "😀';\ndef größe_𠮷"


def test_a_client_that_declares_nothing_is_asked_nothing(start, make_shop):
    shop = make_shop()
    commit, date = shop.git("log", "--format=%H %as").split()
    editor = start(shop.path).initialize(capabilities={})
    editor.open(PRICES)

    (result,) = editor.localize(top=1, reveal=True)["results"]
    editor.command("describeSuspect", editor.suspect())

    lines = [
        f"GREPO suspect #1 of 1: unit_price (score {result['score']:.2f})",
        *(f"  {reason['kind']}: {reason['text']}" for reason in result["reasons"]),
        "",
        "Recent commits",
        f"  {commit[:8]} {date} Change",
        "",
        "Tests",
        "  test_unit_price (tests/test_prices.py:4)",
        "",
        "Tests like the issue",
        "  pytest tests/test_prices.py::test_unit_price",
    ]
    assert editor.hover(PRICES, 0) == {"contents": {"kind": "plaintext", "value": "\n".join(lines)}}
    assert {message["method"] for message in editor.received} == {
        "textDocument/publishDiagnostics",
        "window/showMessage",
    }
    assert editor.sent("textDocument/publishDiagnostics")[0].keys() == {"uri", "diagnostics"}


def test_each_feature_can_be_turned_off_and_on(editor):
    def shown():
        return {
            "codeLens": bool(editor.lenses(PRICES)),
            "hover": bool(editor.hover(PRICES, 0)),
            "codeAction": bool(editor.actions(PRICES, (0, 0, 1, 0))),
        }

    editor.open(PRICES)
    editor.localize(top=1)
    everything = shown()
    assert all(everything.values())

    for name in everything:
        editor.received.clear()
        editor.configure(**{name: False})
        assert shown() == everything | {name: False}
        assert editor.sent("workspace/codeLens/refresh") == [None]

    editor.configure(diagnostics=False)
    editor.until(lambda: editor.hint_rows(PRICES) == [])
    editor.notify("workspace/didChangeConfiguration", {"settings": None})
    editor.localize(top=1)
    assert (shown(), editor.hint_rows(PRICES)) == (everything, [])
    editor.configure()
    editor.until(lambda: editor.hint_rows(PRICES) == [0])


def test_another_spelling_of_a_uri_takes_over_the_hints(editor, prices):
    raw = f"file://{editor.root}/{PRICES}"
    editor.localize(top=1)

    editor.open(raw, "\n" + prices)

    editor.until(lambda: (editor.hint_rows(PRICES), editor.hint_rows(raw)) == ([], [1]))
    assert editor.command("locateSuspect", editor.suspect())["uri"] == raw


def test_a_buffer_may_have_bytes_that_are_not_utf_8(editor):
    editor.open("log.txt", b"caf\xe9 is closed".decode(errors="surrogateescape"))

    (action,) = editor.actions("log.txt", (0, 0, 0, 7))

    assert action["command"]["arguments"][0]["issue"] == "caf? is"


@pytest.mark.skipif(sys.platform != "linux", reason="this system refuses such names")
def test_a_file_whose_name_and_text_are_latin_1(editor, shop):
    path = os.fsdecode(b"shop/caf\xe9;1.py")
    shop.write({path: b"# coding: latin-1\ndef br\xfbler_beans():\n    return 1\n"})

    (result,) = editor.localize("brûler_beans fails", top=1)["results"]

    assert (result["path"], result["name"]) == (r"shop/caf\xe9;1.py", "brûler_beans")
    assert editor.hint_rows(path) == [1]
    located = editor.command("locateSuspect", editor.suspect(result["path"], result["name"]))
    assert located["uri"] == editor.uri(path)


def test_pygls_own_client_with_a_root_uri_and_first_settings(make_shop, crash):
    root = make_shop().path
    document = types.TextDocumentIdentifier((root / PRICES).as_uri())

    async def session():
        client = LanguageClient("test", "1")
        await client.start_io(sys.executable, "-m", "grepo", "lsp", "--stdio")
        options = {"diagnostics": False, "hover": False}
        await client.initialize_async(
            types.InitializeParams(
                types.ClientCapabilities(), root_uri=root.as_uri(), initialization_options=options
            )
        )
        search = {"command": "grepo.localizeIssue", "arguments": [{"issue": crash, "top": 1}]}
        await client.workspace_execute_command_async(types.ExecuteCommandParams(**search))
        lenses = await client.text_document_code_lens_async(types.CodeLensParams(document))
        hover = await client.text_document_hover_async(
            types.HoverParams(document, types.Position(0, 4))
        )
        await client.shutdown_async(None)
        client.exit(None)
        await client.stop()
        return [lens.command.title for lens in lenses], hover

    assert asyncio.run(session()) == (["GREPO #1 · innermost frame, line 3"], None)
