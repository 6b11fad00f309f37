/** The Issue view. It is a webview because an input box flattens a pasted traceback. */

import * as vscode from "vscode";
import { report } from "../failures";
import type { Form, FromWebview, ToWebview } from "../form";
import { localFolders } from "../workspace";

interface Listeners {
  onOpen: () => void;
  /** Resolves once the form is among the earlier searches. */
  onRun: (form: Form) => Promise<void>;
}

export class IssueView implements vscode.WebviewViewProvider {
  /** Set once its script listens. Until then the last message of each type waits. */
  private webview?: vscode.Webview;
  private readonly waiting = new Map<string, ToWebview>();

  constructor(
    private readonly extension: vscode.Uri,
    private readonly listeners: Listeners,
  ) {}

  async resolveWebviewView(view: vscode.WebviewView): Promise<void> {
    const { webview } = view;
    const [media, dist] = [this.file("media"), this.file("dist")];
    webview.options = { enableScripts: true, localResourceRoots: [media, dist] };
    webview.onDidReceiveMessage((message: FromWebview) => this.receive(message, webview));
    view.onDidDispose(() => (this.webview = undefined));
    this.listeners.onOpen();
    const page = await vscode.workspace.fs.readFile(this.file("media/form.html"));
    webview.html = new TextDecoder()
      .decode(page)
      .replaceAll("{{source}}", () => webview.cspSource)
      .replaceAll("{{extension}}", () => webview.asWebviewUri(this.extension).toString());
  }

  async focus(): Promise<void> {
    await vscode.commands.executeCommand("grepo.issue.focus");
    this.send({ type: "focus" });
  }

  fill(form: Form): void {
    this.send({ type: "fill", form });
  }

  sendFolders(): void {
    const folders = localFolders().map(({ name, uri }) => ({ name, uri: uri.toString() }));
    this.send({ type: "folders", folders });
  }

  private receive(message: FromWebview, webview: vscode.Webview): void {
    switch (message.type) {
      case "ready":
        this.webview = webview;
        this.waiting.delete("folders");
        this.sendFolders();
        for (const waiting of this.waiting.values()) this.send(waiting);
        this.waiting.clear();
        break;
      case "run":
        this.listeners
          .onRun(message.form)
          .then(() => this.send({ type: "stored", form: message.form }), report);
        break;
      case "settings":
        void vscode.commands.executeCommand("workbench.action.openSettings", "grepo.");
    }
  }

  private send(message: ToWebview): void {
    if (this.webview) void this.webview.postMessage(message);
    else this.waiting.set(message.type, message);
  }

  private file(path: string): vscode.Uri {
    return vscode.Uri.joinPath(this.extension, path);
  }
}
