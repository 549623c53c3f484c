import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { countBy } from 'es-toolkit';
import { setUpCodex } from '../agents/codex/real-client.ts';
import { createDatabase } from '../agents/opencode/recordings.ts';
import { until } from '../support/sandbox.ts';
import { onEvents } from '../support/streams.ts';
import { addSessions, BARE, cpuMs, inSandbox } from './receiver-load.ts';

// Codex is the real one, since Perch talks to its daemon. Fifty real clients would need more memory than most
// machines have, so the others are idle processes with their agent's name and files, found without hooks.
const SESSIONS = { claude: 13, codex: 12, opencode: 12, gemini: 13 };

function standIn(box, name, index, options) {
  const [cwd, program] = [path.join(box.home, `${name}-${index}`), path.join(box.home, 'bin', name)];
  fs.mkdirSync(cwd);
  if (!fs.existsSync(program)) fs.copyFileSync('/bin/sleep', program);
  box.spawn(program, ['3600'], { cwd, ...options });
  return cwd;
}

function addGemini(box) {
  const projects = {};
  for (let index = 0; index < SESSIONS.gemini; index++) {
    const cwd = standIn(box, 'gemini', index, { env: { GEMINI_CLI_NO_RELAUNCH: 'true' } });
    const [sessionId, timestamp] = [crypto.randomUUID(), new Date().toISOString()];
    const records = [
      { sessionId, startTime: timestamp },
      { id: `${index}a`, timestamp, type: 'user', content: 'Start' },
      { id: `${index}b`, timestamp, type: 'gemini', content: 'Ready.', model: 'gemini-2.5-pro' },
    ];
    projects[cwd] = path.basename(cwd);
    box.write(
      `.gemini/tmp/${projects[cwd]}/chats/session-now-${sessionId.slice(0, 8)}.jsonl`,
      records.map((record) => `${JSON.stringify(record)}\n`).join(''),
    );
    box.write(`.gemini/tmp/${projects[cwd]}/.project_root`, cwd);
  }
  box.write('.gemini/projects.json', { projects });
}

function addOpenCode(box) {
  const home = path.join(box.home, '.local/share/opencode');
  const log = fs.openSync(box.write(path.join(home, 'log/opencode.log'), ''), 'a');
  const database = createDatabase(home);
  // A running OpenCode keeps it open, and the garbage collector would close it.
  box.onClose(() => database.exec('PRAGMA wal_checkpoint'));
  for (let index = 0; index < SESSIONS.opencode; index++) {
    const directory = standIn(box, 'opencode', index, { stdio: ['ignore', log, 'ignore'] });
    const [id, now] = [`ses_${index}`, Date.now()];
    const write = (table, row) =>
      database.write({ table, row: { time_created: now, time_updated: now, ...row } });
    write('session', { id, directory, title: 'Start', version: '1.19.5' });
    for (const role of ['user', 'assistant']) {
      const message_id = `msg_${index}_${role === 'user' ? 1 : 2}`;
      const data = { role, time: { created: now, completed: now }, finish: 'stop' };
      write('message', { id: message_id, session_id: id, data });
      write('part', {
        id: `prt_${message_id}`,
        message_id,
        session_id: id,
        data: { type: 'text', text: 'Ready.' },
      });
    }
    for (const message of [`"creating instance" directory=${directory}`, `created id=${id}`])
      fs.writeSync(
        log,
        `timestamp=${new Date(now).toISOString()} level=INFO run=${index} message=${message}\n`,
      );
  }
  fs.closeSync(log);
}

async function addCodex(box) {
  const codex = await setUpCodex(box);
  for (let index = 0; index < SESSIONS.codex; index++) {
    const terminal = await codex.open();
    await terminal.shows('for shortcuts');
    await terminal.say('Start');
    await terminal.shows('Done');
  }
}

async function idleCpu(perch, bare) {
  // Indexing is over by then. So is Codex's own work: it unloads each title's thread after a minute.
  await sleep(75_000);
  const used = () => [perch, bare].map((box) => cpuMs(box.server.pid));
  const before = used();
  await sleep(60_000);
  const [value, baseline] = used().map((after, index) => (after - before[index]) / 600);
  return {
    name: 'Idle CPU of perch serve, 50 sessions of four agents',
    unit: '% of a core',
    value,
    baseline: { name: 'bare Koa + zod', value: baseline },
    target: 'under 0.5%',
    met: value < 0.5,
  };
}

async function deaths(box, sessions) {
  const endedAt = new Map();
  await onEvents(box, '/api/live/stream', (_, { sessionId, session }) => {
    const id = sessionId ?? (session?.status === 'done' && session.id);
    if (!endedAt.has(id)) endedAt.set(id, performance.now());
  });
  const worst = {};
  for (const [index, { id, agent, viewerPid }] of sessions.entries()) {
    await sleep((index * 37) % 250);
    const killedAt = performance.now();
    process.kill(viewerPid, 'SIGKILL');
    worst[agent] = Math.max(worst[agent] ?? 0, (await until(() => endedAt.get(id))) - killedAt);
  }
  return Object.entries(worst).map(([agent, value]) => ({
    name: `Killed ${agent} noticed, worst of ${SESSIONS[agent]}`,
    unit: 'ms',
    value,
    target: 'within 500 ms',
    met: value <= 500,
  }));
}

export const measure = () =>
  inSandbox((perch) =>
    inSandbox(async (bare) => {
      await addCodex(perch);
      addSessions(perch, SESSIONS.claude, 'idle');
      addOpenCode(perch);
      addGemini(perch);
      await perch.serve();
      await bare.serve({ cli: BARE });
      const live = async () => (await perch.call('sessions.list')).sessions;
      const cpu = await idleCpu(perch, bare);
      const sessions = await live();
      const found = countBy(sessions, ({ agent }) => agent);
      if (Object.keys(SESSIONS).some((agent) => found[agent] !== SESSIONS[agent]))
        throw new Error(`Perch found only these sessions: ${JSON.stringify(found)}`);
      return [cpu, ...(await deaths(perch, sessions))];
    }),
  );
