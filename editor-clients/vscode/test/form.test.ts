import assert from "node:assert/strict";
import { test } from "node:test";
import { EMPTY_FORM, requestOf, titleOf } from "../src/form";

test("the form's lists are split at commas, and its issue is left as it is", () => {
  const form = { ...EMPTY_FORM, issue: " a,\n  b\n", under: "src/my app, lib,", good: " v1 " };
  const more = { language: "go, sql", entities: "Reader.read", queries: "x y,z", at: " " };
  assert.deepEqual(requestOf({ ...form, ...more }), {
    issue: " a,\n  b\n",
    under: ["src/my app", "lib"],
    language: ["go", "sql"],
    entities: ["Reader.read"],
    queries: ["x y", "z"],
    good: "v1",
    at: undefined,
  });
});

test("a title is the first line, or a bare traceback's error", () => {
  assert.equal(titleOf("\r\n## It fails\r\nbadly"), "It fails");
  assert.equal(titleOf("#123"), "#123");
  const traceback = 'Traceback (most recent call last):\n  File "a.py"\nKeyError: 1\n$ ';
  assert.equal(titleOf(traceback), "KeyError: 1");
});

test("a long title is cut between characters", () => {
  assert.equal(titleOf("🐛".repeat(80)), "🐛".repeat(80));
  assert.equal(titleOf("🐛".repeat(81)), `${"🐛".repeat(79)}…`);
});
