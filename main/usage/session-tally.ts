import path from 'node:path';
import {
  emptyThread,
  parseSubagentMeta,
  type SubagentMeta,
  tallyLine,
  type ThreadTally,
} from '../claude/thread-tally.ts';
import { isWholeLine, parseTranscriptLine } from '../claude/transcript-line.ts';
import { type Cursor, readNewLines } from '../sources/line-reader.ts';
import { readText } from '../store/files.ts';
import { stemOf, subagentFiles, transcriptAt, type TranscriptFile } from './transcript-files.ts';

export interface FileTally {
  cursor: Cursor | null;
  stamp: string | null;
  thread: ThreadTally;
  meta: SubagentMeta | null;
}

/** A transcript and its subagents' files, by path, as far as they have been read. */
export interface SessionTally {
  file: string;
  files: Map<string, FileTally>;
}

export const emptyTally = (file: string): SessionTally => ({ file, files: new Map() });

const filesOf = ({ file }: SessionTally): TranscriptFile[] =>
  [transcriptAt(file) ?? [], subagentFiles(file)].flat();

export function backlogBytes(tally: SessionTally): number {
  return filesOf(tally).reduce((sum, { path: file, size }) => {
    const offset = tally.files.get(file)?.cursor?.offset ?? 0;
    return sum + (size < offset ? size : size - offset);
  }, 0);
}

/** Reads about `budgetBytes` of what is new, and returns whether that was all. A deleted file's share stays. */
export function readOn(tally: SessionTally, budgetBytes: number): boolean {
  let budget = budgetBytes;
  for (const { path: file, stamp } of filesOf(tally)) {
    const read = tally.files.get(file) ?? { cursor: null, stamp: null, thread: emptyThread(), meta: null };
    tally.files.set(file, read);
    const isSubagent = file !== tally.file;
    if (isSubagent && !(read.meta?.finished && read.stamp === stamp)) {
      const meta = readText(path.join(path.dirname(file), `${stemOf(file)}.meta.json`));
      read.meta = (meta && parseSubagentMeta(meta)) || read.meta;
    }
    if (read.stamp === stamp) continue;
    const cursor = readNewLines(file, read.cursor, {
      isWhole: isWholeLine,
      onRestart: () => (read.thread = emptyThread()),
      onLine(raw) {
        const line = parseTranscriptLine(raw);
        if (line) tallyLine(read.thread, line, isSubagent);
        return (budget -= raw.length) > 0;
      },
    });
    read.cursor = cursor ?? read.cursor;
    if (budget <= 0) return false;
    read.stamp = stamp;
  }
  return true;
}
