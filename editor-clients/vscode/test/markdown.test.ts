import assert from "node:assert/strict";
import { test } from "node:test";
import { commitAsTooltip, searchAsMarkdown, suspectAsTooltip } from "../src/markdown";
import type { Suspect } from "../src/protocol";
import { searchFor, SUSPECT } from "./samples";

test("results become a list with reasons, tests, notes and the commit", () => {
  const search = searchFor("Empty files fail\n\nDetails", {
    commit: "0123456789abcdef0123456789abcdef01234567",
    results: [SUSPECT, { ...SUSPECT, rank: 10, name: "load", focus_lines: [] }],
    tests: [{ path: "tests/test_all.py", name: "test_load", start_line: 3 }],
    notes: ["history is 40% indexed"],
  });
  const tests = [[{ path: "tests/test_io.py", name: "TestReader.test_empty", start_line: 9 }]];
  assert.deepEqual(searchAsMarkdown(search, tests).split("\n"), [
    "### Suspects for: Empty files fail",
    "",
    "1. `Reader.__init__` in `pkg/io.py:133`",
    "   - traceback: innermost frame, line 133",
    "   - tests: `tests/test_io.py::TestReader::test_empty`",
    "10. `load` in `pkg/io.py:120`",
    "    - traceback: innermost frame, line 133",
    "",
    "Tests like the issue:",
    "",
    "- `tests/test_all.py::test_load`",
    "",
    "Note: history is 40% indexed",
    "",
    "Ranked by GREPO Localizer in a working tree based on 0123456789ab.",
    "",
  ]);
});

test("only a search of a revision says that its lines are that commit's", () => {
  const search = searchFor("Empty files fail", { commit: "0123456789abcdef" });
  const form = { ...search.form, at: "v1", under: "pkg" };
  assert.deepEqual(
    searchAsMarkdown({ ...search, form }, [])
      .split("\n\n")
      .slice(-2),
    ["At revision: v1 · Only under: pkg", "Ranked by GREPO Localizer at 0123456789ab.\n"],
  );
});

test("markup in titles, file names and commit subjects stays text", () => {
  const reasons = [{ kind: "history", text: "![a](b)\n# `c`" }];
  const search = searchFor("<img> *x*", { results: [{ ...SUSPECT, path: "a``b\n.py", reasons }] });
  assert.deepEqual(searchAsMarkdown(search, []).split("\n"), [
    "### Suspects for: \\<img\\> \\*x\\*",
    "",
    "1. `Reader.__init__` in ``` a``b .py:133 ```",
    "   - history: \\!\\[a\\](b) \\# \\`c\\`",
    "",
  ]);
});

test("addresses and mentions become code, so that they neither link nor notify", () => {
  const markdown = searchAsMarkdown(searchFor("@someone saw http://localhost/a_b fail"), []);
  assert.match(markdown, /^### Suspects for: `@someone` saw `http:\/\/localhost\/a_b` fail\n/);
});

test("source cannot close the tooltip's code block", () => {
  const tooltip = suspectAsTooltip({ ...SUSPECT, excerpt: [{ line: 1, text: "```" }] });
  assert.deepEqual(tooltip.split("\n").slice(0, 4), [
    "````python",
    "def __init__(self, path)",
    "    ```",
    "````",
  ]);
});

test("a tooltip names what is likely to change too", () => {
  const tooltip = suspectAsTooltip({ ...SUSPECT, changes_with: ["pkg/io.py::Writer.write"] });
  assert.ok(tooltip.endsWith("\n- likely changes with: `pkg/io.py::Writer.write`"));
});

test("a text file is quoted in its language, and one of secrets not at all", () => {
  const file: Suspect = { ...SUSPECT, kind: "file", name: "", signature: "", language: "sql" };
  const query = { ...file, path: "db/all.sql", excerpt: [{ line: 133, text: "SELECT 1;" }] };
  assert.ok(suspectAsTooltip(query).startsWith("```sql\nSELECT 1;\n```\n"));
  assert.ok(suspectAsTooltip({ ...file, path: ".env", excerpt: [] }).startsWith("`.env`, score"));
  assert.match(
    searchAsMarkdown(searchFor("x", { results: [query] }), []),
    /^1\. `db\/all.sql:133`$/m,
  );
});

test("commits are copied only if they are on show, and stay text", () => {
  const place = { function: "a.py::f", path: "a.py", old_path: null, start_line: 1 };
  const hunk = { ...place, lines: ["+```"] };
  const about = { id: "a1".repeat(20), date: "2026-03-02", score: 0.4, functions: ["a.py::f"] };
  const commit = { ...about, subject: "Ask @maintainer <b>", hunks: [hunk] };
  const copied = (show_commits: boolean) =>
    searchAsMarkdown(searchFor("Fails", { commits: [commit], show_commits }), []);

  assert.ok(copied(true).includes("- `a1a1a1a` 2026-03-02 Ask `@maintainer` \\<b\\>\n"));
  assert.ok(!copied(false).includes("a1a1a1a"));
  assert.ok(commitAsTooltip(commit, hunk).endsWith("````diff\n+```\n````"));
});
