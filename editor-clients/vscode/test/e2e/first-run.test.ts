/** A newcomer: the workspace is not trusted yet, and the only `grepo` is a stranger's. */

import assert from "node:assert/strict";
import { existsSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { after, before } from "node:test";
import { onPath } from "../../src/program/find";
import { writeScript } from "../files";
import { createRepository, EMPTY_CART, SHOP } from "./project";
import { steps } from "./steps";
import { required, VsCode } from "./vscode";
import { BRIEFLY, eventually, Workbench } from "./workbench";

const INSTALL_MILLISECONDS = 10 * 60 * 1000;

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "grepo-")));
const vscode = new VsCode(scratch);
const shop = join(scratch, "shop");
const [planted, stranger] = [join(shop, "planted"), join(scratch, "bin", "grepo")];
let ui: Workbench;
const step = steps(() => ui.page);

before(async () => {
  createRepository(shop, { ...SHOP, ".vscode/settings.json": '{"grepo.path": "./planted"}' });
  for (const script of [planted, stranger]) writeScript(script, 'touch "$0.ran"; echo "Greps."');
  symlinkSync(required("python"), join(dirname(stranger), "python3"));
  const ours = onPath("grepo").map((grepo) => dirname(grepo));
  const others = process.env.PATH?.split(delimiter).filter((entry) => !ours.includes(entry)) ?? [];
  const path = [dirname(stranger), ...others].join(delimiter);
  ui = new Workbench(await vscode.start({ trustCheck: true, path }));
  await ui.open(vscode.urlOf(shop));
});

after(async () => {
  await vscode.stop();
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
});

step("a run is not offered in a workspace that is not trusted", async () => {
  await ui.openFile(join(shop, "tests/test_prices.py"));
  await ui.code("assert").click();
  await ui.page.keyboard.press("F1");
  await ui.page.locator(".quick-input-box input").fill(">GREPO: Localize");
  await ui.choice("GREPO: Localize issue").waitFor();
  for (const title of ["Localize failing test", "Localize by running this file"]) {
    assert.equal(await ui.choice(`GREPO: ${title}`).count(), 0);
  }
  await ui.command("View: Close All Editors");
});

step("nothing runs in a workspace that is not trusted", async () => {
  await ui.pasteIssue(EMPTY_CART);
  await ui.notification("trust the workspace first").waitFor();
  await ui.page.getByText("it waits until you trust the workspace").waitFor();
  assert.ok(!existsSync(`${planted}.ran`) && !existsSync(`${stranger}.ran`));
});

step("once it is trusted its setting counts, and a wrong program is named", async () => {
  await ui.notification("trust").getByRole("button", { name: "Manage Workspace Trust" }).click();
  await ui.page.getByRole("button", { name: "Trust", exact: true }).click();
  await ui.notification("planted is another program").waitFor();
  await ui.status("GREPO: stopped").waitFor();
  await ui.command("View: Close All Editors");
});

step("a stranger's grepo is passed over, and the bundled one installs and answers", async () => {
  await eventually(async () => {
    // Again, if VS Code was not watching the file yet.
    writeFileSync(join(shop, ".vscode", "settings.json"), "{}");
    await ui.status("GREPO: not installed").waitFor(BRIEFLY);
  });
  assert.ok(existsSync(`${stranger}.ran`));

  await ui.form.getByRole("button", { name: "Localize" }).click();
  await ui.notification("needs the grepo program").getByRole("button", { name: "Install" }).click();
  const outcome = ui.row("1. average_price").or(ui.notification("could not be installed"));
  assert.match(await outcome.innerText({ timeout: INSTALL_MILLISECONDS }), /average_price/);
  await ui.row("1. average_price").click();
  await ui.cursorAt("prices.py:7:5");
  assert.notDeepEqual(vscode.processes(/globalStorage.*grepo lsp$/), []);
});
