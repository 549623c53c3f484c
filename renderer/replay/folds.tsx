import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatCount } from '../../common/format.ts';
import { Button, CopyButton } from '../ui/button.tsx';
import { CodeBlock } from '../ui/code.tsx';

const FIRST_CHARACTERS = 20_000;
const FIRST_ITEMS = 30;

/** What is inside is drawn only while it is open. */
export function Fold({
  summary,
  open = false,
  children,
}: {
  summary: ReactNode;
  open?: boolean;
  children: ReactNode;
}) {
  const [isOpen, setIsOpen] = useState(open);
  return (
    <details className="replay-fold" open={isOpen} onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary>
        <ChevronRight />
        {summary}
      </summary>
      {isOpen && <div className="stack">{children}</div>}
    </details>
  );
}

function More({
  left,
  noun,
  onClick,
  children,
}: {
  left: number;
  noun: string;
  onClick: () => void;
  children?: ReactNode;
}) {
  if (left <= 0) return null;
  return (
    <div className="cluster">
      <Button small onClick={onClick}>
        Show more
      </Button>
      <span className="muted small">
        {formatCount(left)} more {noun}
      </span>
      {children}
    </div>
  );
}

/** Laying out megabytes at once would freeze the window. */
export function LongText({ text, draw }: { text: string; draw: (start: string) => ReactNode }) {
  const [limit, setLimit] = useState(FIRST_CHARACTERS);
  return (
    <>
      {draw(text.slice(0, limit))}
      <More left={text.length - limit} noun="characters" onClick={() => setLimit(limit * 4)}>
        <CopyButton text={text} label="Copy all of it" />
      </More>
    </>
  );
}

export function LongCode({ text, title, maxHeight }: { text: string; title?: string; maxHeight?: number }) {
  return (
    <LongText text={text} draw={(start) => <CodeBlock text={start} title={title} maxHeight={maxHeight} />} />
  );
}

export function LongList<Item>({
  items,
  children,
}: {
  items: Item[];
  children: (item: Item, index: number) => ReactNode;
}) {
  const [limit, setLimit] = useState(FIRST_ITEMS);
  return (
    <>
      {items.slice(0, limit).map(children)}
      <More left={items.length - limit} noun="to come" onClick={() => setLimit(limit * 4)} />
    </>
  );
}
