/** Earlier searches, newest first, in the workspace's storage. */

import type { Memento } from "vscode";
import { completed, type Form, titleOf } from "./form";
import type { Localization } from "./protocol";

const KEY = "searches";
const VERSION = 1;
const MOST_SEARCHES = 30;
// VS Code loads the whole of an extension's storage at once. The newest search is not counted.
const MOST_CHARACTERS = 1_000_000;

export interface Search {
  form: Form;
  /** As it was ranked: its lines go with its commit. */
  reply: Localization;
  /** Milliseconds since 1970. */
  time: number;
}

/** The commit that was read in place of the working tree, if any. */
export function revisionOf({ form, reply }: Search): string | undefined {
  return form.at.trim() && reply.commit ? reply.commit : undefined;
}

/** What was run, or else the issue's title. */
export function subjectOf({ form, reply }: Search): string {
  return reply.ran ?? titleOf(form.issue);
}

export class History {
  constructor(private readonly storage: Pick<Memento, "get" | "update">) {}

  list(): Search[] {
    const { version, searches } = this.stored();
    if (version !== VERSION) return [];
    return searches.map((search) => ({ ...search, form: completed(search.form) }));
  }

  /** A search that is run again takes the place of its earlier run. */
  async add(search: Search): Promise<void> {
    if (this.stored().version !== VERSION) return; // A newer release's are left as they are.
    const others = this.list().filter((other) => identityOf(other) !== identityOf(search));
    const searches = [withoutValues(search)];
    let room = MOST_CHARACTERS;
    for (const other of others.slice(0, MOST_SEARCHES - 1)) {
      const size = JSON.stringify(other).length;
      if (size > room) continue;
      room -= size;
      searches.push(other);
    }
    await this.storage.update(KEY, { version: VERSION, searches });
  }

  async forget(): Promise<void> {
    await this.storage.update(KEY, undefined);
  }

  private stored(): { version: number; searches: Search[] } {
    return this.storage.get(KEY) ?? { version: VERSION, searches: [] };
  }
}

/** A run's error may quote a secret that the user has never seen, so only its type is stored. */
function withoutValues(search: Search): Search {
  if (!search.reply.ran) return search;
  const failures = search.reply.failures?.map((group) => ({
    ...group,
    message: group.message.split(":")[0] ?? "",
  }));
  return { ...search, reply: { ...search.reply, failures } };
}

function identityOf({ form, reply }: Search): string {
  return JSON.stringify(Object.entries({ ...form, repo: reply.root, ran: reply.ran }).sort());
}
