/** The commits that may have brought the bug in. */

import type { Commit, Hunk, Localization } from "./protocol";

const SHORT_COMMIT = 7;

export const NO_COMMITS = "No commit that could be read has changed the suspects' code.";

/** None, unless they were asked for or the bug seems to be a regression. */
export function commitsOf({ commits = [], show_commits }: Localization): Commit[] {
  return show_commits ? commits : [];
}

export function shortId(id: string): string {
  return id.slice(0, SHORT_COMMIT);
}

/** `Reader.read`, or a module's path. */
export function nameIn(symbol: string): string {
  return symbol.split("::").at(-1) ?? symbol;
}

/** Its first. Where its diffs were not read, the top of the suspect's file stands in. */
export function hunkOf({ hunks: [hunk], functions: [symbol = ""] }: Commit): Hunk {
  const [path = ""] = symbol.split("::");
  return hunk ?? { function: symbol, path, old_path: null, start_line: 1, lines: [] };
}

/** The line of its first change, after the commit. */
export function changedLine({ start_line, lines }: Hunk): number {
  const context = lines.findIndex((line) => !line.startsWith(" "));
  return start_line + Math.max(context, 0);
}
