import { existsSync, type FSWatcher, watch } from 'node:fs';
import path from 'node:path';
import { subagentFolder } from './transcript-files.ts';

/** Watches a session's subagent folders or, until there are any, the folder in which they will appear. */
export function subagentWatch(transcript: string, onChange: () => void) {
  const watchers = new Map<string, FSWatcher>();
  const subagents = subagentFolder(transcript);
  const session = path.dirname(subagents);
  const project = path.dirname(session);

  function stop(folder: string): void {
    watchers.get(folder)?.close();
    watchers.delete(folder);
  }

  function start(folder: string): boolean {
    try {
      // The project's folder also reports every write to its other sessions.
      const watcher = watch(
        folder,
        (_, name) => (folder !== project || name === path.basename(session)) && onChange(),
      );
      watchers.set(
        folder,
        watcher.on('error', () => stop(folder)),
      );
      return true;
    } catch {
      // Without a watch, subagents are still read whenever the session's own transcript changes.
      return false;
    }
  }

  return {
    /** Returns whether a watch is new, in which case a change may have come just before it. */
    follow(files: Iterable<string>): boolean {
      const nested = [...files].filter((file) => file !== transcript).map((file) => path.dirname(file));
      const nearest = [subagents, session].find((folder) => existsSync(folder)) ?? project;
      const wanted = [...new Set([nearest, ...nested])].filter((folder) => existsSync(folder));
      for (const folder of watchers.keys()) if (!wanted.includes(folder)) stop(folder);
      return wanted.filter((folder) => !watchers.has(folder) && start(folder)).length > 0;
    },
    close: () => [...watchers.keys()].forEach(stop),
  };
}
