/** One run of `grepo lsp`. Imported late, since the protocol's library is most of the bundle. */

import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import { Failure, SHOW_LOG } from "./failures";
import type { IndexState } from "./protocol";
import { chosenModels, serverSettings } from "./workspace";

/** The server's lenses and code action run these, and the extension's view answers instead. */
const INTERCEPTED: Record<string, string | undefined> = {
  "grepo.localizeIssue": "grepo.localizeText",
  "grepo.explainSuspect": "grepo.reveal",
};
const LOST = new Set<number>([
  lsp.ErrorCodes.PendingResponseRejected,
  lsp.ErrorCodes.ConnectionInactive,
  lsp.ErrorCodes.MessageWriteError,
]);
const CANCELLED = new Set<number>([
  lsp.LSPErrorCodes.RequestCancelled,
  lsp.LSPErrorCodes.ServerCancelled,
]);
/** The server reads no more of a file. */
const MOST_CHARACTERS = 4 * 1024 * 1024;

export interface Watch {
  token?: vscode.CancellationToken;
  onProgress?: (message: string) => void;
}

interface Listeners {
  onCrash: () => void;
  onIndexState: (state: IndexState) => void;
}

export class Connection {
  private readonly client: lsp.LanguageClient;

  constructor(grepo: string, log: vscode.LogOutputChannel, listeners: Listeners) {
    const args = ["lsp", ...chosenModels()];
    const server = { command: grepo, args, options: { cwd: homedir() } };
    this.client = new QuietClient("grepo", "GREPO", server, {
      documentSelector: [{ scheme: "file" }],
      initializationOptions: { ...serverSettings(), statusNotifications: true },
      outputChannel: log,
      middleware: {
        didOpen: async (document, next) => {
          if (isSmall(document)) await next(document);
        },
        didChange: async (event, next) => {
          if (isSmall(event.document)) return next(event);
          // The server ignores the changes of a document that it does not have, and reads the file.
          const textDocument = { uri: event.document.uri.toString() };
          const { type } = lsp.DidCloseTextDocumentNotification;
          await this.client.sendNotification(type, { textDocument });
        },
        executeCommand: (command, args: unknown[], next) => {
          const ours = INTERCEPTED[command];
          if (ours) return vscode.commands.executeCommand(ours, ...args);
          return next(command, args) as unknown;
        },
      },
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
        closed: () => {
          // After the library has withdrawn this run's commands, which the next run registers.
          setImmediate(listeners.onCrash);
          const message = "The server stopped unexpectedly.";
          return { action: lsp.CloseAction.DoNotRestart, handled: true, message };
        },
      },
    });
    this.client.onNotification("grepo/status", listeners.onIndexState);
  }

  async start(): Promise<void> {
    await this.client.start().catch(() => {
      throw new Failure("the server did not start: the log says why", SHOW_LOG);
    });
  }

  async stop(): Promise<void> {
    await this.client.dispose().catch(() => undefined); // One that does not answer is killed.
  }

  async sendSettings(): Promise<void> {
    const settings = { grepo: serverSettings() };
    await this.client.sendNotification(lsp.DidChangeConfigurationNotification.type, { settings });
  }

  async call(command: string, argument: unknown, { token, onProgress }: Watch): Promise<unknown> {
    const workDoneToken = randomUUID();
    const progress = this.client.onProgress(lsp.WorkDoneProgress.type, workDoneToken, (step) => {
      if (step.kind !== "end" && step.message) onProgress?.(step.message);
    });
    const params = { command, arguments: argument ? [argument] : [], workDoneToken };
    try {
      return await this.client.sendRequest(lsp.ExecuteCommandRequest.type, params, token);
    } catch (error) {
      const code = error instanceof lsp.ResponseError ? error.code : 0;
      if (CANCELLED.has(code)) throw new vscode.CancellationError();
      if (LOST.has(code)) throw new Failure("the server stopped midway: try again", SHOW_LOG);
      throw error;
    } finally {
      progress.dispose();
    }
  }
}

function isSmall(document: vscode.TextDocument): boolean {
  return document.offsetAt(new vscode.Position(document.lineCount, 0)) <= MOST_CHARACTERS;
}

/** Leaves its errors in the log: the extension reports them itself, with a remedy. */
class QuietClient extends lsp.LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
