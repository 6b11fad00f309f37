/** Puts the parts together. Activation starts no process: the first use does. */

import * as vscode from "vscode";
import { registerCommands } from "./commands";
import { report } from "./failures";
import { History } from "./history";
import { registerMcp } from "./mcp";
import { Program } from "./program/program";
import { registerRevisions } from "./revisions";
import { Searches } from "./searches";
import { Server } from "./server";
import { IssueView } from "./views/issue";
import { StatusBar } from "./views/status-bar";
import { SuspectsView } from "./views/suspects";
import { STARTING_SETTINGS } from "./workspace";

let stopServer: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("GREPO", { log: true });
  const program = new Program(context, log);
  const server = new Server(program, log);
  const history = new History(context.workspaceState);
  const searches = new Searches(server, history, log);
  const statusBar = new StatusBar(server);
  const suspectsView = new SuspectsView(searches);
  const issueView = new IssueView(context.extensionUri, {
    onOpen: () => void server.prepare().catch(report),
    onRun: async (form) => {
      await Promise.all([searches.localize(form), suspectsView.show()]);
    },
  });
  const parts = { log, program, server, history, searches, issueView, suspectsView, statusBar };
  stopServer = () => server.stop();

  async function followSettings(event: vscode.ConfigurationChangeEvent): Promise<void> {
    if (STARTING_SETTINGS.some((name) => event.affectsConfiguration(name))) {
      await server.stop();
      await server.resume();
    } else if (event.affectsConfiguration("grepo")) {
      await server.sendSettings();
    }
  }

  context.subscriptions.push(
    log,
    statusBar,
    suspectsView,
    ...registerCommands(parts),
    registerMcp(program, server, log),
    registerRevisions(server),
    vscode.window.registerWebviewViewProvider("grepo.issue", issueView, {
      webviewOptions: { retainContextWhenHidden: true },
    }),
    vscode.workspace.onDidChangeConfiguration((event) => followSettings(event).catch(report)),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.resume().catch(report)),
    vscode.workspace.onDidChangeWorkspaceFolders(() => issueView.sendFolders()),
  );
}

export async function deactivate(): Promise<void> {
  await stopServer?.();
}
