/** From an issue to the diff that broke it. */

import assert from "node:assert/strict";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before } from "node:test";
import { createRepository, EMPTY_CART, git, SHOP } from "./project";
import { steps } from "./steps";
import { required, VsCode } from "./vscode";
import { eventually, Workbench } from "./workbench";

const GUARDED = SHOP["shop/prices.py"].replace("len(items)", "len(items) or 1");

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "grepo-")));
const shop = join(scratch, "shop");
const vscode = new VsCode(scratch);
let ui: Workbench;
const step = steps(() => ui.page);

before(async () => {
  required("grepo");
  createRepository(shop, { ...SHOP, "shop/prices.py": GUARDED }, SHOP);
  git(shop, "commit", "--amend", "-m", "Drop the guard");
  ui = new Workbench(await vscode.start());
  await ui.open(vscode.urlOf(shop));
});

after(async () => {
  await vscode.stop();
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
});

step("commits are listed on request, and a click opens the diff at the change", async () => {
  await ui.pasteIssue(EMPTY_CART);
  await ui.row("1. average_price").waitFor();
  assert.equal(await ui.row("Suspect commits").count(), 0);

  await ui.command("GREPO: Find the commit that broke it");
  await ui.row("Drop the guard").click();

  await ui.cursorAt(`prices.py in ${git(shop, "rev-parse", "HEAD").slice(0, 7)}:6:1`);
  await ui.page.locator(".monaco-diff-editor .char-delete").first().waitFor({ state: "attached" });
});

step("a regression's are listed unasked", async () => {
  await ui.search({
    Issue: "Regression: average_price() worked before the upgrade, and now fails",
  });
  await eventually(async () => assert.equal(await ui.row("innermost frame").count(), 0));
  await ui.row("Drop the guard").waitFor();
});
