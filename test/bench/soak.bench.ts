import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { appendLines, register, transcriptOf, userLine } from '../support/claude-files.ts';
import { kill } from '../support/sandbox.ts';
import { eventAt, flood, inSandbox } from './receiver-load.ts';
import { median } from './statistics.ts';

const WAVES = 100;
const SESSIONS_A_WAVE = 100;
const EVENTS_A_SESSION = 100;
/** An even pace, so that the retention always spans the same number of waves. */
const WAVE_MS = 4000;

const memoryMb = (pid) =>
  Number(/VmRSS:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

/** Open descriptors plus inotify watches. */
function handles(pid) {
  const infos = fs
    .readdirSync(`/proc/${pid}/fdinfo`)
    .map((name) => fs.readFileSync(`/proc/${pid}/fdinfo/${name}`, 'utf8'));
  return infos.length + (infos.join('').match(/^inotify /gm)?.length ?? 0);
}

const storedMb = (box) =>
  fs
    .readdirSync(box.perchHome)

    .reduce(
      (sum, name) =>
        sum + (fs.statSync(path.join(box.perchHome, name), { throwIfNoEntry: false })?.size ?? 0),
      0,
    ) / 1e6;

/** A hundred sessions live and end: each with a transcript, one in ten with a process and a registry file. */
async function wave(box, number) {
  const sessions = Array.from({ length: SESSIONS_A_WAVE }, (_, index) => {
    const [id, cwd] = [crypto.randomUUID(), path.join(box.home, `project-${number}-${index % 5}`)];
    const [file, child] = [transcriptOf(box, id, cwd), index % 10 === 0 ? box.standIn() : null];
    appendLines(box, file, userLine('Start', { cwd }));
    return { id, cwd, file, child, listed: child && register(box, child.pid, id, { cwd, status: 'busy' }) };
  });
  let sent = 0;
  await flood(box.address.port, () => {
    const [session, step] = [sessions[sent % SESSIONS_A_WAVE], Math.floor(sent++ / SESSIONS_A_WAVE)];
    const last =
      step === EVENTS_A_SESSION - 1 ? { hook_event_name: 'SessionEnd', reason: 'prompt_input_exit' } : {};
    return (
      step < EVENTS_A_SESSION && { pid: session.child?.pid, payload: { ...eventAt(session, step), ...last } }
    );
  });
  for (const { child, listed } of sessions.filter((session) => session.child)) {
    fs.rmSync(listed);
    await kill(child);
  }
  await box.call('history.refresh');
  // Claude Code too deletes old transcripts.
  for (const { file } of sessions) fs.rmSync(file);
}

export function measure() {
  return inSandbox(async (box) => {
    // About 9 seconds, so that the soak outlives it many times.
    box.write(path.join(box.perchHome, 'settings.json'), { retentionDays: 0.0001, historyDays: 0.0001 });
    await box.serve();
    const { pid } = box.server;
    const atRest = () => sleep(30_000).then(() => handles(pid));
    const [memory, stored] = [[], []];
    let warm;
    for (let number = 1; number <= WAVES; number++) {
      await Promise.all([wave(box, number), sleep(WAVE_MS)]);
      memory.push(memoryMb(pid));
      stored.push(storedMb(box));
      if (number === WAVES / 10) warm = await atRest();
    }
    const row = (name, unit, value, when, baseline, most) => ({
      name: `Soak of 1,000,000 events: ${name}`,
      unit,
      value,
      baseline: { name: when, value: baseline },
      target: `ratio at most ${most}`,
      met: value <= baseline * most,
    });
    return [
      row(
        'memory, last fifth',
        'MB',
        median(memory.slice(80)),
        'second fifth',
        median(memory.slice(20, 40)),
        1.15,
      ),
      row('descriptors and watches at the end', '', await atRest(), 'after a tenth', warm, 1),
      row(
        'Perch’s folder, peak of the last fifth',
        'MB',
        Math.max(...stored.slice(80)),
        'second fifth',
        Math.max(...stored.slice(20, 40)),
        1.25,
      ),
    ];
  });
}
