/** Failures with several causes, each with its own suspects. */

import type { Definition, Localization, Suspect } from "./protocol";

export interface Cause {
  title: string;
  tests: string[];
  /** Best first. Each has the rank of its mark in the editor, or 0 if it has none. */
  suspects: Suspect[];
}

/** None, unless there are several. */
export function causesOf({ results, failures = [] }: Localization): Cause[] {
  if (failures.length < 2) return [];
  return failures.map(({ tests, message, results: own }, index) => ({
    title: `Cause ${index + 1}${message && `: ${message}`}`,
    tests,
    suspects: own.map((one) => ({ ...one, rank: results.find(sameAs(one))?.rank ?? 0 })),
  }));
}

/** The results that no cause lists. */
export function othersOf({ results }: Localization, causes: Cause[]): Suspect[] {
  return results.filter((one) => !causes.some(({ suspects }) => suspects.some(sameAs(one))));
}

export function sameAs({ path, name }: Definition): (other: Definition) => boolean {
  return (other) => other.path === path && other.name === name;
}
