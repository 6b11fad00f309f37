import assert from "node:assert/strict";
import { test } from "node:test";
import { wrapped } from "../src/wrapping";

test("text breaks between words, and a word that fits a line stays whole", () => {
  assert.deepEqual(wrapped("it calls read_header\ntwice", 12), [
    "it calls",
    "read_header",
    "twice",
  ]);
});

test("a longer word breaks at its joints, or else anywhere", () => {
  assert.deepEqual(wrapped("in src/shop/prices.py", 12), ["in src/shop/", "prices.py"]);
  assert.deepEqual(wrapped("BufferedReader", 12), ["Buffered", "Reader"]);
  assert.deepEqual(wrapped("abcdefghijkl", 5), ["abcde", "fghij", "kl"]);
});

test("wide characters take twice the room", () => {
  assert.deepEqual(wrapped("空の文書🐛", 4), ["空の", "文書", "🐛"]);
});
