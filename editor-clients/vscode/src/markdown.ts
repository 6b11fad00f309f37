/** Results as Markdown. Whatever comes from an issue or a repository stays text. */

import { type Cause, causesOf } from "./causes";
import { commitsOf, shortId } from "./commits";
import { optionsOf } from "./form";
import { revisionOf, type Search, subjectOf } from "./history";
import { notesOf } from "./notes";
import type { Commit, Hunk, Place, Suspect } from "./protocol";

const TESTS_NAMED = 3;
const MARKUP = /[\\`*_[\]<>&|~#$!]/g;

/** `tests` holds the tests of the first suspects, in their order. */
export function searchAsMarkdown(search: Search, tests: (Place[] | undefined)[]): string {
  const { form, reply } = search;
  const blocks = [
    `### Suspects for: ${escaped(subjectOf(search))}`,
    reply.results.map((suspect, index) => listItem(suspect, tests[index] ?? [])).join("\n"),
  ];
  const causes = causesOf(reply);
  if (causes.length > 0) blocks.push(causes.flatMap(causeItem).join("\n"));
  const commits = commitsOf(reply).map((commit) => `- ${commitLine(commit)}`);
  if (commits.length > 0) blocks.push("Commits that may have broken it:", commits.join("\n"));
  if (reply.tests.length > 0) {
    const items = reply.tests.map((test) => (test.command ? code(test.command) : testId(test)));
    blocks.push("Tests like the issue:", items.map((item) => `- ${item}`).join("\n"));
  }
  blocks.push(...notesOf(reply).map((note) => `Note: ${escaped(note)}`));
  if (optionsOf(form)) blocks.push(escaped(optionsOf(form)));
  if (reply.commit) {
    const where = revisionOf(search) ? "at" : "in a working tree based on";
    blocks.push(`Ranked by GREPO Localizer ${where} ${reply.commit.slice(0, 12)}.`);
  }
  return `${blocks.join("\n\n")}\n`;
}

export function suspectAsTooltip(suspect: Suspect): string {
  const { signature, excerpt, language = "python" } = suspect;
  const lines = excerpt.map(({ text }) => text);
  const source = signature ? [signature, ...lines.map((line) => `    ${line}`)] : lines;
  const fence = fenceFor(source.join("\n"), 3);
  return [
    ...(source.length > 0 ? [[fence + language, ...source, fence].join("\n")] : []),
    `${code(suspect.path)}, score ${suspect.score.toFixed(2)}`,
    reasonsOf(suspect).join("\n"),
  ].join("\n\n");
}

export function commitAsTooltip(commit: Commit, { lines }: Hunk): string {
  const fence = fenceFor(lines.join("\n"), 3);
  return [
    commitLine(commit),
    `Score ${commit.score.toFixed(2)}. It changed ${commit.functions.map(code).join(", ")}.`,
    ...(lines.length > 0 ? [[`${fence}diff`, ...lines, fence].join("\n")] : []),
  ].join("\n\n");
}

function commitLine({ id, date, subject }: Commit): string {
  return `${code(shortId(id))} ${date} ${escaped(subject)}`;
}

function listItem(suspect: Suspect, tests: Place[]): string {
  const number = `${suspect.rank}. `;
  const details = reasonsOf(suspect);
  if (tests.length > 0) details.push(`- tests: ${tests.map(testId).join(", ")}`);
  return [
    `${number}${suspect.name && `${code(suspect.name)} in `}${placeOf(suspect)}`,
    ...details.map((line) => " ".repeat(number.length) + line),
  ].join("\n");
}

function causeItem({ title, tests, suspects }: Cause): string[] {
  const more = tests.length > TESTS_NAMED ? ` and ${tests.length - TESTS_NAMED} more` : "";
  const failing = tests.slice(0, TESTS_NAMED).map(code).join(", ") + more;
  return [
    `- ${escaped(title)}`,
    ...(failing ? [`  - fails: ${failing}`] : []),
    `  - suspects: ${suspects.map(({ name, path }) => code(name || path)).join(", ")}`,
  ];
}

function reasonsOf(suspect: Suspect): string[] {
  const lines = suspect.reasons.map(({ kind, text }) => `- ${escaped(`${kind}: ${text}`)}`);
  const others = suspect.changes_with.map((symbol) => code(symbol));
  return others.length > 0 ? [...lines, `- likely changes with: ${others.join(", ")}`] : lines;
}

function placeOf(suspect: Suspect): string {
  return code(`${suspect.path}:${suspect.focus_lines[0] ?? suspect.start_line}`);
}

/** Python's is as pytest takes it: `tests/test_io.py::TestReader::test_empty`. */
function testId({ path, name }: Place): string {
  return code(`${path}::${path.endsWith(".py") ? name.replaceAll(".", "::") : name}`);
}

/** No escape keeps every renderer from linking an address or a mention, so those become code. */
function escaped(text: string): string {
  return oneLine(text)
    .split(" ")
    .map((word) => (/:\/\/|www\.|@\w/.test(word) ? code(word) : word.replace(MARKUP, "\\$&")))
    .join(" ");
}

function code(text: string): string {
  const fence = fenceFor(text, 1);
  const padding = text.includes("`") ? " " : "";
  return fence + padding + oneLine(text) + padding + fence;
}

function fenceFor(text: string, shortest: number): string {
  const runs = text.match(/`+/g) ?? [];
  return "`".repeat(Math.max(shortest, ...runs.map((run) => run.length + 1)));
}

function oneLine(text: string): string {
  return text.replace(/\p{Cc}+/gu, " ");
}
