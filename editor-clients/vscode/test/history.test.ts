import assert from "node:assert/strict";
import { test } from "node:test";
import { History, revisionOf } from "../src/history";
import { searchFor } from "./samples";

/** Stores JSON, as VS Code does. */
function historyOver(stored?: unknown): History {
  let json = JSON.stringify({ stored });
  return new History({
    get: () => (JSON.parse(json) as { stored?: never }).stored,
    update: (_, stored: unknown) => {
      json = JSON.stringify({ stored });
      return Promise.resolve();
    },
  });
}

const issuesIn = (history: History) => history.list().map(({ form }) => form.issue);

test("a repeated search moves to the front, unless it is in another folder", async () => {
  const history = historyOver();
  for (const issue of ["a", "b", "a"]) await history.add(searchFor(issue));
  assert.deepEqual(issuesIn(history), ["a", "b"]);
  await history.add(searchFor("b", { root: "file:///other" }));
  assert.deepEqual(issuesIn(history), ["b", "a", "b"]);
  await history.forget();
  assert.deepEqual(issuesIn(history), []);
});

test("only the newest thirty are kept", async () => {
  const history = historyOver();
  const issues = Array.from({ length: 35 }, (_, number) => String(number));
  for (const issue of issues) await history.add(searchFor(issue));
  assert.deepEqual(issuesIn(history), issues.slice(5).reverse());
});

test("a huge issue is kept whole, and does not push the small ones out", async () => {
  const history = historyOver();
  const sizes = () => issuesIn(history).map((issue) => issue.length);
  for (const size of [1, 1_000_000]) await history.add(searchFor("x".repeat(size)));
  assert.deepEqual(sizes(), [1_000_000, 1]);
  await history.add(searchFor("xx"));
  assert.deepEqual(sizes(), [2, 1]);
});

test("a newer format is neither read nor overwritten", async () => {
  const history = new History({
    get: () => ({ version: 2, searches: [{ text: "a" }] }) as never,
    update: () => assert.fail("it was overwritten"),
  });
  await history.add(searchFor("b"));
  assert.deepEqual(history.list(), []);
});

test("searches of version 1 open whole, with their revision", () => {
  const form = { issue: "a", repo: "", under: "b", good: "", at: "v1", entities: "", queries: "c" };
  const search = { form, reply: searchFor("a", { commit: "0123" }).reply, time: 1 };
  const searches = historyOver({ version: 1, searches: [search] }).list();
  assert.deepEqual(searches, [{ ...search, form: { ...form, language: "" } }]);
  assert.deepEqual(searches.map(revisionOf), ["0123"]);
});

test("runs differ by what ran, and their errors are stored without values", async () => {
  const history = historyOver();
  const failures = [{ tests: [], message: "KeyError: hunter2", results: [] }];
  for (const ran of ["a.py", "b.py", "a.py"]) await history.add(searchFor("", { ran, failures }));
  assert.deepEqual(
    history.list().map(({ reply }) => [reply.ran, reply.failures?.[0]?.message]),
    [
      ["a.py", "KeyError"],
      ["b.py", "KeyError"],
    ],
  );
});
