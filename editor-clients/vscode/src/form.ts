/** The Issue view's form, and the messages between the extension and that webview. */

import type { Request } from "./protocol";

/** Each field as it was typed. `repo` is a workspace folder's URI, or empty for automatic. */
export type Form = Record<keyof typeof EMPTY_FORM, string>;

export const EMPTY_FORM = {
  issue: "",
  repo: "",
  under: "",
  language: "",
  good: "",
  at: "",
  entities: "",
  queries: "",
};

/** The fields that belong to one issue, as the page labels them. */
export const OPTION_LABELS = {
  at: "At revision",
  under: "Only under",
  language: "Languages",
  good: "Worked in",
  entities: "Names",
  queries: "Phrases",
};
export const OPTIONS = Object.keys(OPTION_LABELS) as (keyof typeof OPTION_LABELS)[];

export type ToWebview =
  | { type: "focus" }
  | { type: "fill"; form: Form }
  | { type: "stored"; form: Form }
  | { type: "folders"; folders: { name: string; uri: string }[] };

export type FromWebview = { type: "ready" } | { type: "settings" } | { type: "run"; form: Form };

const LONGEST_TITLE = 80;

/** One that was stored may lack a field that is newer. */
export function completed(stored: Partial<Form>): Form {
  return { ...EMPTY_FORM, ...stored };
}

export function requestOf(form: Form): Request {
  return {
    issue: form.issue,
    under: listOf(form.under),
    language: listOf(form.language),
    entities: listOf(form.entities),
    queries: listOf(form.queries),
    good: form.good.trim() || undefined,
    at: form.at.trim() || undefined,
  };
}

/** `At revision: v2 · Only under: src`, or nothing. */
export function optionsOf(form: Form): string {
  return OPTIONS.filter((name) => form[name].trim())
    .map((name) => `${OPTION_LABELS[name]}: ${form[name].trim()}`)
    .join(" · ");
}

/** An issue's first line. A bare traceback's first line says nothing, so its error stands in. */
export function titleOf(issue: string): string {
  const lines = issue.split(/[\r\n]+/).filter((line) => line.trim());
  const error = lines[0]?.trim().startsWith("Traceback (")
    ? lines.slice(1).find((line) => /^\S/.test(line))
    : undefined;
  const title = (error ?? lines[0] ?? "").trim().replace(/^#+\s+/, "");
  const characters = Array.from(title.slice(0, 2 * LONGEST_TITLE + 1));
  return characters.length > LONGEST_TITLE
    ? `${characters.slice(0, LONGEST_TITLE - 1).join("")}…`
    : title;
}

function listOf(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}
