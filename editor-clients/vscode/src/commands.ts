/** Every command. Those that package.json does not list serve rows, lenses and code actions. */

import * as vscode from "vscode";
import { inert, report } from "./failures";
import { EMPTY_FORM } from "./form";
import type { History } from "./history";
import { searchAsMarkdown } from "./markdown";
import { Navigation } from "./navigation";
import type { Program } from "./program/program";
import type { Definition, Request, Suspect, SuspectKey } from "./protocol";
import { type Diff, openDiff } from "./revisions";
import type { Searches } from "./searches";
import type { Server } from "./server";
import { fromClipboard, fromLink, fromSelection, fromTerminal, type Source } from "./sources";
import type { IssueView } from "./views/issue";
import { pickSearch, showStatusMenu } from "./views/pickers";
import type { TestRow } from "./views/rows";
import type { StatusBar } from "./views/status-bar";
import type { SuspectsView } from "./views/suspects";
import { folderFor, obstacle } from "./workspace";

const SUSPECTS_COPIED_WITH_TESTS = 10;

interface Parts {
  log: vscode.LogOutputChannel;
  program: Program;
  server: Server;
  history: History;
  searches: Searches;
  issueView: IssueView;
  suspectsView: SuspectsView;
  statusBar: StatusBar;
}

export function registerCommands(parts: Parts): vscode.Disposable[] {
  const { log, program, server, history, searches, issueView, suspectsView, statusBar } = parts;
  const navigation = new Navigation(server, searches, suspectsView);

  async function localize({ issue, near }: Source): Promise<void> {
    const form = { ...EMPTY_FORM, issue };
    issueView.fill(form);
    await Promise.all([searches.localize(form, near), suspectsView.show()]);
  }

  async function reopen(): Promise<void> {
    const search = await pickSearch(history.list());
    if (!search) return;
    await Promise.all([searches.reopen(search), suspectsView.show()]);
    if (!search.reply.ran) issueView.fill(search.form);
  }

  async function forget(): Promise<void> {
    const question = "Forget this workspace's earlier searches?";
    const detail = "Their issues, options and results are deleted. This cannot be undone.";
    if (await vscode.window.showWarningMessage(question, { modal: true, detail }, "Forget")) {
      await history.forget();
    }
  }

  async function copy(): Promise<void> {
    const search = searches.current;
    if (!search) return;
    const first = search.reply.results.slice(0, SUSPECTS_COPIED_WITH_TESTS);
    const tests = Promise.all(first.map((suspect) => searches.testsOf(suspect)));
    vscode.window.setStatusBarMessage("$(loading~spin) Finding tests", tests);
    await vscode.env.clipboard.writeText(searchAsMarkdown(search, await tests));
    vscode.window.setStatusBarMessage("$(check) Copied the results as Markdown", 3000);
  }

  async function install(): Promise<void> {
    const failure = obstacle();
    if (failure) throw failure;
    await program.install();
    await server.prepare();
  }

  async function restart(): Promise<void> {
    await server.stop();
    await server.require();
    await server.prepare();
  }

  const commands: Record<string, (argument: never) => unknown> = {
    localize: () => issueView.focus(),
    localizeSelection: () => localize(fromSelection()),
    localizeClipboard: async () => localize(await fromClipboard()),
    localizeTerminal: async () => localize(await fromTerminal()),
    localizeLink: async () => localize(await fromLink()),
    // The client's library registers the server's commands, so these cannot have their names.
    localizeFailingTest: () => Promise.all([searches.run("localizeTest"), suspectsView.show()]),
    localizeByRunning: () => Promise.all([searches.run("localizeScript"), suspectsView.show()]),
    localizeText: ({ issue, repo }: Request) =>
      localize({ issue, near: repo ? vscode.Uri.parse(repo) : undefined }),
    openSuspect: (suspect: Suspect) =>
      Promise.all([navigation.openSuspect(suspect), suspectsView.unfold(suspect)]),
    openDefinition: (definition: Definition) => navigation.openDefinition(definition),
    findCommits: async () => {
      await searches.findCommits();
      await suspectsView.revealCommits();
    },
    openDiff: (diff: Diff) =>
      searches.current && openDiff(server, searches.current.reply.root, diff),
    showNote: (note: string) =>
      vscode.window.showInformationMessage("GREPO", { modal: true, detail: inert(note) }),
    copyTestCommand: async ({ test }: TestRow) => {
      await vscode.env.clipboard.writeText(test.command ?? "");
      vscode.window.setStatusBarMessage("$(check) Copied the test's command", 3000);
    },
    reveal: (suspect: SuspectKey) => navigation.reveal(suspect),
    next: () => navigation.step(1),
    previous: () => navigation.step(-1),
    reopen,
    forget,
    copy,
    clear: () => searches.clear(),
    showStatus: () => {
      const repo = statusBar.index?.root ?? folderFor()?.toString();
      showStatusMenu(server.call("indexStatus", { repo }));
    },
    install,
    restart,
    showLog: () => log.show(),
  };
  return Object.entries(commands).map(([name, run]) =>
    vscode.commands.registerCommand(`grepo.${name}`, async (argument: unknown) => {
      try {
        await run(argument as never);
      } catch (error) {
        report(error);
      }
    }),
  );
}
