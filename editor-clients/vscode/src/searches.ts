/** The search on show. The newest one wins, and the server's marks always belong to it. */

import * as vscode from "vscode";
import type { Location } from "vscode-languageclient";
import type { Watch } from "./connection";
import { Failure } from "./failures";
import { EMPTY_FORM, type Form, requestOf } from "./form";
import { type History, revisionOf, type Search } from "./history";
import { withProgress } from "./progress";
import type { Localization, Place, SuspectKey } from "./protocol";
import { runOfActiveFile } from "./running";
import type { Server } from "./server";
import { folderFor, searchSettings } from "./workspace";

type Question = (watch: Watch) => Promise<Localization>;

export class Searches {
  private readonly changed = new vscode.EventEmitter<Search | undefined>();
  readonly onDidChange = this.changed.event;
  private readonly unanswered = new vscode.EventEmitter<"failed" | "was cancelled">();
  /** The newest search gave no results, so what is on show is not what was last asked for. */
  readonly onDidGoUnanswered = this.unanswered.event;
  private attempts = 0;
  private shown?: Search;
  private running?: vscode.CancellationTokenSource;
  private marksLost = false;
  private marksRestored?: Promise<unknown>;
  private tests = new Map<Place, Promise<Place[] | undefined>>();

  constructor(
    private readonly server: Server,
    private readonly history: History,
    private readonly log: vscode.LogOutputChannel,
  ) {
    server.onDidChangeState((state) => {
      if (state !== "running") return;
      this.marksLost = this.shown !== undefined;
      this.restoreMarks();
    });
  }

  get current(): Search | undefined {
    return this.shown;
  }

  /** `near` is where the text came from. Among several folders, it chooses the one to search. */
  async localize(form: Form, near?: vscode.Uri, commits?: true): Promise<void> {
    if (!form.issue.trim()) throw new Failure("the issue is empty: give its title and text");
    const folder = folderFor(form.repo ? vscode.Uri.parse(form.repo) : near);
    const request = { ...requestOf(form), ...searchSettings(folder), repo: folder?.toString() };
    await this.search(form, (watch) =>
      this.server.call("localizeIssue", { ...request, commits }, watch),
    );
  }

  /** Searches again, and reads the suspects' diffs. A run is not repeated: it shows what it has. */
  async findCommits(): Promise<void> {
    if (!this.shown || this.shown.reply.show_commits) return;
    const { form, reply } = this.shown;
    if (reply.ran) this.show({ ...this.shown, reply: { ...reply, show_commits: true } });
    else await this.localize(form, vscode.Uri.parse(reply.root), true);
  }

  async run(kind: "localizeTest" | "localizeScript"): Promise<void> {
    const run = await runOfActiveFile(kind, this.log);
    await this.search(EMPTY_FORM, (watch) => this.server.call(kind, run, watch));
  }

  /** It shows the stored results, so reopening a run runs nothing. */
  async reopen(search: Search): Promise<void> {
    await this.ask((watch) => this.server.call("restoreSuspects", search.reply, watch));
    this.show(search);
  }

  async clear(): Promise<void> {
    this.running?.cancel();
    this.show(undefined);
    if (this.server.running) await this.server.call("clearSuspects", undefined);
  }

  /** Where a function is now: a suspect's first focus line, or another's name. Null if it is gone. */
  async locate(key: SuspectKey): Promise<Location | null> {
    await this.server.require();
    await this.marksRestored; // Only the marks know the focus lines.
    return this.server.call("locateSuspect", key);
  }

  /** The tests that reach a suspect of the current search. Undefined if the server cannot say. */
  testsOf(suspect: Place): Promise<Place[] | undefined> {
    if (!this.shown || !this.server.running) return Promise.resolve(undefined);
    const { path, name } = suspect;
    const key = { root: this.shown.reply.root, path, name, at: revisionOf(this.shown) };
    const tests =
      this.tests.get(suspect) ??
      this.server.call("describeSuspect", key).then(
        (description) => description.tests,
        (error: unknown) => {
          this.log.warn(`No tests are listed for ${suspect.name}.`, error);
          this.tests.delete(suspect);
          return undefined;
        },
      );
    this.tests.set(suspect, tests);
    return tests;
  }

  private async search(form: Form, question: Question): Promise<void> {
    const search = { form, reply: await this.ask(question), time: Date.now() };
    this.show(search);
    await this.history.add(search);
  }

  private async ask(question: Question): Promise<Localization> {
    const attempt = ++this.attempts;
    try {
      return await this.askInPlaceOfRunning(question);
    } catch (error) {
      const how = error instanceof vscode.CancellationError ? "was cancelled" : "failed";
      if (attempt === this.attempts) this.unanswered.fire(how);
      throw error;
    }
  }

  private async askInPlaceOfRunning(question: Question): Promise<Localization> {
    await this.server.require();
    this.running?.cancel();
    const source = (this.running = new vscode.CancellationTokenSource());
    try {
      return await withProgress(source, async (watch) => {
        const reply = await question(watch);
        // The server may have finished, and marked its suspects, before it saw the cancellation.
        this.marksLost = source.token.isCancellationRequested;
        this.restoreMarks();
        return reply;
      });
    } finally {
      if (this.running === source) this.running = undefined;
      this.restoreMarks();
    }
  }

  private restoreMarks(): void {
    if (!this.marksLost || this.running || !this.server.running) return;
    this.marksLost = false;
    const source = (this.running = new vscode.CancellationTokenSource());
    const restored = this.shown
      ? this.server.call("restoreSuspects", this.shown.reply, { token: source.token })
      : this.server.call("clearSuspects", undefined);
    this.marksRestored = restored
      .catch((error: unknown) => this.log.warn("The marks were not restored.", error))
      .finally(() => {
        if (this.running === source) this.running = undefined;
        this.restoreMarks();
      });
  }

  private show(search: Search | undefined): void {
    this.shown = search;
    this.tests = new Map();
    const suspects = search?.reply.results.length ?? 0;
    void vscode.commands.executeCommand("setContext", "grepo.hasSearch", search !== undefined);
    void vscode.commands.executeCommand("setContext", "grepo.hasSuspects", suspects > 0);
    this.changed.fire(search);
  }
}
