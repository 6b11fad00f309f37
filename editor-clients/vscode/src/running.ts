/** What to run for the active editor. Only the two commands that say so come here. */

import * as vscode from "vscode";
import { Failure } from "./failures";
import { activeInterpreter } from "./program/active-python";
import { expand } from "./program/find";
import type { Run } from "./protocol";
import { obstacle, searchSettings } from "./workspace";

/** It saves every changed file, since those on disk are what runs. */
export async function runOfActiveFile(
  kind: "localizeTest" | "localizeScript",
  log: vscode.LogOutputChannel,
): Promise<Run> {
  const failure = obstacle("this runs the workspace's code");
  if (failure) throw failure;
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.languageId !== "python") {
    throw new Failure("no Python file is active: open the test or the script");
  }
  const { uri } = editor.document;
  const folder = vscode.workspace.getWorkspaceFolder(uri)?.uri;
  if (uri.scheme !== "file" || !folder) {
    throw new Failure("this file is not in the workspace: save it in the project");
  }
  if (!(await vscode.workspace.saveAll())) {
    throw new Failure("a file could not be saved: save it, or revert it");
  }
  const line = editor.selection.active.line + 1; // Only now, since saving may format the file.
  const settings = vscode.workspace.getConfiguration("grepo", uri);
  const python = settings.get("python", "").trim();
  return {
    ...searchSettings(folder),
    file: uri.toString(),
    ...(kind === "localizeTest" && { line }),
    trusted: vscode.workspace.isTrusted,
    python: python ? expand(python, folder.fsPath) : await activeInterpreter(uri, log),
    timeout: settings.get("runTimeout"),
  };
}
