import { existsSync } from 'node:fs';
import path from 'node:path';
import type { PaneAdapter } from './adapter.ts';
import { run } from './programs.ts';

/** The folder that an editor most likely has open, for a session that was started further down. */
function workspaceOf(folder: string, home: string): string {
  for (let at = folder; at !== home && at !== path.dirname(at); at = path.dirname(at)) {
    if (['.git', '.idea', '.vscode'].some((name) => existsSync(path.join(at, name)))) return at;
  }
  return folder;
}

/**
 * Asked to open a folder, an editor raises the window that has it. Never pass `-r`, which would
 * replace another window's folder. JetBrains launchers are named after their process.
 */
export function editorWindow(launcher?: string): PaneAdapter {
  return async (environment, { name, owners: [owner] }, { folder }) => {
    if (!folder || !path.isAbsolute(folder) || !owner || environment.platform === 'win32') return null;
    const workspace = workspaceOf(folder, environment.home);
    const open = owner.bundle ? ['open', '-a', owner.bundle] : [launcher ?? owner.name];
    return {
      place: `${name}, in ${path.basename(workspace)}`,
      raises: true,
      select: () => run(environment, [...open, workspace]),
      isSelected: async () => false,
    };
  };
}
