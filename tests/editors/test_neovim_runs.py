""":GrepoLocalizeTest and :GrepoLocalizeScript, with real runs."""

import sys

import pytest

FILES = {
    "shop/__init__.py": "",
    "shop/prices.py": """
        def unit_price(cost, count):
            return cost / count


        def format_currency(amount):
            return f"{amount:.2f} EUR"
    """,
    "tests/test_prices.py": """
        from shop.prices import format_currency, unit_price


        def test_free_sample():
            assert unit_price(6, 0) == 0


        def test_no_amount():
            assert format_currency(None) == "free"
    """,
    "repro.py": "open('has-run', 'w')\n",
}


@pytest.fixture
def project(make_repo):
    return make_repo(FILES).path


def set_up(nvim, **settings):
    nvim.lua("require('grepo').setup(...)", {"python": sys.executable} | settings)


def test_a_test_and_then_its_file_fill_the_quickfix_list(start_neovim, project):
    with start_neovim(project) as nvim:
        set_up(nvim, trusted=[str(project.parent)], open=False)
        nvim.run("edit tests/test_prices.py", "5", "GrepoLocalizeTest --top 2")

        assert nvim.suspects()[0] == "unit_price"
        assert nvim.rows()[0][:2] == ("shop/prices.py", 2)
        title = nvim.get("vim.fn.getqflist({ title = 0 }).title")
        assert title == "GREPO --top 2: tests/test_prices.py::test_free_sample"

        nvim.run("1", "GrepoLocalizeTest")

        assert set(nvim.suspects()[:2]) == {"unit_price", "format_currency"}
        texts = [row["text"] for row in nvim.get("vim.fn.getqflist()")]
        (cause,) = (text for text in texts if text.startswith("cause") and "ZeroDivision" in text)
        assert "(tests/test_prices.py::test_free_sample): #" in cause
        nvim.run("GrepoOutput")
        assert "2 failed" in nvim.get("vim.fn.getline(vim.fn.line('$') - 1)")


def test_a_script_is_saved_and_run_only_once_its_project_is_trusted(start_neovim, project):
    with start_neovim(project) as nvim:
        if not nvim.get("vim.fn.has('nvim-0.12') == 1"):
            pytest.skip("only Neovim 0.12 can trust a folder")
        set_up(nvim, trusted=["."])
        nvim.run("edit repro.py")
        nvim.type("Gofrom shop.prices import unit_price; unit_price(6, 0)<Esc>")

        for answer in ("echo", f"trust ++deny {project}"):  # With no screen, a question gets a no.
            nvim.run(answer, "GrepoLocalizeScript")
            assert f"{project} is not trusted" in nvim.message()
        assert nvim.get("vim.bo.modified")
        assert not (project / "has-run").exists()

        nvim.lua("vim.secure.trust({ action = 'allow', path = ... })", str(project))
        nvim.run("GrepoLocalizeScript")

        assert "unit_price" in nvim.suspects()[:2]
        assert (project / "has-run").exists()


def test_only_a_python_file_is_run(nvim):
    nvim.run("GrepoLocalizeTest")
    assert nvim.message() == "GREPO: this buffer is no Python file: open the test or the script"
    nvim.run("GrepoLocalizeScript --at HEAD")
    assert "leave out --at and --repo" in nvim.message()
