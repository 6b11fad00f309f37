/** The workspace's folders and settings, as a search needs them. */

import * as vscode from "vscode";
import { Failure } from "./failures";
import { modelArguments } from "./program/find";
import type { Options } from "./protocol";

export function localFolders(): vscode.WorkspaceFolder[] {
  return (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
}

/** Why nothing may be started here, if so. A repository's git settings can name programs. */
export function obstacle(risk = "a search runs git in this workspace"): Failure | undefined {
  if (localFolders().length === 0) {
    const remedy = ["Open Folder", "vscode.openFolder"] as const;
    return new Failure("no folder is open: open a project", remedy);
  }
  if (!vscode.workspace.isTrusted) {
    const remedy = ["Manage Workspace Trust", "workbench.trust.manage"] as const;
    return new Failure(`${risk}: trust the workspace first`, remedy);
  }
  return undefined;
}

/** The folder that holds `near`, or else the active file. Undefined leaves it to the server. */
export function folderFor(near?: vscode.Uri): vscode.Uri | undefined {
  const folders = localFolders();
  if (folders.length === 1) return folders[0]?.uri;
  return [near, vscode.window.activeTextEditor?.document.uri]
    .map((uri) => uri && vscode.workspace.getWorkspaceFolder(uri)?.uri)
    .find((uri) => uri?.scheme === "file");
}

export function searchSettings(folder?: vscode.Uri): Options {
  const settings = vscode.workspace.getConfiguration("grepo", folder ?? null);
  return {
    top: settings.get("top"),
    include_tests: settings.get("includeTests"),
    exclude: settings.get("exclude"),
    precise: settings.get("precise"),
  };
}

/** The settings that a server is started with. */
export const STARTING_SETTINGS = ["grepo.path", "grepo.model", "grepo.thorough"];

export function chosenModels(): string[] {
  const settings = vscode.workspace.getConfiguration("grepo");
  const thorough = settings.get<boolean>("thorough", false) ? ["--thorough"] : [];
  return [...modelArguments(settings.get("model", "")), ...thorough];
}

export function serverSettings(): Record<string, boolean> {
  const settings = vscode.workspace.getConfiguration("grepo");
  const names = ["codeLens", "hover", "diagnostics", "codeAction"];
  return Object.fromEntries(names.map((name) => [name, settings.get(name, true)]));
}
