/** The places that an issue's text can come from, besides the Issue view. */

import * as vscode from "vscode";
import { Failure } from "./failures";

export interface Source {
  issue: string;
  /** The file or folder that it came from. */
  near?: vscode.Uri;
}

// https://github.com/pallets/flask/issues/4834, pallets/flask#4834, #4834
const LINK = /^(https?:\/\/\S+|([\w.-]+\/[\w.-]+)?#\d+)$/;

export function fromSelection(): Source {
  const editor = vscode.window.activeTextEditor;
  const selections = editor?.selections.toSorted((a, b) => a.start.compareTo(b.start)) ?? [];
  const issue = selections.map((selection) => editor?.document.getText(selection)).join("\n");
  if (!issue.trim()) throw new Failure("nothing is selected: select the issue's text first");
  return { issue, near: editor?.document.uri };
}

export async function fromClipboard(): Promise<Source> {
  const issue = await vscode.env.clipboard.readText();
  if (!issue.trim()) throw new Failure("the clipboard holds no text: copy the issue first");
  return { issue };
}

/** VS Code gives extensions a terminal's selection only by way of the clipboard. */
export async function fromTerminal(): Promise<Source> {
  const { clipboard } = vscode.env;
  const saved = await clipboard.readText();
  if (!saved) await confirmReplacingClipboard();
  try {
    await clipboard.writeText("");
    await vscode.commands.executeCommand("workbench.action.terminal.copySelection");
    const issue = await clipboard.readText();
    if (!issue.trim()) throw new Failure("nothing is selected in the terminal: select the error");
    return { issue, near: vscode.window.activeTerminal?.shellIntegration?.cwd };
  } finally {
    await clipboard.writeText(saved);
  }
}

/** An extension can neither see nor put back anything but text. */
async function confirmReplacingClipboard(): Promise<void> {
  const question = "Read the terminal's selection through the clipboard?";
  const detail = "If you have copied an image or a file, you will have to copy it again.";
  if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, "Continue"))) {
    throw new vscode.CancellationError();
  }
}

export async function fromLink(): Promise<Source> {
  const normal = (text: string) => text.trim().replace(/^\d+$/, "#$&");
  const link = await vscode.window.showInputBox({
    title: "Localize a GitHub issue",
    placeHolder: "The issue's URL, #123 or owner/repo#123",
    ignoreFocusOut: true,
    validateInput: (text) =>
      !text || LINK.test(normal(text)) ? undefined : "Give a URL, #123 or owner/repo#123.",
  });
  if (!link?.trim()) throw new vscode.CancellationError();
  return { issue: normal(link) };
}
