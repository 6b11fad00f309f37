import assert from "node:assert/strict";
import { test } from "node:test";
import { causesOf, othersOf } from "../src/causes";
import { searchAsMarkdown } from "../src/markdown";
import { searchFor, SUSPECT } from "./samples";

const ranked = (...names: string[]) =>
  names.map((name, index) => ({ ...SUSPECT, name, rank: index + 1 }));
const failures = [
  { tests: ["t.py::test_a"], message: "KeyError: *a*", results: ranked("a", "unmarked") },
  { tests: [], message: "", results: ranked("b", "a") },
];
const search = searchFor("", { results: ranked("a", "b", "other"), failures, ran: "t.py" });

test("a cause's suspects have the ranks of their marks, and no result is lost", () => {
  const causes = causesOf(search.reply);
  assert.deepEqual(
    causes.map(({ title, suspects }) => [title, ...suspects.map(({ rank }) => rank)]),
    [
      ["Cause 1: KeyError: *a*", 1, 0],
      ["Cause 2", 2, 1],
    ],
  );
  assert.deepEqual(othersOf(search.reply, causes), search.reply.results.slice(2));
});

test("one cause, or a reply from before there were any, stays a plain list", () => {
  assert.deepEqual(causesOf({ ...search.reply, failures: failures.slice(1) }), []);
  assert.deepEqual(causesOf(searchFor("a").reply), []);
});

test("Markdown names what ran, and each cause", () => {
  const blocks = searchAsMarkdown(search, []).split("\n\n");
  assert.equal(blocks[0], "### Suspects for: t.py");
  assert.deepEqual(blocks[2]?.trim().split("\n"), [
    "- Cause 1: KeyError: \\*a\\*",
    "  - fails: `t.py::test_a`",
    "  - suspects: `a`, `unmarked`",
    "- Cause 2",
    "  - suspects: `b`, `a`",
  ]);
});
