/** The rows of the Suspects view, and how each looks. */

import { posix } from "node:path";
import * as vscode from "vscode";
import type { Cause } from "../causes";
import { inert } from "../failures";
import { suspectAsTooltip } from "../markdown";
import { foldNotes } from "../notes";
import type { Reason, Suspect, Test } from "../protocol";
import { wrapped } from "../wrapping";

const MOST_FAILING_TESTS = 20;
// A row cannot wrap, and no extension is told a view's width. So many fit at the default one.
const REASON_CHARACTERS = 32;
const NESTED_REASON_CHARACTERS = 30;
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

const KIND_ICONS = {
  function: "symbol-method",
  class: "symbol-class",
  module: "symbol-file",
  file: "file",
};

export class SuspectRow extends Row {
  readonly tests = new TestsRow(this);

  /** `list` tells this row from its twin in another list, whose folding it must not take. */
  constructor(
    readonly suspect: Suspect,
    list: string,
    readonly position: number,
    parent?: Row,
  ) {
    const { rank, name, path } = suspect;
    super(`${rank ? `${rank}. ` : ""}${name || posix.basename(path)}`, parent);
    const width = parent ? NESTED_REASON_CHARACTERS : REASON_CHARACTERS;
    const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
    this.id = `${list}/${position}`;
    this.description = name ? placeOf(path) : folderOf(path); // No line, which edits would outdate.
    this.iconPath = new vscode.ThemeIcon(KIND_ICONS[suspect.kind]);
    this.tooltip = new vscode.MarkdownString(suspectAsTooltip(suspect));
    this.collapsibleState = position === 0 ? Expanded : Collapsed;
    this.command = { title: "Open", command: "grepo.openSuspect", arguments: [suspect] };
    this.children = [
      ...(folderOf(path) ? wrappedRows(path, "folder", this, width) : []),
      ...suspect.reasons.flatMap((reason) => reasonRows(reason, this, width)),
      ...suspect.changes_with.flatMap((symbol) => companionRows(symbol, this, width)),
      ...(suspect.kind === "file" ? [] : [this.tests]),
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
    this.description = placeOf(test.path);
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
function companionRows(symbol: string, parent: Row, width: number): Row[] {
  const split = symbol.lastIndexOf("::");
  const [path, name] = [symbol.slice(0, split), symbol.slice(split + 2)];
  return wrappedRows(`likely changes with ${name}`, "link", parent, width, {
    tooltip: `${name} in ${path}`,
    command: { title: "Open", command: "grepo.openDefinition", arguments: [{ path, name }] },
  });
}

function reasonRows({ kind, text }: Reason, parent: Row, width: number): Row[] {
  return wrappedRows(text, ICONS[kind] ?? "info", parent, width, { tooltip: `${kind}: ${text}` });
}

/** A row for each line. Only the first has the icon. */
function wrappedRows(
  text: string,
  icon: string,
  parent: Row,
  width: number,
  own: Pick<Row, "tooltip" | "command"> = {},
): Row[] {
  return wrapped(text, width).map((line, index) => {
    const row = new Row(line, parent);
    row.iconPath = new vscode.ThemeIcon(index === 0 ? icon : "blank");
    row.tooltip = own.tooltip ?? text;
    row.command = own.command ?? parent.command;
    return row;
  });
}

/** `io.py · src/pkg`. The name comes first, since a narrow view cuts the end. */
function placeOf(path: string): string {
  return [posix.basename(path), folderOf(path)].filter(Boolean).join(" · ");
}

function folderOf(path: string): string {
  return posix.parse(path).dir;
}
