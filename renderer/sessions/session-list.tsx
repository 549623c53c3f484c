import './session-list.css';
import { useVirtualizer } from '@tanstack/react-virtual';
import { type KeyboardEvent, type RefObject, useEffect, useEffectEvent, useState } from 'react';
import type { Session } from '../../common/session.ts';
import { useApp } from '../shell/app-context.ts';
import { useKeys } from '../shell/keys.ts';
import { canJump } from './actions.ts';
import type { ListOptions } from './list-toolbar.tsx';
import { SectionHeading } from './section-heading.tsx';
import type { Section } from './sections.ts';
import { SessionRow } from './session-row.tsx';

const ROW_PX = 70;
const TEAMMATE_PX = 48;
const HEADING_PX = 34;
const PAGE_ROWS = 8;

interface ListProps {
  ref: RefObject<HTMLDivElement | null>;
  sections: Section[];
  options: ListOptions;
  selectedId: string | undefined;
  onSelect: (id: string) => void;
  onOpen: (id: string, focus: boolean) => void;
  onJump: (id: string) => Promise<void>;
}

const rowId = (id: string) => `session-${encodeURIComponent(id)}`;

export function SessionList({ ref, ...props }: ListProps) {
  const { sections, options, selectedId, onSelect, onOpen, onJump } = props;
  const { mutedProjects, rowClick } = useApp().settings;
  const [folds, setFolds] = useState<Record<string, boolean>>({ scripted: true, closed: false });
  // While the user filters, no match is folded away.
  const chosenFold = ({ key }: Section) => (options.filter ? undefined : folds[key]);
  const items = sections.flatMap((section): (Section | Session)[] =>
    chosenFold(section) ? [section] : [section, ...section.rows],
  );
  const rows = items.filter((item) => 'id' in item);
  const standAlone = new Set(sections.flatMap(({ sessions }) => sessions));
  const selected = rows.find(({ id }) => id === selectedId);
  const keys = items.map((item) => ('id' in item ? `session ${item.id}` : item.key));
  const heights = items.map((item) =>
    'id' in item ? (standAlone.has(item) ? ROW_PX : TEAMMATE_PX) : HEADING_PX,
  );

  // oxlint-disable-next-line react/incompatible-library -- Concerns only the React Compiler, which is not used.
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => ref.current,
    getItemKey: (index) => keys[index] ?? index,
    estimateSize: (index) => heights[index] ?? ROW_PX,
    overscan: 4,
    paddingEnd: 6,
    scrollPaddingStart: HEADING_PX,
    scrollPaddingEnd: 6,
  });
  const reveal = useEffectEvent((id: string) => {
    const index = items.findIndex((item) => 'id' in item && item.id === id);
    if (index >= 0) virtualizer.scrollToIndex(index);
  });
  // A narrow window hides the list behind the details.
  const showing = Boolean(virtualizer.scrollRect?.height);
  useEffect(() => {
    if (selectedId && showing) reveal(selectedId);
  }, [selectedId, showing, options.filter, options.agent, options.byRepository]);

  const activate = (session: Session) =>
    canJump(session) ? void onJump(session.id) : onOpen(session.id, true);

  function click(session: Session): void {
    if (rowClick === 'details' || !canJump(session)) return onOpen(session.id, false);
    onSelect(session.id);
    void onJump(session.id);
  }

  function move(step: number): void {
    const next =
      rows[Math.max(0, Math.min(rows.length - 1, (selected ? rows.indexOf(selected) : -1) + step))];
    if (next) onSelect(next.id);
  }
  useKeys({
    down: () => move(1),
    up: () => move(-1),
    jump: selected && (() => activate(selected)),
    fold: () => setFolds({ scripted: !folds.scripted, closed: !folds.scripted }),
  });

  function onKeyDown(event: KeyboardEvent): void {
    if (event.target !== event.currentTarget || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: PAGE_ROWS,
      PageUp: -PAGE_ROWS,
      End: Infinity,
      Home: -Infinity,
    }[event.key];
    if (step) move(step);
    else if (selected && (event.key === 'ArrowRight' || event.key === ' ')) onOpen(selected.id, true);
    else return;
    event.preventDefault();
  }

  const drawn = virtualizer.getVirtualItems();
  const isSelectedDrawn = selected && drawn.some(({ index }) => items[index] === selected);
  return (
    <div
      ref={ref}
      className="session-list"
      role="grid"
      aria-label="Sessions"
      aria-rowcount={items.length}
      aria-activedescendant={isSelectedDrawn ? rowId(selected.id) : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div role="rowgroup" style={{ height: virtualizer.getTotalSize() }}>
        {drawn.map(({ index, key, start, size }) => {
          const item = items[index];
          const place = { role: 'row', 'aria-rowindex': index + 1, style: { top: start, height: size } };
          if (!item) return null;
          return 'id' in item ? (
            <div
              key={key}
              {...place}
              id={rowId(item.id)}
              aria-selected={item === selected}
              onClick={() => click(item)}
              onDoubleClick={() => rowClick === 'details' && activate(item)}
            >
              <SessionRow
                session={item}
                isUnderLead={!standAlone.has(item)}
                agentName={options.names.get(item.agent)}
                allFigures={options.allFigures}
                isProjectMuted={mutedProjects.includes(item.projectPath ?? '')}
                clickJumps={rowClick === 'jump'}
                onJump={onJump}
                onOpen={onOpen}
              />
            </div>
          ) : (
            <div key={key} {...place}>
              <SectionHeading
                section={item}
                folded={chosenFold(item)}
                onToggle={() => setFolds({ ...folds, [item.key]: !folds[item.key] })}
              />
            </div>
          );
        })}
      </div>
    </div>
  );
}
