/** The commands of `grepo lsp`, as ../../PROTOCOL.md describes them. Lines count from 1. */

import type { Location } from "vscode-languageclient";

export interface Definition {
  path: string;
  name: string;
}

export interface Place extends Definition {
  start_line: number;
}

export interface Test extends Place {
  /** Runs it from the repository's root. A suspect's own tests have none. */
  command?: string;
}

export interface Reason {
  kind: string;
  text: string;
}

export interface Suspect extends Place {
  rank: number;
  kind: "function" | "class" | "module" | "file";
  /** Searches that an earlier release stored have none, and are of Python. */
  language?: string;
  score: number;
  focus_lines: number[];
  reasons: Reason[];
  signature: string;
  excerpt: { line: number; text: string }[];
  changes_with: string[];
}

/** Failures that seem to have one cause. */
export interface FailureGroup {
  tests: string[];
  message: string;
  results: Suspect[];
}

/** A part of a commit's diff. Its paths and lines are of that time. */
export interface Hunk {
  /** The suspect, as `path::name`. */
  function: string;
  path: string;
  old_path: string | null;
  start_line: number;
  lines: string[];
}

export interface Commit {
  id: string;
  subject: string;
  date: string;
  score: number;
  /** The suspects that it changed, as `path::name`. */
  functions: string[];
  hunks: Hunk[];
}

export interface Localization {
  /** The URI of the folder that paths are relative to. */
  root: string;
  commit: string | null;
  results: Suspect[];
  tests: Test[];
  notes: string[];
  /** Searches that an earlier release stored have none. */
  failures?: FailureGroup[];
  /** Those that may have brought the bug in. Searches that an earlier release stored have none. */
  commits?: Commit[];
  show_commits?: boolean;
  /** The test, class or file that was run, if any. */
  ran?: string;
}

export interface Options {
  top?: number;
  include_tests?: boolean;
  exclude?: string[];
  precise?: boolean;
}

export interface Run extends Options {
  file: string;
  line?: number;
  trusted: boolean;
  python?: string;
  timeout?: number;
}

export interface Request extends Options {
  issue: string;
  repo?: string;
  under?: string[];
  language?: string[];
  queries?: string[];
  entities?: string[];
  good?: string;
  commits?: boolean;
  at?: string;
}

export interface SuspectKey extends Definition {
  root: string;
}

export interface FileAt {
  root: string;
  path: string;
  at: string;
}

export interface FileOfCommit extends FileAt {
  old_path: string | null;
}

/** A side is null where there was no such file. */
export interface FileSides {
  before: string | null;
  after: string | null;
}

export interface RevisionText {
  text: string;
  /** The line of each definition, by qualified name. */
  definitions: Record<string, number | undefined>;
}

export interface IndexStatus {
  repository: string;
  files: number;
  functions: number;
  pending_files: number;
  commits: number;
  indexed_commits: number;
}

/** The parameters of the notification `grepo/status`. */
export interface IndexState {
  root: string;
  state: "idle" | "indexing" | "ready" | "error";
  message: string;
}

export interface Commands {
  localizeIssue: { argument: Request; reply: Localization };
  localizeTest: { argument: Run; reply: Localization };
  localizeScript: { argument: Run; reply: Localization };
  restoreSuspects: { argument: Localization; reply: Localization };
  clearSuspects: { argument: undefined; reply: null };
  locateSuspect: { argument: SuspectKey; reply: Location | null };
  describeSuspect: { argument: SuspectKey & { at?: string }; reply: { tests: Place[] } };
  readRevision: { argument: FileAt; reply: RevisionText };
  readCommit: { argument: FileOfCommit; reply: FileSides };
  indexStatus: { argument: { repo?: string }; reply: IndexStatus };
  prepare: { argument: { repo?: string }; reply: null };
}
