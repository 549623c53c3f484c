import path from 'node:path';
import type { Overlap } from '../../common/changes.ts';
import { sessionName } from '../../common/queue.ts';
import type { Session } from '../../common/session.ts';
import { oneLine } from '../../common/text.ts';
import type { Edits, EditsCursor } from '../history/edits.ts';
import type { SessionTable } from '../sessions/table.ts';
import type { Clock } from '../system/clock.ts';
import { realFolder } from '../system/folders.ts';
import { findTree } from './repository.ts';

const GATHER_MS = 2000;
const MAX_LISTED = { sessions: 20, files: 20 };

interface Options {
  table: SessionTable;
  clock: Clock;
  signal: AbortSignal;
  readEdits(wanted: { id: string; from: EditsCursor }[]): Promise<Edits[]>;
}

interface Editor {
  id: string;
  name: string;
  cwd: string | null;
  tree: string | null;
  /** The calls that edited each file, by its real path. */
  calls: Map<string, Set<string>>;
  next: EditsCursor;
}

const sessionLabel = (session: Session) =>
  oneLine(session.title ?? session.lastUserMessage ?? sessionName(session), 60);

/** A fork's transcript repeats the calls that were made before it, which are no clash. */
function areDistinct(calls: Set<string>, others: Set<string> | undefined): boolean {
  return !!others && [...calls].some((id) => !others.has(id)) && [...others].some((id) => !calls.has(id));
}

function findOverlaps(own: Editor, all: Editor[]): Overlap[] {
  const shown = (file: string) =>
    own.tree && file.startsWith(own.tree + path.sep)
      ? path.relative(own.tree, file).replaceAll(path.sep, '/')
      : file;
  return all
    .filter((other) => other !== own)
    .map(({ id, name, tree, calls }) => ({
      id,
      name,
      sharesTree: tree !== null && tree === own.tree,
      files: [...own.calls]
        .filter(([file, ownCalls]) => areDistinct(ownCalls, calls.get(file)))
        .slice(0, MAX_LISTED.files)
        .map(([file]) => shown(file)),
    }))
    .filter(({ sharesTree, files }) => sharesTree || files.length > 0)
    .toSorted((a, b) => b.files.length - a.files.length)
    .slice(0, MAX_LISTED.sessions);
}

/**
 * Tells each live session which others share its working tree or its files. Git cannot say who wrote a file, so the
 * agents' own edits do. Returns the function to call when the history has read more of a session.
 */
export function followOverlaps({ table, clock, signal, readEdits }: Options): (id: string) => void {
  const editors = new Map<string, Editor>();
  const unread = new Set<string>();
  let isStale = false;
  let isDue = false;

  function take({ id, edits, next }: Edits): void {
    const editor = editors.get(id);
    if (!editor) return;
    editor.next = next;
    for (const edit of edits) {
      const file = realFolder(path.resolve(editor.cwd ?? '/', edit.path));
      editor.calls.set(file, (editor.calls.get(file) ?? new Set<string>()).add(edit.callId));
      isStale = true;
    }
  }

  async function update(): Promise<void> {
    if (signal.aborted) return;
    if (editors.size > 1 && unread.size > 0) {
      const wanted = [...unread].map((id) => ({ id, from: editors.get(id)?.next ?? {} }));
      unread.clear();
      // The history reports its own failures, and the next change asks from the same place.
      (await readEdits(wanted).catch(() => [])).forEach(take);
    }
    const all = isStale ? [...editors.values()] : [];
    isStale = false;
    for (const editor of all) table.annotate(editor.id, { overlaps: findOverlaps(editor, all) });
    isDue = false;
    updateSoon();
  }

  function updateSoon(): void {
    if (isDue || !(isStale || (editors.size > 1 && unread.size > 0))) return;
    isDue = true;
    clock.after(GATHER_MS, () => void update());
  }

  function note(session: Session): void {
    const { id, projectPath: cwd } = session;
    const known = editors.get(id);
    if (session.host) return;
    if (session.lifecycle !== 'active') return forget(id);
    const name = sessionLabel(session);
    if (known?.cwd === cwd && known.name === name) return;
    // A session without figures is not in the history yet, and asking would start its worker for nothing.
    if (!known && session.tokens) unread.add(id);
    editors.set(id, { calls: new Map(), next: {}, ...known, id, name, cwd, tree: findTree(cwd) });
    isStale = true;
  }

  function forget(id: string): void {
    unread.delete(id);
    if (!editors.delete(id)) return;
    isStale = true;
    table.annotate(id, { overlaps: [] });
  }

  table.list().sessions.forEach(note);
  updateSoon();
  table.subscribe(({ updated, removed }) => {
    updated.forEach(note);
    removed.forEach(forget);
    updateSoon();
  });
  return (id) => {
    if (editors.has(id)) unread.add(id);
    updateSoon();
  };
}
