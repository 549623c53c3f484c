import fs from 'node:fs';
import path from 'node:path';

export const procStart = (pid) =>
  fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ')[19];

/** Writes a process's registry file as the client does. */
export function register(box, pid, sessionId, { claudeDir = box.claudeDir, ...fields } = {}) {
  const now = Date.now();
  const entry = {
    pid,
    sessionId,
    cwd: path.join(box.home, 'shop'),
    entrypoint: 'cli',
    status: 'idle',
    updatedAt: now,
    statusUpdatedAt: now,
  };
  return box.write(path.join(claudeDir, 'sessions', `${pid}.json`), {
    ...entry,
    procStart: fields.procStart ?? procStart(pid),
    ...fields,
  });
}

export function transcriptOf(box, sessionId, cwd = path.join(box.home, 'shop')) {
  return path.join(box.claudeDir, 'projects', cwd.replace(/[^A-Za-z0-9]/g, '-'), `${sessionId}.jsonl`);
}

export function appendLines(box, file, ...lines) {
  const text = lines
    .map((line) => `${JSON.stringify({ timestamp: new Date().toISOString(), ...line })}\n`)
    .join('');
  box.write(file, text, { flag: 'a' });
}

export const userLine = (content, fields = {}) => ({
  type: 'user',
  message: { role: 'user', content },
  ...fields,
});

export function assistantLine(content, stopReason = 'end_turn') {
  const blocks = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  return {
    type: 'assistant',
    message: { model: 'claude-opus-5-6', content: blocks, stop_reason: stopReason },
  };
}
