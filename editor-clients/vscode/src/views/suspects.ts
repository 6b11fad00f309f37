/** The Suspects view: a tree of the current search's results. */

import { posix } from "node:path";
import * as vscode from "vscode";
import { causesOf, othersOf } from "../causes";
import { commitsOf } from "../commits";
import { optionsOf } from "../form";
import { type Search, subjectOf } from "../history";
import { asSentence, notesOf } from "../notes";
import type { Localization, Suspect } from "../protocol";
import type { Searches } from "../searches";
import { localFolders } from "../workspace";
import { CommitsRow } from "./commit-rows";
import {
  causeRow,
  groupRow,
  noteRows,
  optionsRow,
  ranRow,
  type Row,
  SuspectRow,
  TestsRow,
} from "./rows";

export class SuspectsView implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<Row | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly tree = vscode.window.createTreeView("grepo.suspects", {
    treeDataProvider: this,
  });
  private readonly askedForTests = new WeakSet<Row>();
  private rows: Row[] = [];
  private suspects: SuspectRow[] = [];
  private searchCount = 0;
  private scrollIsOutdated = false;

  constructor(private readonly searches: Searches) {
    searches.onDidChange((search) => this.fill(search));
    searches.onDidGoUnanswered((how) => this.markAsEarlier(how));
    this.tree.onDidChangeVisibility(() => this.scrollToTop());
  }

  getTreeItem(row: Row): Row {
    return row;
  }

  getParent(row: Row): Row | undefined {
    return row.parent;
  }

  getChildren(row?: Row): Row[] {
    if (row instanceof SuspectRow && row.children.includes(row.tests)) void this.addTests(row);
    return row ? row.children : this.rows;
  }

  /** Selects and unfolds a suspect's row. Only `explain` opens a view that is hidden. */
  async select(rank: number, { explain = false } = {}): Promise<void> {
    const twins = this.suspects.filter(({ suspect }) => suspect.rank === rank);
    const [row] = twins.sort((a, b) => a.position - b.position); // Of the cause that it fits best.
    if (row && (explain || this.tree.visible)) await this.tree.reveal(row, { expand: true });
  }

  async unfold(suspect: Suspect): Promise<void> {
    const row = this.suspects.find((one) => one.suspect === suspect);
    if (row && this.tree.visible) await this.tree.reveal(row, { select: false, expand: true });
  }

  async revealCommits(): Promise<void> {
    const row = this.rows.find((one) => one instanceof CommitsRow);
    if (row) await this.tree.reveal(row.children[0] ?? row);
  }

  async show(): Promise<void> {
    if (this.tree.visible) return;
    await vscode.commands.executeCommand("grepo.suspects.open", { preserveFocus: true });
  }

  dispose(): void {
    this.tree.dispose();
  }

  private fill(search?: Search): void {
    const { results = [], tests = [], ran } = search?.reply ?? {};
    const notes = search ? notesOf(search.reply).map(asSentence) : [];
    const options = search && optionsOf(search.form);
    this.searchCount += 1;
    this.rows = [
      ...(ran ? [ranRow(ran)] : []),
      ...(options ? [optionsRow(options)] : []),
      ...(results.length > 0 ? noteRows(notes, this.searchCount) : []),
      ...(search ? resultRows(search.reply, String(this.searchCount)) : []),
      ...(search?.reply.show_commits
        ? [new CommitsRow(commitsOf(search.reply), this.searchCount)]
        : []),
      ...(tests.length > 0 ? [new TestsRow().fill(tests)] : []),
    ];
    this.suspects = this.rows
      .flatMap((row) => [row, ...row.children])
      .filter((row) => row instanceof SuspectRow);
    // The message wraps and never scrolls, so it takes notes only when it can hide no suspect.
    this.tree.message =
      search && results.length === 0 ? ["No suspects.", ...notes].join(" ") : undefined;
    this.tree.description = search && captionOf(search);
    this.changed.fire(undefined);
    this.scrollIsOutdated = true;
    this.scrollToTop();
  }

  private markAsEarlier(how: string): void {
    if (!this.searches.current) return;
    this.tree.message = `The last search ${how}. These results are an earlier one's.`;
  }

  /** It waits until the view is visible, since revealing a row would open it. */
  private scrollToTop(): void {
    const [first] = this.rows;
    if (!this.scrollIsOutdated || !this.tree.visible || !first) return;
    this.scrollIsOutdated = false;
    // It fails if a newer search has replaced the row, and that one scrolls too.
    this.tree.reveal(first, { select: false }).then(undefined, () => undefined);
  }

  /** The reasons show at once. Tests follow, since finding the first ones can take seconds. */
  private async addTests(row: SuspectRow): Promise<void> {
    if (this.askedForTests.has(row)) return;
    this.askedForTests.add(row);
    const tests = await this.searches.testsOf(row.suspect);
    if (!this.suspects.includes(row)) return;
    // Only the tests' row is refreshed: VS Code fails a click on a row that is being refreshed.
    this.changed.fire(tests ? row.tests.fill(tests) : row.tests.fill([], "unknown: see the log"));
  }
}

function resultRows(reply: Localization, search: string): Row[] {
  const causes = causesOf(reply);
  const others = othersOf(reply, causes);
  if (causes.length === 0) return others.map((one, at) => new SuspectRow(one, search, at));
  return [
    ...causes.map((cause, index) => causeRow(cause, `${search}/cause ${index}`)),
    ...(others.length > 0 ? [groupRow("Other suspects", others, `${search}/others`)] : []),
  ];
}

/** Its subject, after the folder's name where there are several. */
export function captionOf(search: Search): string {
  const folder = posix.basename(vscode.Uri.parse(search.reply.root).path);
  return (localFolders().length > 1 ? `${folder}: ` : "") + subjectOf(search);
}
