"""The commits that may have broken it."""

OTHERS = "".join(f"def other{n}():\n    return {n}\n\n\n" for n in range(9))
PRICES = OTHERS + "def unit_price(cost, count):\n    return cost / max(count, 1)\n"


def test_they_are_listed_on_request_and_open_at_the_change(start_neovim, make_repo):
    repo = make_repo({"prices.py": PRICES})
    changed = PRICES.replace("max(count, 1)", "count").replace("return 0", "return 0 + 0")
    broke = repo.commit({"prices.py": changed}, "Drop the guard")

    def commits():
        rows = enumerate(nvim.get("vim.fn.getqflist()"), 1)
        return {row["module"]: (at, row["text"]) for at, row in rows if row["module"]}

    with start_neovim(repo.path) as nvim:
        nvim.run("GrepoCommits")
        assert "no issue was searched last" in nvim.message()
        nvim.search("--top 1 unit_price divides by zero")
        assert commits() == {}

        nvim.run("GrepoCommits")
        assert nvim.suspects() == ["unit_price"]
        listed = commits()
        row, text = listed.pop(broke[:7])
        assert " Drop the guard · changed unit_price" in text
        nvim.run(f"cc {row}")
        nvim.until("vim.fn.line('.') > 1")
        assert nvim.cursor()[2] == "-    return cost / max(count, 1)"
        assert nvim.get("{ vim.bo.filetype, vim.bo.modifiable }") == ["diff", False]

        ((first, _),) = listed.values()
        nvim.run(f"cc {first}")
        nvim.until("vim.fn.line('.') > 1")
        assert nvim.cursor()[2] == "+def unit_price(cost, count):"
        assert nvim.get("vim.fn.getline(2)") == "--- /dev/null"

        nvim.search("--good HEAD~1 unit_price divides by zero")
        assert list(commits()) == [broke[:7]]
        assert nvim.get("vim.v.errmsg") == ""
