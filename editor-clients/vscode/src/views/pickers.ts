/** The quick picks: earlier searches, and the menu behind the status bar's item. */

import { basename } from "node:path";
import * as vscode from "vscode";
import { inert, messageOf } from "../failures";
import { optionsOf } from "../form";
import type { Search } from "../history";
import type { IndexStatus } from "../protocol";
import { captionOf } from "./suspects";

const ACTIONS = [
  { label: "$(search) Localize issue", command: "grepo.localize" },
  { label: "$(history) Reopen an earlier search", command: "grepo.reopen" },
  { label: "$(debug-restart) Restart server", command: "grepo.restart" },
  { label: "$(output) Show log", command: "grepo.showLog" },
];

export async function pickSearch(searches: Search[]): Promise<Search | undefined> {
  const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  const items = searches.map((search) => ({
    search,
    label: inert(captionOf(search)),
    description: when.format(search.time),
    detail: inert([optionsOf(search.form), firstSuspectsOf(search)].filter(Boolean).join(" — ")),
  }));
  const placeHolder = items.length > 0 ? "Reopen a search" : "This workspace has no searches yet";
  return (await vscode.window.showQuickPick(items, { placeHolder, matchOnDetail: true }))?.search;
}

function firstSuspectsOf({ reply }: Search): string {
  const names = reply.results.slice(0, 3).map(({ name, path }) => name || path);
  return names.join(", ") || "no suspects";
}

/** Opens at once, since a busy or stuck server is a reason to come here. */
export function showStatusMenu(status: Promise<IndexStatus>): void {
  const picker = vscode.window.createQuickPick<(typeof ACTIONS)[number]>();
  picker.title = "GREPO";
  picker.items = ACTIONS;
  picker.busy = true;
  picker.onDidHide(() => picker.dispose());
  picker.onDidAccept(() => {
    const [action] = picker.selectedItems;
    picker.hide();
    if (action) void vscode.commands.executeCommand(action.command);
  });
  picker.show();
  void status.then(summaryOf, messageOf).then((summary) => {
    picker.placeholder = summary;
    picker.busy = false;
  });
}

function summaryOf(status: IndexStatus): string {
  const number = (count: number) => count.toLocaleString("en");
  const parts = [
    `${number(status.functions)} functions in ${number(status.files)} files`,
    `${number(status.indexed_commits)} of ${number(status.commits)} commits`,
  ];
  if (status.pending_files > 0) parts.push(`${number(status.pending_files)} files to parse`);
  return `${basename(status.repository)}: ${parts.join(", ")}`;
}
