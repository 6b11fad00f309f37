/** Files as a commit has them. VS Code shows a provider's documents read-only. */

import * as vscode from "vscode";
import type { FileAt } from "./protocol";
import type { Server } from "./server";

const SCHEME = "grepo-revision";
const SHORT_COMMIT = 7;

export function revisionUri(file: FileAt): vscode.Uri {
  // The tab shows the path's last name, and its ending chooses the language: app (a74864e).py
  const path = `/${file.path.replace(/(\.\w+)?$/, ` (${file.at.slice(0, SHORT_COMMIT)})$&`)}`;
  return vscode.Uri.from({ scheme: SCHEME, path, query: JSON.stringify(file) });
}

export function registerRevisions(server: Server): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    async provideTextDocumentContent(uri) {
      const { root, path, at } = JSON.parse(uri.query) as FileAt;
      return (await server.call("readRevision", { root, path, at })).text;
    },
  });
}
