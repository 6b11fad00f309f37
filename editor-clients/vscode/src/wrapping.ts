/** Text in short lines, for rows that cannot wrap. */

// Where a long word may break: `src/|pkg/|io.|py`, `read_|header`, `Buffered|Reader`
const JOINT = /(?<=[/._-])|(?<=\p{Ll})(?=\p{Lu})/u;
const DOUBLE_WIDTH = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{EPres}]/gu;
const BROAD = /[\p{Lu}\d]/gu;
const BROAD_EXTRA = 0.3;

/** `width` counts small letters. Only a word that is longer than a line is broken. */
export function wrapped(text: string, width: number): string[] {
  const fits = (line: string) => widthOf(line) <= width;
  const lines = [];
  let line = "";
  for (const word of text.split(/\s+/)) {
    const parts = fits(word) ? [word] : word.split(JOINT);
    const pieces = parts.flatMap((part) => (fits(part) ? [part] : Array.from(part)));
    for (const [index, piece] of pieces.entries()) {
      const longer = line && index === 0 ? `${line} ${piece}` : line + piece;
      if (!fits(longer)) lines.push(line);
      line = fits(longer) ? longer : piece;
    }
  }
  return [...lines, line];
}

function widthOf(text: string): number {
  const count = (pattern: RegExp) => text.match(pattern)?.length ?? 0;
  return Array.from(text).length + count(DOUBLE_WIDTH) + BROAD_EXTRA * count(BROAD);
}
