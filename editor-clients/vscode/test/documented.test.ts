import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { contributes } from "../package.json";

test("the manual lists every command and setting", () => {
  const manual = readFileSync("../../docs/vscode.md", "utf8");
  const entries = [
    ...contributes.commands.map(({ title }) => `| ${title} |`),
    ...Object.keys(contributes.configuration.properties).map((name) => `\`${name}\``),
  ];
  assert.deepEqual(
    entries.filter((entry) => !manual.includes(entry)),
    [],
  );
});
