import { useVirtualizer } from '@tanstack/react-virtual';
import { type Ref, useImperativeHandle, useMemo, useRef, useState } from 'react';
import { type DiffLine, pairLines } from '../../common/diff-lines.ts';
import { type CommentPlace, isSamePlace, placeName } from '../../common/draft.ts';
import { revealHidden } from '../../common/text.ts';
import { useKeys } from '../shell/keys.ts';
import { setComment, useDraft } from './drafts.ts';
import { highlighter } from './highlight.tsx';
import { ReplyField } from './reply-field.tsx';

const LINE_HEIGHT = 19;
const SIGNS = { added: '+', removed: '−', same: '', hunk: '' };

export interface Cursor {
  step(lines: number): void;
}

interface Props {
  ref: Ref<Cursor>;
  sessionId: string;
  /** The name under which comments go to the agent. */
  file: string;
  lines: DiffLine[];
  isSplit: boolean;
  /** Gives the focus back to the view, which keeps it from one file to the next. */
  onLeave: () => void;
}

/** One file's lines, with a cursor and the comments on them. Another file needs another `key`. */
export function DiffLines({ ref, sessionId, file, lines, isSplit, onLeave }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const { comments } = useDraft(sessionId);
  const [cursor, setCursor] = useState(() => lines.findIndex(({ kind }) => SIGNS[kind]));
  const [editing, setEditing] = useState<CommentPlace | null>(null);
  const highlightLine = useMemo(() => highlighter(file, lines), [file, lines]);
  const rows = useMemo(
    (): (number | null)[][] => (isSplit ? pairLines(lines) : lines.map((_, index) => [index])),
    [lines, isSplit],
  );
  // oxlint-disable-next-line react/incompatible-library -- The React compiler is not used.
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE_HEIGHT,
    overscan: 20,
    scrollPaddingStart: 2 * LINE_HEIGHT,
    scrollPaddingEnd: 3 * LINE_HEIGHT,
    paddingEnd: 8,
  });

  const commentPlace = ({ oldNumber, newNumber }: DiffLine): CommentPlace => ({
    file,
    line: newNumber ?? oldNumber ?? 0,
    isRemoved: newNumber === null,
  });

  function moveTo(index: number): void {
    setCursor(index);
    list.scrollToIndex(rows.findIndex((row) => row.includes(index)));
  }

  function step(by: number): void {
    const index = Math.max(1, Math.min(lines.length - 1, cursor + by));
    moveTo(lines[index]?.kind === 'hunk' ? index + Math.sign(by) : index);
  }

  function comment(index: number): void {
    const line = lines[index];
    if (!line || line.kind === 'hunk') return;
    moveTo(index);
    setEditing(commentPlace(line));
  }

  useKeys({ comment: () => comment(cursor) });
  useImperativeHandle(ref, () => ({ step }));

  function commentOn(line: DiffLine) {
    const place = commentPlace(line);
    const text = comments.find((other) => isSamePlace(other, place))?.text ?? '';
    const isEdited = editing !== null && isSamePlace(editing, place);
    if (line.kind === 'hunk' || (!text && !isEdited)) return null;
    return (
      <div key={placeName(place)} className="diff-comment">
        <ReplyField
          ref={(field) => void (isEdited && field?.focus())}
          aria-label={`Comment on ${placeName(place)}`}
          placeholder="Comment on this line. It goes with your reply."
          value={text}
          onChange={(next) =>
            setComment(sessionId, place, next ? { ...place, code: line.text, text: next } : null)
          }
          onFocus={() => isEdited || setEditing(place)}
          onBlur={() => setEditing(null)}
          onEnter={onLeave}
          onKeyDown={(event) => {
            if (event.key !== 'Escape') return;
            event.preventDefault();
            onLeave();
          }}
        />
      </div>
    );
  }

  function cell(index: number | null, side: number) {
    const line = index === null ? undefined : lines[index];
    if (index === null || !line) return <div key={side} className="diff-cell" data-kind="none" />;
    const numbers = [line.oldNumber, line.newNumber];
    return (
      <div
        key={side}
        className="diff-cell"
        data-kind={line.kind}
        aria-current={index === cursor || undefined}
        onClick={() => setCursor(index)}
      >
        <span className="diff-numbers" title="Comment on this line" onClick={() => comment(index)}>
          {(isSplit ? [numbers[side]] : numbers).map((number, column) => (
            <span key={column}>{number}</span>
          ))}
        </span>
        <span className="diff-sign">{SIGNS[line.kind]}</span>
        <code>
          {highlightLine(index)}
          {line.lacksBreak && <span className="diff-aside"> no line break at the end</span>}
        </code>
      </div>
    );
  }

  return (
    <div ref={scroller} className="diff-lines" role="group" aria-label="Lines" tabIndex={0}>
      <div style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start }) => {
          const row = rows[index] ?? [];
          const own = [...new Set(row)].flatMap((at) => (at === null ? [] : (lines[at] ?? [])));
          return (
            <div key={index} ref={list.measureElement} data-index={index} style={{ top: start }}>
              {own[0]?.kind === 'hunk' ? (
                <div className="diff-hunk truncate">{revealHidden(own[0].text)}</div>
              ) : (
                <div className="diff-row">{row.map(cell)}</div>
              )}
              {own.map(commentOn)}
            </div>
          );
        })}
      </div>
    </div>
  );
}
