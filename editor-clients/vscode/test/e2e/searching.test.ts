/** One window, used as a person would use it. Each test goes on from the one before. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { after, before } from "node:test";
import {
  createRepository,
  EMPTY_CART,
  FAILING,
  FRONT_END,
  git,
  MAILER,
  OLD_MAILER,
  SHOP,
} from "./project";
import { steps } from "./steps";
import { required, VsCode } from "./vscode";
import { BRIEFLY, eventually, Workbench } from "./workbench";

const TIMEOUT = "send_digest fails\nTimeoutError: the relay did not answer";

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "grepo-")));
const shop = join(scratch, "my shop");
const vscode = new VsCode(scratch);
const servers = () => vscode.processes(/grepo lsp$/);
let ui: Workbench;
const step = steps(() => ui.page);

// Issue 1 is answered, and any other hangs.
const github = createServer((request, response) => {
  if (request.url !== "/api/v3/repos/o/r/issues/1") return;
  response.setHeader("Content-Type", "application/json");
  response.end(
    JSON.stringify({
      title: `Letters are refused${" again".repeat(500)}`,
      body: SHOP["report.txt"],
    }),
  );
});

async function localizeLink(number: number): Promise<void> {
  const { port } = github.address() as AddressInfo;
  await ui.command("GREPO: Localize from GitHub link");
  const input = ui.page.getByPlaceholder("owner/repo#123");
  await input.fill(`http://127.0.0.1:${port}/o/r/issues/${number}`);
  await input.press("Enter");
}

before(async () => {
  required("grepo");
  await once(github.listen(0, "127.0.0.1"), "listening");
  const folders = [
    { path: createRepository(shop, SHOP) },
    { path: createRepository(join(scratch, "mailer"), OLD_MAILER, MAILER) },
  ];
  const workspace = join(scratch, "both.code-workspace");
  writeFileSync(workspace, JSON.stringify({ folders }));
  ui = new Workbench(await vscode.start());
  await ui.open(vscode.urlOf(workspace));
});

after(async () => {
  await vscode.stop();
  github.closeAllConnections();
  github.close();
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
});

step("VS Code's agent is offered the MCP server, and no language server starts", async () => {
  await eventually(async () => {
    await ui.command("MCP: List Servers"); // It asks only the extensions that are known by then.
    await ui.choice("GREPO").waitFor(BRIEFLY);
  });
  assert.deepEqual(servers(), []);
  assert.equal(await ui.status("GREPO").count(), 0);

  await ui.choice("GREPO").click();
  await ui.choice("Start Server").click();
  await ui.page.getByText("Discovered 3 tools").waitFor();
  await ui.command("View: Toggle Panel Visibility");
});

step("a pasted issue lists suspects, and a click lands on the line at fault", async () => {
  await ui.pasteIssue(EMPTY_CART);
  await ui.row("1. average_price").click();
  await ui.cursorAt("prices.py:7:5");
  await ui.row("innermost frame").waitFor();
  await ui.status("GREPO: ready").waitFor();
});

step("keys step to the next and the previous suspect", async () => {
  await ui.page.keyboard.press("Control+F8");
  await ui.cursorAt("cart.py:10:9");
  await ui.row("2. Cart.summary").and(ui.page.locator(".selected")).waitFor();
  await ui.page.keyboard.press("Control+Shift+F8");
  await ui.cursorAt("prices.py:7:5");
});

step("a test like the issue opens, and gives its command", async () => {
  await ui.row(/Related tests\s*1/).waitFor();
  const test = ui.row(/^test_average_of_nothing/);
  await test.click();
  await ui.cursorAt("test_prices.py:4:1");
  await test.hover();
  await test.getByLabel("Copy the command that runs it").click();
  const command = "pytest tests/test_prices.py::test_average_of_nothing";
  await eventually(async () => assert.equal(await ui.clipboard(), command));
});

step("a click follows edits that are not saved", async () => {
  await ui.row("1. average_price").click();
  await ui.cursorAt("prices.py:7:5");
  for (const key of ["Control+Home", "Enter", "Enter"]) await ui.page.keyboard.press(key);
  await ui.cursorAt("prices.py:3:1");
  await ui.row("1. average_price").click();
  await ui.cursorAt("prices.py:9:5");
});

step("a code lens reveals its suspect in the view", async () => {
  await ui.command("View: Toggle Primary Side Bar Visibility");
  await ui.row("1. average_price").waitFor({ state: "hidden" });
  await eventually(async () => {
    await ui.lens("#1").click(); // VS Code drops a click on a lens that it is just replacing.
    await ui.row("1. average_price").and(ui.page.locator(".selected")).waitFor(BRIEFLY);
  });
});

step("results copy as Markdown", async () => {
  await ui.command("GREPO: Copy results as Markdown");
  await eventually(async () => assert.match(await ui.clipboard(), /^### Suspects/));
  const markdown = await ui.clipboard();
  assert.ok(markdown.includes("\\<b\\>fails\\</b\\> with \\*no\\* items"), markdown);
  assert.ok(markdown.includes("1. `average_price` in `shop/prices.py:7`"), markdown);
  assert.ok(markdown.includes("`tests/test_prices.py::test_average_of_nothing`"), markdown);
});

step("a crashed server is replaced, and its marks come back", async () => {
  const [crashed = assert.fail("no server is running")] = servers();
  process.kill(crashed, "SIGKILL");
  await eventually(() => assert.equal(servers().filter((id) => id !== crashed).length, 1));

  await ui.row("2. Cart.summary").locator(".monaco-tl-twistie").click();
  await ui.row("shop/cart.py").waitFor({ state: "hidden" });
  await ui.row("2. Cart.summary").click();
  await ui.cursorAt("cart.py:10:9");
  await ui.row("shop/cart.py").waitFor();
  await ui.lens("#2").waitFor();
  await ui.row("1. average_price").click();
  await ui.cursorAt("prices.py:9:5");
});

step("selected terminal text is localized, and the clipboard is left as it was", async () => {
  await ui.copy("kept");
  await ui.command("Terminal: Create New Terminal (In Active Workspace)");
  const screen = ui.page.locator(".xterm-rows");
  await screen.getByText(/[$#]/).first().waitFor();
  await ui.page
    .locator(".xterm-helper-textarea")
    .pressSequentially("echo parcel is too heavy for the courier\n");
  await screen.getByText(/^parcel is too heavy/).waitFor();
  await ui.command("Terminal: Select All");
  await ui.page.locator(".xterm-screen").click({ button: "right" });
  await ui.menu("Localize terminal selection");
  await ui.row("1. weigh_parcel").waitFor();
  assert.equal(await ui.clipboard(), "kept");

  await ui.copy(""); // As with an image, which could not be put back.
  await ui.command("GREPO: Localize terminal selection");
  await ui.answer("Cancel");
  assert.equal(await ui.clipboard(), "");
  await ui.command("Terminal: Kill All Terminals");
  await screen.waitFor({ state: "hidden" });
});

step("the editor's selection is localized from the context menu", async () => {
  await ui.openFile(join(shop, "report.txt"));
  const line = ui.page.locator(".view-line").getByText("Canada");
  await line.click();
  await ui.page.keyboard.press("Control+a");
  await ui.status("selected").waitFor();
  await line.click({ button: "right" });
  await ui.menu("Localize selection");
  await ui.row("1. check_postcode").waitFor();
  await eventually(async () => {
    assert.equal(await ui.form.locator("#issue").inputValue(), SHOP["report.txt"]);
  });
});

step("the code action's results appear in the view", async () => {
  await ui.row("weigh_parcel").click();
  await eventually(async () => assert.match(await ui.cursor(), /^shipping.py/));
  for (const key of ["Control+End", "Shift+ArrowUp"]) await ui.page.keyboard.press(key);
  await ui.status("selected").waitFor();
  const action = ui.page.locator(".action-widget").getByText("GREPO: Localize the selected text");
  await eventually(async () => {
    if (!(await action.isVisible())) await ui.page.keyboard.press("Control+.");
    await action.waitFor(BRIEFLY);
  });
  await action.hover({ force: true }); // The list is shielded until the mouse moves.
  await action.click();
  await ui.row("1. weigh_parcel").waitFor();
});

step("the clipboard is localized", async () => {
  await ui.copy(EMPTY_CART);
  await ui.command("GREPO: Localize clipboard text");
  await ui.row("1. average_price").waitFor();
});

step("a slow search can be cancelled, and the results that stay say so", async () => {
  // Again, if the server gave up on the silent host before the click came.
  await eventually(async () => {
    await localizeLink(2);
    await ui.notification("Localizing").getByRole("button", { name: "Cancel" }).click(BRIEFLY);
  });
  await ui.notification("Localizing").waitFor({ state: "hidden" });
  await ui.row("1. average_price").waitFor();
  await ui.message("The last search was cancelled").waitFor();
  github.closeAllConnections();
});

step("a link is read, and its long note hides no suspect", async () => {
  await localizeLink(1);
  await ui.row("1. check_postcode").waitFor();
  const top = (await ui.row("1. check_postcode").boundingBox())?.y ?? Infinity;
  assert.ok(top < 450, `the first suspect is ${top} pixels down`);
  await ui.row("o/r#1: Letters are refused").click();
  await ui.page.getByRole("dialog").getByText("o/r#1: Letters are refused").waitFor();
  await ui.answer("OK");
});

step("a mistake gets one line, and the results that stay say so", async () => {
  await ui.form.getByLabel("Folder to search").selectOption({ label: "mailer" });
  await ui.form.getByRole("button", { name: "Options" }).click();
  await ui.search({ Issue: TIMEOUT, "At revision": "nowhere" });
  await ui.notification(/GREPO: .*nowhere/).waitFor();
  await ui.command("Notifications: Clear All Notifications");
  await ui.message("The last search failed").waitFor();
});

step("the text of a search that failed is not replaced", async () => {
  await ui.copy(EMPTY_CART);
  await ui.command("GREPO: Localize clipboard text");
  await ui.row("1. average_price").waitFor();
  assert.equal(await ui.form.locator("#issue").inputValue(), TIMEOUT);
  assert.equal(await ui.message("The last search failed").count(), 0);
});

step("a revision's suspects, companions and tests open in its files, read-only", async () => {
  const commit = git(join(scratch, "mailer"), "rev-parse", "HEAD~1").slice(0, 7);
  await ui.search({ Issue: TIMEOUT, "At revision": "HEAD~1" });
  await ui.row("1. send_digest").click();
  await ui.cursorAt(`sending (${commit}).py:4:13`);
  await ui.page.keyboard.type("x");
  await ui.page.locator(".monaco-editor-overlaymessage", { hasText: "read-only" }).waitFor();
  await ui.row("At revision: HEAD~1").waitFor();

  await ui.row("likely changes with").click();
  await ui.cursorAt(`sending (${commit}).py:7:1`);
  await ui.row(/Related tests\s*1/).click();
  await ui.row(/^test_nobody/).click();
  await ui.cursorAt(`test_sending (${commit}).py:4:1`);
});

step("a new search starts at the top of the list", async () => {
  await ui.page.setViewportSize({ width: 1280, height: 450 });
  await ui.row("1. send_digest").hover();
  await eventually(async () => {
    await ui.page.mouse.wheel(0, 1000);
    assert.equal(await ui.row("old/sending.py").count(), 0);
  });
  await ui.form.getByLabel("Phrases").fill("relay");
  await ui.form.getByLabel("Phrases").press("Enter");
  await ui.row("old/sending.py").waitFor();
  await ui.row("Phrases: relay").waitFor();
  await ui.page.setViewportSize({ width: 1280, height: 900 });
});

step("a folder of tests is blamed on the setting, not on the issue", async () => {
  await ui.search({ "Only under": "tests" });
  assert.doesNotMatch(await ui.message("grepo.includeTests").innerText(), /traceback|matches/);
});

step("the next issue drops the last one's options, but not one typed for it", async () => {
  await ui.form.getByLabel("Names").fill("send_newsletter");
  await ui.search({ Issue: "The newsletter times out: the relay did not answer" });
  await ui.row("1. send_newsletter").click();
  await ui.cursorAt("mailer.py:2:5");
  assert.equal(await ui.rows.first().innerText(), "Names: send_newsletter");
});

step("clearing removes the rows and the lenses", async () => {
  await ui.lens("#1").waitFor();
  await ui.command("GREPO: Clear results");
  await ui.rows.first().waitFor({ state: "hidden" });
  await ui.lens("#1").waitFor({ state: "hidden" });
});

step("an earlier search reopens, with its text and its marks", async () => {
  await ui.command("GREPO: Reopen an earlier search");
  await ui.choice("my shop: average_price() <b>fails</b> with *no* items").click();
  await ui.row("1. average_price").click();
  await ui.cursorAt("prices.py:9:5");
  await ui.lens("#1").waitFor();
  await eventually(async () => {
    assert.equal(await ui.form.locator("#issue").inputValue(), EMPTY_CART);
  });
});

step(
  "earlier searches differ by their options, and copy with the lines of their commit",
  async () => {
    const mailer = join(scratch, "mailer");
    git(mailer, "checkout", "HEAD~1", "old");
    writeFileSync(join(mailer, "old/sending.py"), `# Moved down.\n${OLD_MAILER["old/sending.py"]}`);
    await ui.command("GREPO: Reopen an earlier search");
    await ui.page
      .locator(".quick-input-list")
      .getByText("At revision: HEAD~1 — send_digest")
      .click();
    await ui.row("1. send_digest").waitFor();
    await ui.command("GREPO: Copy results as Markdown");
    await eventually(async () => assert.match(await ui.clipboard(), /^### Suspects/));
    const markdown = await ui.clipboard();
    assert.ok(markdown.includes("1. `send_digest` in `old/sending.py:4`"), markdown);
    assert.ok(
      markdown.endsWith(` at ${git(mailer, "rev-parse", "HEAD~1").slice(0, 12)}.\n`),
      markdown,
    );
  },
);

step("a run of the test at the cursor ranks what it executed, and has its output", async () => {
  for (const [path, text] of Object.entries(FAILING)) {
    writeFileSync(join(shop, path), text);
  }
  await ui.openFile(join(shop, "tests/test_orders.py"));
  await ui.code("K1A0B1").click({ button: "right" });
  await ui.menu("Localize failing test");
  await ui.row("Ran test_canada").click();
  await ui.page.locator(".panel .view-line", { hasText: /1\sfailed/ }).waitFor();
  await ui.command("View: Toggle Panel Visibility");
  await ui.row("1. check_postcode").waitFor();
  await ui.rows.locator(".codicon-play").first().waitFor();
});

step("a run of a whole test file lists each cause with its suspects", async () => {
  await ui.code("shipping").click();
  await ui.command("GREPO: Localize failing test");
  await ui.row(/Cause \d: ZeroDivisionError/).waitFor();
  await ui.row(/Cause \d: ValueError/).waitFor();
  await ui.row(/^\d\. check_postcode/).click();
  await eventually(async () => assert.match(await ui.cursor(), /^shipping.py:[23]:/));
});

step("a run of a script saves it first, and reopening runs nothing", async () => {
  await ui.openFile(join(shop, "repro.py"));
  await ui.copy("weigh_parcel(None)\n");
  await ui.code("runs.txt").click();
  for (const key of ["Control+End", "Control+v"]) await ui.page.keyboard.press(key);
  await ui.code("None").waitFor();
  await ui.command("GREPO: Localize by running this file");
  await ui.row("Ran repro.py").waitFor();
  await ui.row("1. weigh_parcel").waitFor();

  for (const ran of ["tests/test_orders.py", "repro.py"]) {
    await ui.command("GREPO: Reopen an earlier search");
    await ui.choice(`my shop: ${ran}`).click();
    await ui.row(`Ran ${basename(ran)}`).waitFor();
  }
  assert.equal(readFileSync(join(shop, "runs.txt"), "utf8"), "ran");
});

step("another language's suspect has its folder, whole reasons and a lens", async () => {
  for (const [path, text] of Object.entries(FRONT_END)) {
    mkdirSync(dirname(join(shop, path)), { recursive: true });
    writeFileSync(join(shop, path), text);
  }
  await ui.form.getByLabel("Folder to search").selectOption({ label: "my shop" });
  await ui.search({ Issue: "RangeError: a voucher cannot exceed the basket", Names: "" });
  await ui.row(/1\. applyVoucher\s*totals.ts · web\/basket/).click();
  await ui.cursorAt("totals.ts:2:3");
  await ui.lens("#1").waitFor();

  const details = ui.rows.and(ui.page.locator('[aria-level="2"]'));
  assert.match((await details.allInnerTexts()).join(" "), /"a voucher cannot exceed the basket"/);
  assert.deepEqual(await ui.cutOff(details), []);
});

step("a text file is found by its language, with its unsaved text", async () => {
  await ui.openFile(join(shop, "web/pages/checkout.html"));
  await ui.code("Sundays").click();
  await ui.page.keyboard.press("End");
  await ui.page.keyboard.type("\nParcels leave our depot before noon");
  await ui.search({ Issue: 'It says "Parcels leave our depot before noon"', Languages: "html" });
  await ui.row(/1\. checkout.html\s*web\/pages/).click();
  await ui.cursorAt("checkout.html:3:3");
  await ui.lens("#1").waitFor();
  assert.equal(await ui.row(/^2\. |Related tests/).count(), 0);
});

step("forgetting asks first", async () => {
  for (const [answer, left] of [
    ["Cancel", "Reopen a search"],
    ["Forget", "no searches yet"],
  ] as const) {
    await ui.command("GREPO: Forget earlier searches");
    await ui.answer(answer);
    await ui.command("GREPO: Reopen an earlier search");
    await ui.page.getByPlaceholder(left).press("Escape");
  }
});
