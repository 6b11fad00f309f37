import assert from "node:assert/strict";
import { test } from "node:test";
import { foldNotes, notesOf } from "../src/notes";
import { searchFor } from "./samples";

test("a note names an option as the form or the settings do", () => {
  const notes = [
    "`under` has only tests: use `include_tests` (`--include-tests`)",
    "`constructor` is not defined",
    "lib is a submodule: search it with `--repo lib`",
  ];
  assert.deepEqual(notesOf(searchFor("a", { notes }).reply), [
    '"Only under" has only tests: use the setting grepo.includeTests',
    "`constructor` is not defined",
    "lib is a submodule: search it as a workspace folder of its own",
  ]);
});

test("any number of notes takes three rows at most, and none is dropped", () => {
  assert.deepEqual(foldNotes(["a", "b", "c"]), [["a", "b", "c"], []]);
  assert.deepEqual(foldNotes(["a", "b", "c", "d", "e"]), [
    ["a", "b"],
    ["c", "d", "e"],
  ]);
});
