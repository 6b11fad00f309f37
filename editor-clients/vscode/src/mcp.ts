/** Offers `grepo mcp` to VS Code's agent. VS Code starts it when the agent needs it. */

import * as vscode from "vscode";
import type { Program } from "./program/program";
import type { Server } from "./server";
import { chosenModels, localFolders, obstacle, STARTING_SETTINGS } from "./workspace";

export function registerMcp(
  program: Program,
  server: Server,
  log: vscode.LogOutputChannel,
): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const refresh = () => changed.fire();
  return vscode.Disposable.from(
    server.onDidChangeState((state) => {
      if (state === "running") refresh(); // grepo may just have been installed or updated.
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(refresh),
    vscode.workspace.onDidChangeWorkspaceFolders(refresh),
    vscode.workspace.onDidChangeConfiguration((event) => {
      const names = ["grepo.mcp", ...STARTING_SETTINGS];
      if (names.some((name) => event.affectsConfiguration(name))) refresh();
    }),
    vscode.lm.registerMcpServerDefinitionProvider("grepo", {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions: () =>
        definitions(program).catch((error: unknown) => {
          log.warn("The MCP server is not offered.", error);
          return [];
        }),
    }),
  );
}

async function definitions(program: Program): Promise<vscode.McpStdioServerDefinition[]> {
  if (obstacle() || !vscode.workspace.getConfiguration("grepo").get("mcp")) return [];
  const args = [...localFolders().flatMap(({ uri }) => ["--repo", uri.fsPath]), ...chosenModels()];
  const grepo = await program.find();
  return grepo ? [new vscode.McpStdioServerDefinition("GREPO", grepo, ["mcp", ...args])] : [];
}
