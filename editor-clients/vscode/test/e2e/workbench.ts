/** What a user does and sees in VS Code's window. */

import assert from "node:assert/strict";
import { basename } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import type { FrameLocator, Locator, Page } from "playwright-core";
import { PATIENCE_MILLISECONDS } from "./vscode";

/** Retries a check until it passes, and fails with its last complaint. */
export async function eventually(check: () => unknown): Promise<void> {
  const deadline = Date.now() + PATIENCE_MILLISECONDS;
  for (;;) {
    try {
      await check();
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await pause(50);
    }
  }
}

/** For one attempt inside `eventually`. */
export const BRIEFLY = { timeout: 10_000 };

interface Label {
  scrollWidth: number;
  clientWidth: number;
  innerText: string;
}

export class Workbench {
  constructor(readonly page: Page) {}

  async open(url: string): Promise<void> {
    await this.page.goto(url);
    await this.page.locator('.activitybar [aria-label^="GREPO"]').first().waitFor();
  }

  /** Retried, since a view that is still loading may take the focus and close the palette. */
  async command(title: string): Promise<void> {
    await eventually(async () => {
      const input = this.page.locator(".quick-input-box input");
      if (await input.isVisible()) await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("F1");
      await input.fill(`>${title}`, BRIEFLY);
      await this.choice(title).click(BRIEFLY);
    });
  }

  /** By its full path, since VS Code's list of files may lack a new one. */
  async openFile(path: string): Promise<void> {
    const name = basename(path);
    await this.command("Go to File...");
    await this.page.getByPlaceholder("Search files by name").fill(path);
    await this.choice(name).click();
    await this.cursorAt(`${name}:1:1`);
  }

  /** A line of the active editor. */
  code(text: string): Locator {
    return this.page.locator(".editor-instance .view-line").getByText(text).first();
  }

  choice(label: string): Locator {
    const name = this.page.getByText(label, { exact: true });
    return this.page.locator(".quick-input-list .monaco-list-row", { has: name }).first();
  }

  get form(): FrameLocator {
    return this.page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }

  /** The palette's command, then nothing but the keyboard: paste, and Ctrl+Enter. */
  async pasteIssue(issue: string): Promise<void> {
    await this.copy(issue);
    await this.command("GREPO: Localize issue");
    const box = this.form.locator("#issue:focus");
    await eventually(async () => assert.ok(await box.evaluate("document.hasFocus()")));
    await this.page.keyboard.press("Control+v");
    await eventually(async () => assert.equal(await box.inputValue(), issue));
    await this.page.keyboard.press("Control+Enter");
  }

  get rows(): Locator {
    return this.page.locator(".sidebar .customview-tree .monaco-list-row");
  }

  row(text: string | RegExp): Locator {
    return this.rows.filter({ hasText: text }).first();
  }

  /** The text of those rows whose end does not fit. */
  cutOff(rows: Locator): Promise<string[]> {
    return rows
      .locator(".monaco-icon-label-container")
      .evaluateAll((labels: Label[]) =>
        labels.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.innerText),
      );
  }

  /** What the Suspects view says above its rows. */
  message(text: string | RegExp): Locator {
    return this.page.locator(".sidebar .message", { hasText: text });
  }

  async answer(button: string): Promise<void> {
    await this.page.getByRole("dialog").getByRole("button", { name: button }).click();
  }

  /** Fills the form's fields by their labels, and runs it. */
  async search(fields: Record<string, string>): Promise<void> {
    for (const [label, text] of Object.entries(fields)) {
      await this.form.getByLabel(label, { exact: true }).fill(text);
    }
    await this.form.getByRole("button", { name: "Localize" }).click();
  }

  /** VS Code fetches lenses only while the editor keeps the focus. */
  lens(text: string): Locator {
    return this.page.locator(".codelens-decoration a:visible", { hasText: text });
  }

  status(text: string): Locator {
    return this.page.locator(".statusbar-item", { hasText: text });
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator(".notification-list-item", { hasText: text });
  }

  /** Waits until the cursor is at a place such as `cart.py:12:5`. */
  async cursorAt(place: string): Promise<void> {
    await eventually(async () => assert.equal(await this.cursor(), place));
  }

  async cursor(): Promise<string> {
    const file = await this.page.locator(".tab.active .label-name").innerText();
    const position = await this.page.locator('[id="status.editor.selection"]').innerText();
    return [file, ...(position.match(/\d+/g) ?? []).slice(0, 2)].join(":");
  }

  /** Picks an entry of the open context menu, which ignores the mouse at first. */
  async menu(label: string): Promise<void> {
    await this.page.getByRole("menuitem", { name: label }).hover();
    await this.page.keyboard.press("Enter");
  }

  async copy(text: string): Promise<void> {
    await this.page.evaluate(`navigator.clipboard.writeText(${JSON.stringify(text)})`);
  }

  clipboard(): Promise<string> {
    return this.page.evaluate("navigator.clipboard.readText()");
  }
}
