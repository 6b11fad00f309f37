import assert from "node:assert/strict";
import { homedir } from "node:os";
import { delimiter, join, relative } from "node:path";
import { test } from "node:test";
import { contributes } from "../package.json";
import { expand, faultOf, modelArguments, onPath } from "../src/program/find";
import { scratchFolder, writeScript } from "./files";

test("PATH is searched in order, without its relative entries", (context) => {
  const folder = scratchFolder(context);
  const [a, b] = ["a", "b", "c"].map((name) => writeScript(join(folder, name, "grepo"), ""));
  const path = [relative(".", join(folder, "c")), join(folder, "b"), folder, join(folder, "a")];
  assert.deepEqual(onPath("grepo", path.join(delimiter)), [b, a]);
});

test("a setting may be a name, or start at home or at the workspace", () => {
  assert.equal(expand("grepo", "/w"), onPath("grepo")[0]);
  assert.equal(expand("~/bin/grepo", "/w"), join(homedir(), "bin/grepo"));
  assert.equal(expand("${workspaceFolder}/.venv/bin/grepo", "/$&"), "/$&/.venv/bin/grepo");
  assert.equal(expand(".venv/bin/grepo", "/w"), "/w/.venv/bin/grepo");
});

test("only the user chooses a model, and its path never starts at the workspace", () => {
  assert.equal(contributes.configuration.properties["grepo.model"].scope, "machine");
  assert.equal(contributes.configuration.properties["grepo.thorough"].scope, "machine");
  assert.deepEqual(modelArguments(" "), []);
  assert.deepEqual(modelArguments("/m/a.onnx "), ["--model", "/m/a.onnx"]);
  for (const setting of ["a.onnx", "~/a.onnx", "${userHome}/a.onnx"]) {
    assert.deepEqual(modelArguments(setting), ["--model", join(homedir(), "a.onnx")]);
  }
});

test("the real grepo is accepted, and any other file is told apart", async (context) => {
  const file = join(scratchFolder(context), "grepo");
  const faultOfScript = (body: string) => faultOf(writeScript(file, body));
  assert.equal(await faultOf(expand("grepo", "/")), undefined);
  assert.equal(await faultOf(file), "does not exist");
  assert.equal(await faultOfScript("echo Greps."), "is another program, such as the grepo on PyPI");
  assert.equal(
    await faultOfScript("echo '  localize  Rank'"),
    "is too old to have a language server",
  );
  assert.equal(await faultOfScript("echo No click >&2; exit 1"), "does not run (No click)");
});
