/** The rows of the Suspects view, and how each looks. */

import { posix } from "node:path";
import * as vscode from "vscode";
import type { Cause } from "../causes";
import { inert } from "../failures";
import { suspectAsTooltip } from "../markdown";
import { foldNotes } from "../notes";
import type { Reason, Suspect, Test } from "../protocol";

const OPEN_AT_FIRST = 3;
const MOST_FAILING_TESTS = 20;
const ICONS: Record<string, string | undefined> = {
  traceback: "debug-stackframe",
  mention: "mention",
  message: "quote",
  text: "whole-word",
  history: "git-commit",
  graph: "type-hierarchy",
  test: "beaker",
  run: "play",
};

export class Row extends vscode.TreeItem {
  children: Row[] = [];

  constructor(
    label: string,
    readonly parent?: Row,
  ) {
    super(inert(label));
  }
}

const KIND_ICONS = { function: "symbol-method", class: "symbol-class", module: "symbol-file" };

export class SuspectRow extends Row {
  readonly tests = new TestsRow(this);

  /** `list` tells this row from its twin in another list, whose folding it must not take. */
  constructor(
    readonly suspect: Suspect,
    list: string,
    readonly position: number,
    parent?: Row,
  ) {
    super(`${suspect.rank ? `${suspect.rank}. ` : ""}${suspect.name || suspect.path}`, parent);
    const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
    this.id = `${list}/${position}`;
    this.description = posix.basename(suspect.path); // No line, which edits would outdate.
    this.iconPath = new vscode.ThemeIcon(KIND_ICONS[suspect.kind]);
    this.tooltip = new vscode.MarkdownString(suspectAsTooltip(suspect));
    this.collapsibleState = position < (parent ? 1 : OPEN_AT_FIRST) ? Expanded : Collapsed;
    this.command = { title: "Open", command: "grepo.openSuspect", arguments: [suspect] };
    this.children = [
      ...suspect.reasons.map((reason) => reasonRow(reason, this)),
      ...suspect.changes_with.map((symbol) => companionRow(symbol, this)),
      this.tests,
    ];
  }
}

export function causeRow({ title, tests, suspects }: Cause, id: string): Row {
  const row = groupRow(title, suspects, id);
  const more = tests.length - MOST_FAILING_TESTS;
  const named = [...tests.slice(0, MOST_FAILING_TESTS), ...(more > 0 ? [`and ${more} more`] : [])];
  row.description = tests.length > 1 ? `${tests.length} tests` : tests[0]?.split("::").at(-1);
  row.tooltip = [title, ...named].join("\n");
  row.iconPath = new vscode.ThemeIcon("error", new vscode.ThemeColor("testing.iconFailed"));
  row.collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
  return row;
}

export function groupRow(label: string, suspects: Suspect[], id: string): Row {
  const row = new Row(label);
  row.id = id;
  row.iconPath = new vscode.ThemeIcon("list-flat");
  row.collapsibleState = vscode.TreeItemCollapsibleState.Collapsed;
  row.children = suspects.map((suspect, position) => new SuspectRow(suspect, id, position, row));
  return row;
}

export function ranRow(symbol: string): Row {
  const row = new Row(`Ran ${symbol.split(/\/|::/).at(-1) ?? ""}`);
  row.description = "show output";
  row.tooltip = symbol;
  row.iconPath = new vscode.ThemeIcon("output");
  row.command = { title: "Show output", command: "grepo.showLog" };
  return row;
}

export class TestsRow extends Row {
  constructor(parent?: Row) {
    super(parent ? "Related tests" : "Tests like the issue", parent);
    this.iconPath = new vscode.ThemeIcon("loading~spin");
  }

  fill(tests: Test[], whenEmpty = "none found"): this {
    const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    this.description = tests.length > 0 ? String(tests.length) : whenEmpty;
    this.iconPath = new vscode.ThemeIcon("beaker");
    if (tests.length > 0) this.collapsibleState = this.parent ? Collapsed : Expanded;
    this.children = tests.map((test) => new TestRow(test, this));
    return this;
  }
}

export class TestRow extends Row {
  constructor(
    readonly test: Test,
    parent: Row,
  ) {
    super(test.name, parent);
    this.description = posix.basename(test.path);
    this.iconPath = new vscode.ThemeIcon("circle-small-filled");
    this.tooltip = test.command ?? `${test.name} in ${test.path}:${test.start_line}`;
    this.contextValue = test.command && "runnableTest";
    this.command = { title: "Open", command: "grepo.openDefinition", arguments: [test] };
  }
}

export function optionsRow(options: string): Row {
  return remarkRow(options, "settings");
}

/** They stand above the suspects, so each takes one line, and those past the first few fold. */
export function noteRows(notes: string[], search: number): Row[] {
  const [shown, folded] = foldNotes(notes);
  const rows = shown.map((note) => remarkRow(note, "info"));
  if (folded.length === 0) return rows;
  const rest = new Row(`${folded.length} more notes`);
  rest.id = `${search}/notes`;
  rest.iconPath = new vscode.ThemeIcon("info");
  rest.collapsibleState = vscode.TreeItemCollapsibleState.Collapsed;
  rest.children = folded.map((note) => remarkRow(note, "info", rest));
  return [...rows, rest];
}

function remarkRow(text: string, icon: string, parent?: Row): Row {
  const row = new Row(text, parent);
  row.tooltip = text;
  row.iconPath = new vscode.ThemeIcon(icon);
  row.command = { title: "Show in full", command: "grepo.showNote", arguments: [text] };
  return row;
}

/** `symbol` is `path::name`. */
function companionRow(symbol: string, parent: Row): Row {
  const split = symbol.lastIndexOf("::");
  const [path, name] = [symbol.slice(0, split), symbol.slice(split + 2)];
  const row = new Row(`likely changes with ${name}`, parent);
  row.description = posix.basename(path);
  row.tooltip = `${name} in ${path}`;
  row.iconPath = new vscode.ThemeIcon("link");
  row.command = { title: "Open", command: "grepo.openDefinition", arguments: [{ path, name }] };
  return row;
}

function reasonRow({ kind, text }: Reason, parent: Row): Row {
  const row = new Row(text, parent);
  row.tooltip = `${kind}: ${text}`;
  row.iconPath = new vscode.ThemeIcon(ICONS[kind] ?? "info");
  row.command = parent.command;
  return row;
}
