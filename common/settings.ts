import * as z from 'zod';

const on = z.boolean().default(true);
const off = z.boolean().default(false);

export const Settings = z.object({
  /** Claude Code folders to watch besides the default one. */
  claudeDirs: z.array(z.string().min(1)).default([]),
  notify: z
    .object({
      permission: on,
      question: on,
      plan: on,
      error: on,
      finished: on,
      ended: on,
      stuck: on,
      resumable: on,
      context: off,
      budget: on,
    })
    .prefault({}),
  notificationsPaused: off,
  /** Project folders whose sessions raise no notifications. */
  mutedProjects: z.array(z.string()).default([]),
  dailyBudgetUsd: z.number().positive().nullable().default(null),
  theme: z.enum(['system', 'light', 'dark']).default('system'),
  rowClick: z.enum(['jump', 'details']).default('jump'),
  startAtLogin: off,
  /** An Electron accelerator that jumps to the session that has waited longest. */
  jumpShortcut: z.string().nullable().default('CommandOrControl+Alt+J'),
  resumeIn: z.enum(['auto', 'tmux', 'terminal']).default('auto'),
  /** A program and its arguments, to which the command to run is appended. Empty finds a terminal. */
  terminalCommand: z.array(z.string()).default([]),
  resumeOfferDays: z.number().positive().default(7),
  /** How long closed sessions and their timelines are kept. */
  retentionDays: z.number().positive().default(30),
  /** How long after its last activity a session stays in Usage and History. Null keeps it for good. */
  historyDays: z.number().positive().nullable().default(null),
  answerFromPerch: off,
  remoteHosts: z.array(z.string().min(1)).default([]),
  /** The OpenSSH client and its leading arguments. */
  sshCommand: z.array(z.string()).min(1).default(['ssh']),
  webhook: z
    .object({
      url: z.url({ protocol: /^https?$/ }),
      format: z.enum(['ntfy', 'slack', 'json']),
      afterMinutes: z.number().min(0).default(5),
      sendDetail: off,
    })
    .nullable()
    .default(null),
});
export type Settings = z.infer<typeof Settings>;
