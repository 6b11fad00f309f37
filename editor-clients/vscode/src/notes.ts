/** A reply's notes, in the words of VS Code's form and settings. */

import { OPTION_LABELS } from "./form";
import type { Localization } from "./protocol";

const MOST_NOTE_ROWS = 3;
// `under`, or `include_tests` (`--include-tests`)
const OPTION = /`(\w+)`(?: \(`--[\w-]+`\))?/g;
/** By the names that notes give them, which are those of `grepo.localizeIssue`'s arguments. */
const OPTIONS = new Map([
  ["under", `"${OPTION_LABELS.under}"`],
  ["language", `"${OPTION_LABELS.language}"`],
  ["good", `"${OPTION_LABELS.good}"`],
  ["entities", `"${OPTION_LABELS.entities}"`],
  ["queries", `"${OPTION_LABELS.queries}"`],
  ["include_tests", "the setting grepo.includeTests"],
  ["exclude", "the setting grepo.exclude"],
]);

export function notesOf({ notes }: Localization): string[] {
  return notes.map((note) =>
    note
      .replace(OPTION, (quoted, name: string) => OPTIONS.get(name) ?? quoted)
      .replace(/with `--repo [^`]+`/, "as a workspace folder of its own"),
  );
}

/** The notes that get a row each, and the rest, which share one. */
export function foldNotes(notes: string[]): [shown: string[], folded: string[]] {
  const shown = notes.length > MOST_NOTE_ROWS ? MOST_NOTE_ROWS - 1 : notes.length;
  return [notes.slice(0, shown), notes.slice(shown)];
}

export function asSentence(note: string): string {
  const capitalized = note.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
  return /[.!?]$/.test(note) ? capitalized : `${capitalized}.`;
}
