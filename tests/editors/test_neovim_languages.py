"""A repository of several languages, and which buffers start the server or reach it."""

import pytest

FILES = {
    "stock/shelf.go": """
        package stock

        func Take(items []string) string {
            panic("the shelf holds nothing to take")
        }
    """,
    "web/basket.ts": "export function emptyBasket() {}\n",
    "templates/checkout.html": "<form>\n  <p>Your vouchers expire at midnight tonight</p>\n",
    "templates/receipt.unheard-of": "Thank you\n",
    "README.md": "# Store\n",
}
ATTACHED = "#vim.lsp.get_clients({ bufnr = 0 }) == 1"


@pytest.fixture(scope="module")
def store(make_repo):
    return make_repo(FILES)


@pytest.fixture
def nvim(nvim, store, shop):
    nvim.run(f"cd {store.path}")
    yield nvim
    nvim.run(f"cd {shop.path}")


def test_only_a_projects_code_starts_it_and_only_its_small_files_reach_it(
    start_neovim, make_repo, tmp_path
):
    repo = make_repo(FILES)
    repo.write({"huge.sql": "SELECT 1;\n" * 500_000})
    (tmp_path / "stray.go").write_text("package stray\n")
    others = ["README.md", "huge.sql", ".git/COMMIT_EDITMSG", tmp_path / "stray.go"]
    with start_neovim(repo.path) as nvim:
        nvim.run(*(f"edit {path}" for path in others), "enew", "set filetype=go")
        nvim.lua("vim.schedule(function() settled = true end)")
        nvim.until("settled")
        assert nvim.get("#vim.lsp.get_clients({ _uninitialized = true })") == 0

        nvim.run("edit web/basket.ts")
        nvim.until(ATTACHED)
        nvim.run("edit templates/receipt.unheard-of")
        nvim.until(ATTACHED)

        buffers = "vim.tbl_keys(vim.lsp.get_clients()[1].attached_buffers)"
        assert sorted(nvim.get(f"vim.tbl_map(vim.fn.bufname, {buffers})")) == [
            "README.md",
            "templates/receipt.unheard-of",
            "web/basket.ts",
        ]


def test_unsaved_code_is_ranked_within_its_language(nvim):
    nvim.run("edit web/basket.ts")
    nvim.type("Oexport function takeFromShelf() {}<Esc>")

    assert set(nvim.search("takeFromShelf and Take fail")[:2]) == {"takeFromShelf", "Take"}
    in_go = nvim.search("--language go takeFromShelf and Take fail")
    assert [name for name in in_go if name != "module"] == ["Take"]


def test_a_text_file_opens_at_its_line_with_a_hint_and_a_hover(nvim):
    assert nvim.search('--under templates It says "Your vouchers expire at midnight"') == ["file"]
    nvim.type("<CR>")

    assert nvim.cursor()[:2] == ("templates/checkout.html", 2)
    assert nvim.until("vim.diagnostic.get(0)[1]")["lnum"] == 1
    nvim.until(ATTACHED)
    nvim.type("K")
    window = nvim.until("vim.b.lsp_floating_preview")
    assert "suspect #1" in nvim.get(f"vim.fn.getbufline(vim.fn.winbufnr({window}), 1)[1]")


def test_away_from_a_suspect_the_key_still_looks_up_the_keyword(nvim):
    nvim.search("emptyBasket fails")
    nvim.run("cclose", "command! -nargs=1 LookUp let g:looked_up = <q-args>")
    nvim.run("set keywordprg=:LookUp", "edit README.md")
    nvim.until(ATTACHED)
    assert nvim.get("vim.fn.maparg('K', 'n')")

    nvim.type("wK")

    assert nvim.until("vim.g.looked_up") == "Store"
    nvim.run("set keywordprg&")


def test_a_revisions_file_has_its_own_type(nvim):
    nvim.search("--at HEAD --top 1 panic: the shelf holds nothing to take")
    nvim.type("<CR>")

    assert nvim.get("{ vim.bo.filetype, vim.fn.line('.') }") == ["go", 4]
