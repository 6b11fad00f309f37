/** Opens suspects and tests in the code that was searched, and steps through the suspects. */

import * as vscode from "vscode";
import { Failure } from "./failures";
import { revisionOf, type Search } from "./history";
import type { Definition, SuspectKey } from "./protocol";
import { revisionUri } from "./revisions";
import type { Searches } from "./searches";
import type { Server } from "./server";
import type { SuspectsView } from "./views/suspects";

export class Navigation {
  /** Of the suspect that was opened last, or 0. */
  private rank = 0;
  private highlight?: vscode.TextEditorDecorationType;

  constructor(
    private readonly server: Server,
    private readonly searches: Searches,
    private readonly view: SuspectsView,
  ) {
    searches.onDidChange(() => {
      this.rank = 0;
      this.highlight?.dispose();
    });
  }

  async openSuspect(rank: number): Promise<void> {
    const search = this.searches.current;
    const suspect = search?.reply.results.find((suspect) => suspect.rank === rank);
    if (!search || !suspect) return;
    this.rank = rank;
    const location = await this.find(search, suspect, suspect.focus_lines[0]);
    if (this.rank !== rank) return; // The user has stepped on.
    const editor = await open(location);
    this.highlight?.dispose();
    this.highlight = highlightFor(rank);
    editor.setDecorations(this.highlight, [editor.document.lineAt(location.range.start).range]);
  }

  /** A test, or a function that is likely to change with a suspect. */
  async openDefinition(definition: Definition): Promise<void> {
    if (this.searches.current) await open(await this.find(this.searches.current, definition));
  }

  /** Goes round: the first suspect follows the last. */
  async step(direction: 1 | -1): Promise<void> {
    const ranks = this.searches.current?.reply.results.map(({ rank }) => rank) ?? [];
    if (direction < 0) ranks.reverse();
    const rank = ranks[(ranks.indexOf(this.rank) + 1) % ranks.length];
    if (rank !== undefined) await Promise.all([this.openSuspect(rank), this.view.select(rank)]);
  }

  /** What a click on a code lens does. */
  async reveal({ path, name }: SuspectKey): Promise<void> {
    const suspects = this.searches.current?.reply.results ?? [];
    const suspect = suspects.find((suspect) => suspect.path === path && suspect.name === name);
    if (!suspect) return;
    this.rank = suspect.rank;
    await this.view.select(suspect.rank, { explain: true });
  }

  /** A revision's lines hold. In the working tree, the server knows where edits have moved them. */
  private async find(
    search: Search,
    { path, name }: Definition,
    rankedLine?: number,
  ): Promise<vscode.Location> {
    const [root, at] = [search.reply.root, revisionOf(search)];
    if (at) {
      const file = { root, path, at };
      const { text, definitions } = await this.server.call("readRevision", file);
      const row = (rankedLine ?? definitions[name] ?? 1) - 1;
      const indent = /^\s*/.exec(text.split("\n")[row] ?? "")?.[0].length ?? 0;
      return new vscode.Location(revisionUri(file), new vscode.Position(row, indent));
    }
    const found = await this.searches.locate({ root, path, name });
    if (!found)
      throw new Failure(`${name || "the code"} is no longer in ${path}: run the search again`);
    const { line, character } = found.range.start;
    return new vscode.Location(vscode.Uri.parse(found.uri), new vscode.Position(line, character));
  }
}

async function open({ uri, range }: vscode.Location): Promise<vscode.TextEditor> {
  return vscode.window.showTextDocument(uri, { selection: range, preview: true });
}

/** It names the rank, since a long function's code lens is out of sight. */
function highlightFor(rank: number): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
    backgroundColor: new vscode.ThemeColor("editor.rangeHighlightBackground"),
    after: {
      contentText: `GREPO #${rank}`,
      color: new vscode.ThemeColor("editorCodeLens.foreground"),
      margin: "0 0 0 3em",
    },
  });
}
