import { EMPTY_FORM } from "../src/form";
import type { Search } from "../src/history";
import type { Localization, Suspect } from "../src/protocol";

export const SUSPECT: Suspect = {
  rank: 1,
  kind: "function",
  language: "python",
  path: "pkg/io.py",
  name: "Reader.__init__",
  start_line: 120,
  focus_lines: [133, 121],
  score: 0.421,
  signature: "def __init__(self, path)",
  excerpt: [{ line: 133, text: "self.header = lines[0]" }],
  reasons: [{ kind: "traceback", text: "innermost frame, line 133" }],
  changes_with: [],
};

export function searchFor(issue: string, reply: Partial<Localization> = {}): Search {
  return {
    form: { ...EMPTY_FORM, issue },
    reply: { root: "file:///a", commit: null, results: [SUSPECT], tests: [], notes: [], ...reply },
    time: 0,
  };
}
