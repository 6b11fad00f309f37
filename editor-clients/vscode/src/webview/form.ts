/** The script of the Issue view's page. Text enters the page only as values and text nodes. */

import {
  completed,
  EMPTY_FORM,
  type Form,
  type FromWebview,
  OPTIONS,
  type ToWebview,
} from "../form";

interface State {
  version: 1;
  form: Form;
  /** Whether it has typed text that no earlier search holds. Such a draft is never overwritten. */
  draft: boolean;
}

declare function acquireVsCodeApi(): {
  postMessage(message: FromWebview): void;
  getState(): State | { version: 0 } | undefined;
  setState(state: State): void;
};

const NAMES = Object.keys(EMPTY_FORM) as (keyof Form)[];
const TYPED = NAMES.filter((name) => name !== "repo");

const host = acquireVsCodeApi();
const element = (id: string) => document.getElementById(id) as HTMLInputElement;
const saved = host.getState();
let state: State =
  saved?.version === 1
    ? { ...saved, form: completed(saved.form) }
    : { version: 1, form: EMPTY_FORM, draft: false };
/** What can be had again: from an earlier search, or from where a command took it. */
let recoverable = state.draft ? EMPTY_FORM : state.form;
/** What was last run. Its options end with its issue. */
let searched = recoverable;
let isReplacingIssue = false;

function remember(form = read()): void {
  const draft = TYPED.some((name) => form[name].trim() && form[name] !== recoverable[name]);
  state = { version: 1, form, draft };
  host.setState(state);
  const count = OPTIONS.filter((name) => form[name].trim()).length;
  element("toggle").textContent = count > 0 ? `Options (${count})` : "Options";
}

function read(): Form {
  return Object.fromEntries(NAMES.map((name) => [name, element(name).value])) as Form;
}

function write(form: Form): void {
  for (const name of NAMES) {
    // Assigning the same text would still move the caret and drop the undo history.
    if (element(name).value !== form[name]) element(name).value = form[name];
  }
  element("issue").scrollTop = 0;
  remember(form); // The page lacks its folder until the folders are listed.
}

/** An option that was typed since the last search is meant for the new issue, and stays. */
function dropSearchedOptions(): void {
  for (const name of OPTIONS) {
    if (element(name).value === searched[name]) element(name).value = "";
  }
  searched = EMPTY_FORM;
}

function run(): void {
  searched = read();
  write(searched);
  host.postMessage({ type: "run", form: searched });
}

function listFolders(folders: { name: string; uri: string }[]): void {
  const select = element("repo");
  const choices = folders.map(({ name, uri }) => new Option(name, uri));
  select.replaceChildren(new Option("The active file's folder", ""), ...choices);
  select.value = folders.some(({ uri }) => uri === state.form.repo) ? state.form.repo : "";
  select.hidden = folders.length < 2;
}

window.addEventListener("message", ({ data }: MessageEvent<ToWebview>) => {
  switch (data.type) {
    case "folders":
      listFolders(data.folders);
      break;
    case "fill":
      if (state.draft) break;
      recoverable = searched = data.form;
      write(data.form);
      break;
    case "stored":
      recoverable = data.form;
      remember();
      break;
    case "focus":
      element("issue").focus();
      // So that a paste replaces the last issue.
      if (element("issue").value === recoverable.issue) element("issue").select();
  }
});

element("issue").addEventListener("beforeinput", () => {
  const { value, selectionStart, selectionEnd } = element("issue");
  isReplacingIssue = !(value.slice(0, selectionStart ?? 0) + value.slice(selectionEnd ?? 0)).trim();
});

element("issue").addEventListener("input", () => {
  const { value } = element("issue");
  if ((isReplacingIssue || !value.trim()) && value !== searched.issue) dropSearchedOptions();
});

document.addEventListener("input", () => remember());

document.addEventListener("keydown", (event) => {
  const runs = event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement;
  if (event.key !== "Enter" || event.isComposing || !runs) return;
  event.preventDefault();
  event.stopPropagation(); // VS Code would run its own binding of these keys too.
  run();
});

element("run").addEventListener("click", run);
element("settings").addEventListener("click", () => host.postMessage({ type: "settings" }));
element("toggle").addEventListener("click", () => {
  const options = element("options");
  options.hidden = !options.hidden;
  element("toggle").ariaExpanded = String(!options.hidden);
  if (!options.hidden) element("actions").scrollIntoView();
});

if (navigator.userAgent.includes("Mac")) element("keys").textContent = "⌘Enter";
write(state.form);
host.postMessage({ type: "ready" });
