import { common, createLowlight } from 'lowlight';
import type { ReactNode } from 'react';
import type { DiffLine } from '../../common/diff-lines.ts';
import { revealHidden } from '../../common/text.ts';

/** Lines are coloured in blocks, and only when shown, so a long diff costs no more than a short one. */
const BLOCK = { lines: 300, characters: 40_000 };
const LANGUAGES: Record<string, string> = {
  vue: 'xml',
  svelte: 'xml',
  htm: 'xml',
  gemfile: 'ruby',
  zsh: 'bash',
};

const lowlight = createLowlight(common);
type Node = ReturnType<typeof lowlight.highlight>['children'][number];

function colour(language: string, texts: string[]): ReactNode[][] {
  const lines: ReactNode[][] = [[]];
  function add(node: Node, className?: string): void {
    if (node.type === 'element')
      for (const child of node.children) add(child, [node.properties.className].flat().join(' '));
    if (node.type !== 'text') return;
    for (const [index, part] of node.value.split('\n').entries()) {
      if (index > 0) lines.push([]);
      const line = lines.at(-1);
      line?.push(
        <span key={line.length} className={className}>
          {revealHidden(part)}
        </span>,
      );
    }
  }
  const text = texts.join('\n');
  const isKnown = text.length <= BLOCK.characters && lowlight.registered(language);
  for (const node of lowlight.highlight(isKnown ? language : 'plaintext', text).children) add(node);
  return lines;
}

/** Returns the function that gives a line's text, in the colours of the file's language. */
export function highlighter(path: string, lines: readonly DiffLine[]): (index: number) => ReactNode {
  const ending = path.split(/[./]/).at(-1)?.toLowerCase() ?? '';
  const language = Object.hasOwn(LANGUAGES, ending) ? (LANGUAGES[ending] ?? '') : ending;
  const done = new Map<number, ReactNode>();
  const isCode = (index: number) => (lines[index]?.kind ?? 'hunk') !== 'hunk';

  function colourBlockAround(index: number): void {
    let first = index;
    while (first % BLOCK.lines > 0 && isCode(first - 1)) first -= 1;
    const block = [first];
    for (let next = first + 1; next % BLOCK.lines > 0 && isCode(next); next++) block.push(next);
    // A string or a comment may span lines, so each version is read as a text of its own.
    for (const absent of ['added', 'removed']) {
      const side = block.filter((at) => lines[at]?.kind !== absent);
      const texts = side.map((at) => lines[at]?.text ?? '');
      const coloured = colour(language, texts);
      for (const [position, at] of side.entries()) done.set(at, coloured[position]);
    }
  }

  return (index) => {
    if (!done.has(index)) colourBlockAround(index);
    return done.get(index);
  };
}
