"""Where `:GrepoLocalize` takes the issue from, and its options."""

import pytest

RECEIPT = "cannot deliver a receipt without a mailbox"
SEND = "Reçu.envoyer_à"


def paste(nvim, text):
    nvim.lua("vim.api.nvim_paste(..., true, -1)", text)


def title(nvim):
    return nvim.get("vim.fn.getqflist({ title = 0 }).title")


@pytest.mark.parametrize("keys", ["<CR>", ":w<CR>", ":wq<CR>", "ZZ"])
def test_a_pasted_issue_leads_to_the_line(nvim, crash, keys):
    nvim.type(":GrepoLocalize<CR>")
    paste(nvim, crash)
    nvim.type(keys)

    assert nvim.suspects()[0] == "unit_price"
    assert nvim.get("{ vim.bo.buftype, vim.fn.winnr('$') }") == ["quickfix", 2]
    nvim.type("<CR>")
    assert nvim.cursor() == ("shop/prices.py", 11, "return cost / count")


def test_pasted_text_outlives_an_error_and_is_one_undo_away_after_a_search(nvim, crash):
    text = "table.concat(vim.fn.getline(1, '$'), '\\n')"
    nvim.run("GrepoLocalize --good no-such-tag")
    paste(nvim, crash)
    nvim.type("<CR>")
    assert "no-such-tag" in nvim.message()

    nvim.type("q:GrepoLocalize<CR>")
    assert nvim.get(text) == crash
    nvim.type("<CR>")
    assert nvim.suspects()[0] == "unit_price"

    nvim.type(":GrepoLocalize<CR>")
    assert nvim.get(text) == ""
    nvim.type("u")
    assert nvim.get(text) == crash


def test_the_buffer_shows_the_options_that_it_will_search_with(nvim):
    nvim.run("GrepoLocalize --under 50% --good v1")
    winbar = "vim.api.nvim_eval_statusline(vim.wo.winbar, { use_winbar = true }).str"
    assert nvim.get(winbar).startswith("--good v1 --under 50% ")

    nvim.run("GrepoLocalize")
    assert nvim.get(winbar).startswith("Paste the issue here.")


def test_a_range_of_a_note_in_another_repository(nvim, make_repo, crash):
    notes = make_repo({"bugs.md": f"{RECEIPT}\n{crash}"})
    nvim.run(f"edit {notes.path}/bugs.md", "1GrepoLocalize")
    assert nvim.suspects()[0] == SEND

    nvim.run("wincmd p", "2,$GrepoLocalize A title")
    assert nvim.suspects()[0] == "unit_price"
    assert title(nvim) == "GREPO: A title"


@pytest.mark.parametrize("keys", [":GrepoLocalize<CR>", "<Cmd>GrepoLocalize<CR>"])
def test_part_of_a_line(nvim, keys):
    paste(nvim, f"é unit_price «{RECEIPT}» unit_price")
    nvim.type(f"0f«lvt»{keys}")

    assert nvim.suspects()[0] == SEND
    assert title(nvim) == f"GREPO: {RECEIPT}"


def test_a_terminal_that_broke_the_tracebacks_path(nvim, crash, tmp_path):
    (tmp_path / "log").write_text(crash.replace("/srv/app", "/" + "x" * 61), encoding="utf-8")
    nvim.run(f"terminal cat {tmp_path}/log")
    nvim.until("vim.fn.search('ZeroDivisionError', 'nw') > 0")
    assert nvim.get("vim.fn.search('prices.py', 'nw')") == 0

    nvim.run("%GrepoLocalize")

    assert nvim.suspects()[0] == "unit_price"
    assert "innermost frame" in nvim.rows()[0][2]


def test_a_log_with_stray_bytes(nvim, crash, tmp_path):
    (tmp_path / "log").write_bytes(b"Checkout\n\x00caf\xe9 \x1b[31m\r\n" + crash.encode())
    nvim.run(f"edit ++enc=utf-8 ++bad=keep {tmp_path}/log", "%GrepoLocalize")

    assert nvim.suspects()[0] == "unit_price"


def test_a_register(nvim, crash):
    nvim.lua("vim.fn.setreg('a', ...)", crash)

    assert nvim.search("@a --top 1") == ["unit_price"]


def test_an_issue_link_and_its_note(nvim, github, crash):
    url = github.add("o/r", 1, "100% broken | <b>", crash)

    assert nvim.search(url)[0] == "unit_price"
    texts = [row["text"] for row in nvim.get("vim.fn.getqflist()")]
    assert "note: read o/r#1: 100% broken | <b>" in texts


def test_text_is_not_expanded(nvim):
    text = f'% #1 | "{RECEIPT}" --top'

    assert nvim.search(f"-- {text}")[0] == SEND
    assert title(nvim) == f"GREPO: {text}"


def test_options_and_their_defaults(nvim, shop):
    nvim.lua("require('grepo').setup({ top = 1 })")
    assert nvim.search("it fails --entity format_currency") == ["format_currency"]
    assert nvim.search(f"--query '{RECEIPT}' it fails") == [SEND]
    assert nvim.search("--include-tests --under=tests unit_price") == ["test_unit_price"]
    assert "unit_price" not in nvim.search("--top 9 --exclude prices.py unit_price receipt")

    nvim.run("lcd shop")
    assert nvim.search(f"--under prices.py {RECEIPT} format_currency") == ["format_currency"]
    nvim.run(f"cd {shop.path}")


def test_completion(nvim):
    assert nvim.get("vim.fn.getcompletion('GrepoLocalize --e', 'cmdline')") == [
        "--entity",
        "--exclude",
    ]
    assert nvim.get("vim.fn.getcompletion('GrepoLocalize --under te', 'cmdline')") == ["tests/"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("%GrepoLocalize", "the issue is empty"),
        ("GrepoLocalize @z", "register z is empty"),
        ("GrepoLocalize --tpo 3 bug", "there is no option --tpo"),
        ("GrepoLocalize --top many bug", "--top needs a number"),
        ("GrepoLocalize bug --good", "--good needs a value"),
        ("GrepoLocalize --top 999 bug", "200"),
        ("GrepoLocalize --repo nowhere bug", "nowhere is not a folder"),
        ("GrepoLocalize #123", "remote"),  # The shop has none.
        ("lua require('grepo').setup({ cmd = 'grepo' })", "cmd must be a table"),
        ("lua require('grepo').setup({ tpo = 3 })", "there is no setting tpo"),
    ],
)
def test_bad_input_gets_one_line(nvim, command, cause):
    nvim.run(command)

    assert cause in (message := nvim.message())
    assert "\n" not in message
    assert nvim.rows() == []
