/** The Python environments that the user is working in. */

import * as vscode from "vscode";

/** The part of the Python extension's API that is used here. */
interface PythonExtension {
  environments: {
    getActiveEnvironmentPath(folder?: vscode.Uri): { path: string };
    resolveEnvironment(path: {
      path: string;
    }): Promise<{ executable: { sysPrefix?: string; uri?: vscode.Uri } } | undefined>;
  };
}

/** Their root folders: the Python extension's choice, then the one that VS Code was started in. */
export async function activeEnvironments(log: vscode.LogOutputChannel): Promise<string[]> {
  const prefixes: (string | undefined)[] = [];
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    prefixes.push((await executableFor(uri, log))?.sysPrefix);
  }
  prefixes.push(process.env.VIRTUAL_ENV, process.env.CONDA_PREFIX);
  return prefixes.filter((prefix): prefix is string => Boolean(prefix));
}

/** The Python extension's choice for a file. */
export async function activeInterpreter(
  file: vscode.Uri,
  log: vscode.LogOutputChannel,
): Promise<string | undefined> {
  return (await executableFor(file, log))?.uri?.fsPath;
}

async function executableFor(uri: vscode.Uri, log: vscode.LogOutputChannel) {
  try {
    const python = await vscode.extensions
      .getExtension<PythonExtension>("ms-python.python")
      ?.activate();
    const path = python?.environments.getActiveEnvironmentPath(uri);
    return path && (await python?.environments.resolveEnvironment(path))?.executable;
  } catch (error) {
    log.warn("The Python extension did not name its environment.", error);
    return undefined;
  }
}
