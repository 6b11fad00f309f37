/** Files as a commit has them, and its diffs. VS Code shows a provider's documents read-only. */

import { posix } from "node:path";
import * as vscode from "vscode";
import { changedLine, shortId } from "./commits";
import { inert } from "./failures";
import type { Commit, FileAt, FileOfCommit, FileSides, Hunk } from "./protocol";
import type { Server } from "./server";

const SCHEME = "grepo-revision";

type Side = FileOfCommit & { side: keyof FileSides };

export interface Diff {
  commit: Commit;
  hunk: Hunk;
}

export function revisionUri(file: FileAt | Side): vscode.Uri {
  // The tab shows the path's last name, and its ending chooses the language: app (a74864e).py
  const path = `/${file.path.replace(/(\.\w+)?$/, ` (${shortId(file.at)})$&`)}`;
  return vscode.Uri.from({ scheme: SCHEME, path, query: JSON.stringify(file) });
}

export async function openDiff(
  server: Server,
  root: string,
  { commit, hunk }: Diff,
): Promise<void> {
  const file = { root, path: hunk.path, old_path: hunk.old_path, at: commit.id };
  await server.call("readCommit", file); // The diff editor would hide why it cannot be read.
  const row = changedLine(hunk) - 1;
  await vscode.commands.executeCommand(
    "vscode.diff",
    revisionUri({ ...file, side: "before" }),
    revisionUri({ ...file, side: "after" }),
    inert(`${posix.basename(hunk.path)} in ${shortId(commit.id)}`),
    { selection: new vscode.Range(row, 0, row, 0), preview: true },
  );
}

export function registerRevisions(server: Server): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    async provideTextDocumentContent(uri) {
      const {
        root,
        path,
        at,
        old_path = null,
        side,
      } = JSON.parse(uri.query) as FileAt & Partial<Side>;
      if (side) return (await server.call("readCommit", { root, path, at, old_path }))[side] ?? "";
      return (await server.call("readRevision", { root, path, at })).text;
    },
  });
}
