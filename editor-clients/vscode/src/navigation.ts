/** Opens suspects and tests in the code that was searched, and steps through the suspects. */

import * as vscode from "vscode";
import { sameAs } from "./causes";
import { Failure } from "./failures";
import { revisionOf, type Search } from "./history";
import type { Definition, Suspect, SuspectKey } from "./protocol";
import { revisionUri } from "./revisions";
import type { Searches } from "./searches";
import type { Server } from "./server";
import type { SuspectsView } from "./views/suspects";

export class Navigation {
  private opened?: Suspect;
  private highlight?: vscode.TextEditorDecorationType;

  constructor(
    private readonly server: Server,
    private readonly searches: Searches,
    private readonly view: SuspectsView,
  ) {
    searches.onDidChange(() => {
      this.opened = undefined;
      this.highlight?.dispose();
    });
  }

  async openSuspect(suspect: Suspect): Promise<void> {
    const search = this.searches.current;
    if (!search) return;
    this.opened = suspect;
    const location = await this.find(search, suspect, suspect.focus_lines[0]);
    if (this.opened !== suspect) return; // The user has stepped on.
    const editor = await open(location);
    this.highlight?.dispose();
    this.highlight = highlightFor(suspect.rank);
    editor.setDecorations(this.highlight, [editor.document.lineAt(location.range.start).range]);
  }

  /** A test, or a function that is likely to change with a suspect. */
  async openDefinition(definition: Definition): Promise<void> {
    if (this.searches.current) await open(await this.find(this.searches.current, definition));
  }

  /** Goes round: the first suspect follows the last. */
  async step(direction: 1 | -1): Promise<void> {
    const suspects = [...(this.searches.current?.reply.results ?? [])];
    if (direction < 0) suspects.reverse();
    const last = suspects.findIndex(({ rank }) => rank === this.opened?.rank);
    const next = suspects[(last + 1) % suspects.length];
    if (next) await Promise.all([this.openSuspect(next), this.view.select(next.rank)]);
  }

  /** What a click on a code lens does. */
  async reveal(key: SuspectKey): Promise<void> {
    const suspect = this.searches.current?.reply.results.find(sameAs(key));
    if (!suspect) return;
    this.opened = suspect;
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
      contentText: rank ? `GREPO #${rank}` : "GREPO",
      color: new vscode.ThemeColor("editorCodeLens.foreground"),
      margin: "0 0 0 3em",
    },
  });
}
