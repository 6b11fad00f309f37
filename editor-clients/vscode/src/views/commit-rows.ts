/** The rows of the commits that may have broken it. A click opens the diff. */

import * as vscode from "vscode";
import { hunkOf, nameIn, NO_COMMITS, shortId } from "../commits";
import { commitAsTooltip } from "../markdown";
import type { Commit, Hunk } from "../protocol";
import { Row } from "./rows";

export class CommitsRow extends Row {
  constructor(commits: Commit[], search: number) {
    super(commits.length > 0 ? "Suspect commits" : "No suspect commits");
    this.id = `${search}/commits`;
    this.tooltip =
      commits.length > 0 ? "They may have broken it. The likeliest is first." : NO_COMMITS;
    this.iconPath = new vscode.ThemeIcon("history");
    this.children = commits.map((commit) => commitRow(commit, this));
    if (commits.length > 0) this.collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
  }
}

function commitRow(commit: Commit, parent: Row): Row {
  const row = diffRow(commit.subject || shortId(commit.id), commit, hunkOf(commit), parent);
  row.id = `${parent.id}/${commit.id}`;
  row.description = `${commit.date} · ${shortId(commit.id)}`;
  row.iconPath = new vscode.ThemeIcon("git-commit");
  if (commit.hunks.length > 1) {
    row.collapsibleState = vscode.TreeItemCollapsibleState.Collapsed;
    row.children = commit.hunks.map((hunk) => diffRow(nameIn(hunk.function), commit, hunk, row));
  }
  return row;
}

function diffRow(label: string, commit: Commit, hunk: Hunk, parent: Row): Row {
  const row = new Row(label, parent);
  row.iconPath = new vscode.ThemeIcon("diff");
  row.tooltip = new vscode.MarkdownString(commitAsTooltip(commit, hunk));
  row.command = { title: "Open diff", command: "grepo.openDiff", arguments: [{ commit, hunk }] };
  return row;
}
