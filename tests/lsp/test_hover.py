"""What a hover says, and where it says nothing."""

from markdown_it import MarkdownIt

PRICES = "shop/prices.py"


def restore(editor, text, **fields):
    """Marks `unit_price` with this one reason."""
    reply = editor.localize(top=1) | fields
    reply["results"][0] |= {"score": 0.5, "reasons": [{"kind": "message", "text": text}]}
    editor.command("restoreSuspects", reply)
    return editor.command("describeSuspect", editor.suspect())


def test_it_has_reasons_tests_and_commits(editor, shop):
    commit, date = shop.git("log", "--format=%H %as").split()
    command = "pytest tests/test_cart.py::test_total"
    related = [
        {"path": "tests/test_cart.py", "name": "test_total", "start_line": 9, "command": command}
    ]

    described = restore(editor, "holds unit_price", tests=related)

    assert described == {
        "tests": [{"path": "tests/test_prices.py", "name": "test_unit_price", "start_line": 4}],
        "commits": [{"id": commit, "date": date, "subject": "Change"}],
    }
    lines = [
        "**GREPO suspect #1** of 1: `unit_price` (score 0.50)",
        "- *message*: holds unit_price",
        "",
        "**Recent commits**",
        f"- `{commit[:8]}` {date} Change",
        "",
        "**Tests**",
        f"- [`test_unit_price`]({editor.uri('tests/test_prices.py')}#L4)",
        "",
        "**Tests like the issue**",
        f"- `{command}`",
    ]
    assert editor.hover(PRICES, 0) == {"contents": {"kind": "markdown", "value": "\n".join(lines)}}


def test_only_the_def_and_the_focus_lines_have_one(editor):
    editor.localize(top=1)

    assert [row for row in range(9) if editor.hover(PRICES, row)] == [0, 2]
    assert editor.hover("shop/cart.py", 4) is None


def test_the_start_line_of_a_decorated_function_has_one(editor, prices):
    editor.open(PRICES, "\n@cache\n" + prices)

    (result,) = editor.localize("unit_price is wrong", top=1)["results"]

    assert result["start_line"] == 2
    assert [row for row in range(3) if editor.hover(PRICES, row)] == [1, 2]


def test_foreign_text_stays_text(editor, shop, prices):
    text = r"[a](command:b) ![c](d) <b>e</b> **f** __g__ `h` ~~i~~ &amp; \* $(zap) `https://j.test`"
    shop.commit({PRICES: prices.replace("float", "int")}, text)
    restore(editor, text + "\n# k")

    hover = editor.hover(PRICES, 0)["contents"]["value"]

    tokens = MarkdownIt().enable("strikethrough").parse(hover)
    reason, commit = (one.children for one in tokens if "zap" in one.content)
    assert [one.type for one in reason] == [
        "em_open",
        "text",
        "em_close",
        "text",
        "code_inline",
        "text",
    ]
    assert "".join(one.content for one in reason) == rf"message: {text}\n# k"
    assert [one.type for one in commit] == ["code_inline", "text", "code_inline"]
    assert "".join(one.content for one in commit).endswith(f" {text}")
    assert "$(" not in hover.replace(r"\$(", "")


def test_a_message_or_a_lens_gets_no_link_or_icon(editor):
    restore(editor, "[a](command:b) $(zap)\n")

    editor.command("explainSuspect", editor.suspect())

    inert = r"[a] (command:b) $ (zap)\n"
    assert editor.sent("window/showMessage")[0]["message"] == f"GREPO #1, unit_price: {inert}"
    assert editor.lenses(PRICES)[0]["command"]["title"] == f"GREPO #1 · {inert}"


def test_it_does_not_wait_for_a_busy_engine(editor):
    earlier = editor.localize(top=1)
    with editor.held_search():
        editor.command("restoreSuspects", earlier)

        early = editor.hover(PRICES, 0)["contents"]["value"]

    assert "innermost frame" in early
    assert early.endswith("\n\n*Still reading its tests and commits.*")
    editor.command("describeSuspect", editor.suspect())
    assert "test_unit_price" in editor.hover(PRICES, 0)["contents"]["value"]


def test_a_renamed_function_keeps_its_hover(editor):
    editor.open(PRICES)
    editor.localize(top=1)

    editor.edit(PRICES, (0, 4, 0, 14, "each"))

    assert "of 1: `each`" in editor.hover(PRICES, 2)["contents"]["value"]


def test_it_names_what_is_likely_to_change_too(editor):
    reply = editor.localize(top=1)
    reply["results"][0]["changes_with"] = [f"{PRICES}::format_currency", "shop/cart.py::Cart.total"]
    editor.command("restoreSuspects", reply)

    expected = "- *likely changes with*: `format_currency`, `shop/cart.py::Cart.total`"
    assert expected in editor.hover(PRICES, 0)["contents"]["value"].split("\n")


def test_a_module_is_marked_at_its_variable(editor):
    editor.open(PRICES, '"""Rates."""\n\nimport os\n\nVAT_PERCENT = 20\n')

    results = editor.localize(f"`VAT_PERCENT` in {PRICES} should be 21")["results"]

    assert (PRICES, "module") in [(one["path"], one["kind"]) for one in results]
    assert editor.lens_rows(PRICES) == [4]
    assert [row for row in range(5) if editor.hover(PRICES, row)] == [4]
    assert f"`{PRICES}`" in editor.hover(PRICES, 4)["contents"]["value"]


def test_a_merge_gives_way_to_its_commits_that_changed_the_function(editor, shop, prices):
    shop.git("checkout", "-q", "-b", "side")
    rounded = shop.commit({PRICES: prices.replace("float", "round")}, "Round the cost")
    shop.commit({PRICES: prices.replace("float", "round").replace("EUR", "USD")}, "Use dollars")
    shop.git("checkout", "-q", "main")
    first = shop.git("rev-parse", "HEAD").strip()
    shop.git("merge", "-q", "--no-ff", "side")
    shop.git("branch", "-q", "-d", "side")
    shop.git("mv", PRICES, "shop/costs.py")
    moved = shop.commit(message="Rename")
    editor.localize(top=1)

    commits = editor.command("describeSuspect", editor.suspect("shop/costs.py"))["commits"]

    assert [(one["id"], one["subject"]) for one in commits] == [
        (moved, "Rename"),
        (rounded, "Round the cost"),
        (first, "Change"),
    ]
