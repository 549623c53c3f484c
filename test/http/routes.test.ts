import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { isOwnConnection } from '../../main/system/socket-owner.ts';
import { appendLines, transcriptOf } from '../support/claude-files.ts';
import { kill, Sandbox } from '../support/sandbox.ts';
import { onEvents } from '../support/streams.ts';
import { hasPackages } from '../support/system-packages.ts';
import { sandbox } from '../support/test-sandbox.ts';
import { UNPRIVILEGED } from '../support/unprivileged.ts';

const GUARDED = [
  '/api/live/sessions',
  '/api/live/sessions/x',
  '/api/live/stream',
  '/api/pushes',
  '/api/live/ping',
];

describe('a running monitor', () => {
  const box = new Sandbox();
  beforeAll(() => box.serve());
  afterAll(() => box.close());

  const post = (body, headers = {}) =>
    box.request('/api/live/hook', { method: 'POST', body, headers: { authorization: '', ...headers } });
  async function statusOf(route, headers, method = 'GET') {
    const [response] = await once(
      http
        .request({ host: '127.0.0.1', port: box.address.port, path: route, method, headers, agent: false })
        .end(),
      'response',
    );
    response.destroy();
    return response.statusCode;
  }

  test('answers health and hooks without a token, and nothing else', async () => {
    expect(await (await box.request('/api/health', { headers: { authorization: '' } })).json()).toEqual({
      status: 'ok',
    });
    expect(await (await post('{"session_id":"open","hook_event_name":"Stop"}')).text()).toBe('{"ok":true}');
    for (const headers of [{}, { authorization: 'Bearer wrong' }]) {
      for (const route of GUARDED) expect(await statusOf(route, headers)).toBe(401);
      expect(await statusOf('/api/call/sessions.list', headers, 'POST')).toBe(401);
    }
  });

  test.skipIf(process.getuid() !== 0)(
    "takes the user's own events without a token, and no other user's",
    async () => {
      const { port } = box.address;
      async function postAs(user, id, host = '127.0.0.1') {
        const body = JSON.stringify({ session_id: id, hook_event_name: 'UserPromptSubmit' });
        const headers = ['-H', 'Content-Type: application/json', '-H', `Host: 127.0.0.1:${port}`];
        const args = [
          '-qsg',
          '-w',
          ' %{http_code}',
          ...headers,
          '-d',
          body,
          `http://${host}:${port}/api/live/hook`,
        ];
        return (await box.exec('curl', args, { ...user, cwd: '/' })).stdout.slice(-3);
      }
      expect([await postAs({}, 'own'), await postAs({}, 'own', '[::ffff:127.0.0.1]')]).toEqual([
        '200',
        '200',
      ]);
      expect([await postAs(UNPRIVILEGED, 'planted'), await postAs(UNPRIVILEGED, 'open')]).toEqual([
        '401',
        '401',
      ]);

      // The system lists a socket as root's once its process has gone.
      const event = '{"session_id":"planted","hook_event_name":"Stop"}';
      const request = `POST /api/live/hook HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: ${event.length}\r\n\r\n${event}`;
      box.server.kill('SIGSTOP');
      await box.exec('bash', ['-c', `printf %s "$0" >/dev/tcp/127.0.0.1/${port}`, request], {
        ...UNPRIVILEGED,
        cwd: '/',
      });
      box.server.kill('SIGCONT');
      await postAs({}, 'own');
      expect(await box.session('planted')).toBeUndefined();
      expect((await box.session('open')).status).toBe('paused');
    },
  );

  test('offers no session that has no transcript', async () => {
    const child = box.standIn();
    const event = { session_id: 'bare', hook_event_name: 'UserPromptSubmit', cwd: box.home };
    await post(JSON.stringify({ ...event, transcript_path: transcriptOf(box, 'bare') }), {
      'x-claude-pid': String(child.pid),
    });
    await kill(child);
    await expect.poll(async () => (await box.session('bare')).lifecycle).toBe('closed');
  });

  test.skipIf(!hasPackages('lsof'))(
    'tells whose a connection is with lsof where there is no /proc',
    async () => {
      const server = net.createServer().listen(0, '127.0.0.1');
      await once(server, 'listening');
      const verdicts = [];
      for (const user of [{}, UNPRIVILEGED]) {
        box.spawn('curl', ['-qs', `http://127.0.0.1:${server.address().port}/`], { ...user, cwd: '/' });
        const [socket] = await once(server, 'connection');
        verdicts.push(await isOwnConnection({ ...box.environment, platform: 'darwin' }, socket));
        socket.destroy();
      }
      server.close();
      expect(verdicts).toEqual([true, !UNPRIVILEGED.uid]);
    },
  );

  test('tells whose each connection is when they come while the system’s table is being read', async () => {
    const verdicts = [];
    const server = net.createServer((socket) => verdicts.push(isOwnConnection(box.environment, socket)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const clients = [];
    for (let count = 0; count < 40; count++) {
      clients.push(net.connect(server.address().port, '127.0.0.1'));
      await once(server, 'connection');
    }
    expect(await Promise.all(verdicts)).toEqual(Array(40).fill(true));
    for (const client of clients) client.destroy();
    server.close();
  });

  test('refuses a foreign Host or Origin on every route', async () => {
    const authorization = `Bearer ${box.address.token}`;
    for (const foreign of [
      { host: 'example.com' },
      { host: '127.0.0.1.example.com' },
      { origin: 'https://example.com' },
      { origin: 'null' },
      { origin: 'http://127.0.0.1:1' },
    ]) {
      for (const route of ['/', '/api/health', '/api/live/hook', ...GUARDED])
        expect(await statusOf(route, { authorization, ...foreign })).toBe(403);
    }
  });

  test.each([
    ['{"session_id":', /not valid JSON/],
    ['', /not valid JSON/],
    ['[]', /session_id must be/],
    ['{"hook_event_name":"Stop"}', /session_id must be/],
    ['{"session_id":"a"}', /hook_event_name must be/],
    ['{"session_id":"","hook_event_name":"Stop"}', /session_id must be/],
  ])('answers %j with 400 and the reason', async (body, reason) => {
    const reply = await post(body);
    expect([reply.status, (await reply.json()).error]).toEqual([400, expect.stringMatching(reason)]);
  });

  test('wants JSON to be labelled as such, and reads it with a byte order mark', async () => {
    const body = '\ufeff{"session_id":"marked","hook_event_name":"Stop"}';
    expect((await post(body, { 'content-type': 'text/plain' })).status).toBe(400);
    expect((await post(body, { 'content-type': 'application/json; charset=utf-8' })).status).toBe(200);
  });

  test('takes 15 MB, and answers more than 16 MB with 413', async () => {
    const sized = (mb) =>
      post(
        JSON.stringify({
          session_id: 'big',
          hook_event_name: 'PostToolUse',
          tool_response: 'x'.repeat(mb * 2 ** 20),
        }),
      );
    expect((await sized(15)).status).toBe(200);
    const reply = await sized(17);
    expect([reply.status, await reply.json()]).toEqual([413, { error: 'The body is larger than 16 MB.' }]);
  });

  test('ignores unknown events and fields', async () => {
    await box.hook('future', null, 'UserPromptSubmit', { novel: { deep: [1] }, model: 42 });
    await box.hook('future', null, 'NotInventedYet');
    expect((await box.session('future')).agentState.state).toBe('thinking');
  });

  test.each(['0', '1', '-5', '12abc', '1e3', ''])('ignores X-Claude-PID %j', async (pid) => {
    await post(JSON.stringify({ session_id: `pid${pid}`, hook_event_name: 'Stop' }), { 'x-claude-pid': pid });
    expect(await box.session(`pid${pid}`)).toMatchObject({ pid: null, lifecycle: 'active' });
  });

  test.each(['__proto__', '../../x', 'a b/ü?'])('takes %j as a session id like any other', async (id) => {
    await box.hook(id, null, 'Stop');
    expect((await box.session(id)).id).toBe(id);
  });

  test('gives every field of the contract, and the folder exactly', async () => {
    await box.hook('fields', box.standIn().pid, 'UserPromptSubmit', {
      cwd: '/srv/my-app_v1.2/项目',
      prompt: '<b>hi</b>',
    });
    const session = await box.session('fields');
    expect(session).toMatchObject({
      projectPath: '/srv/my-app_v1.2/项目',
      projectDisplayName: '项目',
      lastUserMessage: '<b>hi</b>',
      tokens: null,
    });
    const contract =
      'id pid status agentState lifecycle recoveredAt projectPath projectDisplayName filePath gitBranch title lastUserMessage currentActivity turnCount startedAt ' +
      'lastActivityAt model tokens contextWindowTokens cost cacheStatus lastCacheHitAt currentTurnStartedAt lastTurnTaskSeconds subAgents progressItems toolsUsed';
    expect(Object.keys(session)).toEqual(expect.arrayContaining(contract.split(' ')));
    const lists = await (await box.request('/api/live/sessions')).json();
    expect(lists.total).toBe(lists.sessions.length);
    expect((await box.request('/api/live/sessions/none')).status).toBe(404);
  });

  test('follows a transcript path only inside a Claude folder', async () => {
    const [inside, outside, link] = [
      transcriptOf(box, 'inside'),
      path.join(box.home, 'outside.jsonl'),
      transcriptOf(box, 'link'),
    ];
    for (const file of [inside, outside]) appendLines(box, file, { type: 'ai-title', aiTitle: 'Read' });
    fs.symlinkSync(outside, link);
    const paths = { outside, link, climbing: `${box.claudeDir}/../outside.jsonl`, inside };
    for (const [id, file] of Object.entries(paths))
      await box.hook(id, null, 'Stop', { transcript_path: file });
    await expect.poll(() => box.session('inside')).toMatchObject({ title: 'Read', filePath: inside });
    for (const id of ['outside', 'link', 'climbing'])
      expect(await box.session(id)).toMatchObject({ title: null, filePath: null });
  });

  test('streams those that are live, then each discovery, update and completion', async () => {
    const events = [];
    const child = box.standIn();
    await box.hook('early', null, 'Stop');
    await onEvents(box, '/api/live/stream', (event, data) =>
      events.push(`${event} ${data.session?.id ?? data.sessionId ?? ''}`),
    );
    await box.hook('streamed', child.pid, 'UserPromptSubmit');
    await box.hook('streamed', child.pid, 'Stop');
    await kill(child);
    await expect
      .poll(() => [...new Set(events.filter((event) => event.endsWith('streamed')))])
      .toEqual(['session_discovered streamed', 'session_updated streamed', 'session_completed streamed']);
    expect(events).toEqual(expect.arrayContaining(['session_discovered early', 'heartbeat ']));
  });

  test('serves the window, and no file beside it', async () => {
    const page = await box.request('/');
    expect([page.status, page.headers.get('content-security-policy')]).toEqual([
      200,
      expect.stringContaining("default-src 'self'"),
    ]);
    for (const route of ['/../cli.js', '/..%2fcli.js', '/%2e%2e/cli.js'])
      expect(await statusOf(route, {})).toBe(403);
  });

  test('names what is wrong with a request or a setting, and keeps the rest', async () => {
    await expect(box.call('constructor')).rejects.toThrow('no request called constructor');
    await box.call('settings.update', { theme: 'dark' });
    await expect(box.call('settings.update', { resumeOfferDays: -1 })).rejects.toThrow('resumeOfferDays');
    expect(await box.call('settings.update', { retentionDays: 3 })).toMatchObject({
      theme: 'dark',
      resumeOfferDays: 7,
      retentionDays: 3,
    });
  });

  test('keeps its folder and files private', () => {
    const entries = ['.', ...fs.readdirSync(box.perchHome)].map((name) => [
      name,
      fs.statSync(path.join(box.perchHome, name), { throwIfNoEntry: false })?.mode & 0o077,
    ]);
    expect(entries.filter(([, others]) => others)).toEqual([]);
  });

  test('keeps a second monitor off its folder', async () => {
    expect(await box.perch('serve', '--port', '0')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('already running'),
    });
    expect((await box.request('/api/live/ping')).status).toBe(204);
  });
});

test('a taken port and a missing Claude folder do not stop it', async () => {
  const box = sandbox();
  const squatter = net.createServer();
  await once(squatter.listen(0, '127.0.0.1'), 'listening');
  box.onClose(() => squatter.close());
  fs.rmdirSync(box.claudeDir);
  await box.serve({ args: ['--port', String(squatter.address().port)] });
  expect(box.address.port).not.toBe(squatter.address().port);
  expect((await box.request('/api/health')).status).toBe(200);
  await kill(box.server, 'SIGTERM');
  expect([
    box.server.exitCode,
    fs.existsSync(path.join(box.perchHome, 'server.json')),
    fs.existsSync(box.claudeDir),
  ]).toEqual([0, false, false]);
});
