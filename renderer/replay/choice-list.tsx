import { useVirtualizer } from '@tanstack/react-virtual';
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef } from 'react';

interface Props<Item> {
  label: string;
  items: readonly Item[];
  rowHeight: number;
  /** An index, or -1. */
  chosen: number;
  onChoose: (item: Item) => void;
  /** A click or Enter, as against passing over with the arrow keys. */
  onActivate?: () => void;
  /** Makes it a tree. */
  treeLevel?: (item: Item) => number;
  children: (item: Item) => ReactNode;
}

const PADDING = 6;

/** A list of any length with one chosen row. It is one tab stop, and draws only the rows in view. */
export function ChoiceList<Item>({
  label,
  items,
  rowHeight,
  chosen,
  onChoose,
  onActivate,
  treeLevel,
  children,
}: Props<Item>) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  // oxlint-disable-next-line react/incompatible-library -- The React compiler is not used.
  const list = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 6,
    paddingStart: PADDING,
    paddingEnd: PADDING,
  });
  useEffect(() => {
    if (chosen >= 0) list.scrollToIndex(chosen);
  }, [list, chosen]);
  const rows = list.getVirtualItems();

  function move(event: KeyboardEvent): void {
    if (event.key === 'Enter') {
      // Or the same key would go on to press whatever takes the focus.
      event.preventDefault();
      if (chosen >= 0) onActivate?.();
    }
    const page = Math.floor(event.currentTarget.clientHeight / rowHeight);
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[
      event.key
    ];
    if (step === undefined) return;
    event.preventDefault();
    const item = items[Math.max(0, Math.min(items.length - 1, chosen + step))];
    if (item) onChoose(item);
  }

  return (
    <div
      ref={scroller}
      className="replay-list"
      role={treeLevel ? 'tree' : 'listbox'}
      aria-label={label}
      aria-activedescendant={rows.some(({ index }) => index === chosen) ? `${id}${chosen}` : undefined}
      tabIndex={0}
      onKeyDown={move}
    >
      <div role="none" style={{ height: list.getTotalSize() }}>
        {rows.map(({ index, start }) => {
          const item = items[index];
          return (
            item && (
              <div
                key={index}
                id={`${id}${index}`}
                className="replay-choice"
                role={treeLevel ? 'treeitem' : 'option'}
                aria-selected={index === chosen}
                {...(treeLevel
                  ? { 'aria-level': treeLevel(item) }
                  : { 'aria-posinset': index + 1, 'aria-setsize': items.length })}
                style={{ top: start, height: rowHeight }}
                onClick={() => {
                  onChoose(item);
                  onActivate?.();
                }}
              >
                {children(item)}
              </div>
            )
          );
        })}
      </div>
    </div>
  );
}
