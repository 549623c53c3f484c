import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/**
 * Fills a Claude Code folder with made-up transcripts, the same for the same seed, and returns their true
 * totals. They hold what trips up a usage reader: a line for each content block, with the final output only
 * on the last; resumed sessions that copy earlier lines; subagents echoed in `progress` lines; side questions
 * that replay a message under a new request id; usage inside tool results; errors; half-written last lines.
 */
export function generateTranscripts(claudeDir, { megabytes, seed = 1 }) {
  const root = join(claudeDir, 'projects');
  const targetBytes = megabytes * 1e6;

  // Seeded randomness (mulberry32).
  let state = seed >>> 0;
  function random() {
    state = (state + 0x6d2b79f5) >>> 0;
    let t = Math.imul(state ^ (state >>> 15), state | 1);
    t ^= t + Math.imul(t ^ (t >>> 7), t | 61);
    return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
  }
  const int = (min, max) => min + Math.floor(random() * (max - min + 1));
  const skewed = (min, max) => Math.round(min * (max / min) ** random()); // log-uniform
  const chance = (p) => random() < p;
  const pick = (list) => list[int(0, list.length - 1)];
  const chars = (alphabet, length) => Array.from({ length }, () => pick(alphabet)).join('');
  const hex = (length) => chars('0123456789abcdef', length);
  const base62 = (length) => chars('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789', length);
  const uuid = () => `${hex(8)}-${hex(4)}-4${hex(3)}-a${hex(3)}-${hex(12)}`;

  // Filler text.
  const WORDS = (
    'the a to of and in is it that for with test file session state error value config ' +
    'request handler update return build index parse token cache event queue result path'
  ).split(' ');
  const word = () => pick(WORDS);
  const sentence = () =>
    Array.from({ length: int(5, 18) }, word).join(' ') + (chance(0.03) ? ' — café ✅.' : '.');
  const CODE_SHAPES = [
    () => `const ${word()}Id = await ${word()}.${word()}(${word()}, ${int(0, 999)});`,
    () => `if (${word()}.${word()} === "${word()}") return { ${word()}: ${word()} };`,
    () => `import { ${word()} } from './${word()}/${word()}.js';`,
    () => `// ${sentence()}`,
    () => (chance(0.02) ? 'log({"type":"assistant","usage":{"input_tokens":7}}, "C:\\\\logs\\\\");' : '}'),
  ];
  const SENTENCES = Array.from({ length: 4000 }, sentence);
  const CODE = Array.from({ length: 20000 }, () => '  '.repeat(int(0, 4)) + pick(CODE_SHAPES)());
  const BLOB = base62(600_000);
  function slice(source, length) {
    const start = int(0, source.length - length);
    return source.slice(start, start + length);
  }
  const prose = (sentences) => slice(SENTENCES, sentences).join(' ');
  const code = (lines) => slice(CODE, lines).join('\n');

  const MAIN_MODELS = [
    'claude-opus-4-6',
    'claude-opus-4-5-20251101',
    'claude-sonnet-4-6',
    'claude-sonnet-4-5-20250929',
  ];
  const SUBAGENT_MODEL = 'claude-haiku-4-5-20251001';
  const CWDS = [
    '/home/dev/my-app',
    '/home/dev/my/app',
    '/home/dev/my.app',
    '/home/dev/side project',
    ...Array.from({ length: 16 }, (_, i) => `/home/dev/src/${word()}-${word()}${i}`),
  ];

  // Ground truth: every API response is counted once, where it is created.
  const noTokens = () => ({
    messages: 0,
    input: 0,
    output: 0,
    cacheWrite5m: 0,
    cacheWrite1h: 0,
    cacheRead: 0,
  });
  const totals = {
    seed,
    bytes: 0,
    files: 0,
    lines: 0,
    sessions: 0,
    subagents: 0,
    tornLines: 0,
    tokens: noTokens(),
    byModel: {},
  };
  function count(model, usage) {
    for (const sum of [totals.tokens, (totals.byModel[model] ??= noTokens())]) {
      sum.messages += 1;
      sum.input += usage.input_tokens;
      sum.output += usage.output_tokens;
      sum.cacheWrite5m += usage.cache_creation.ephemeral_5m_input_tokens;
      sum.cacheWrite1h += usage.cache_creation.ephemeral_1h_input_tokens;
      sum.cacheRead += usage.cache_read_input_tokens;
    }
  }
  const makeUsage = (input, write, read, output, oneHour) => ({
    input_tokens: input,
    cache_creation_input_tokens: write,
    cache_read_input_tokens: read,
    cache_creation: {
      ephemeral_5m_input_tokens: oneHour ? 0 : write,
      ephemeral_1h_input_tokens: oneHour ? write : 0,
    },
    output_tokens: output,
    service_tier: 'standard',
  });

  let clock = Date.UTC(2026, 0, 5);
  const tick = () => new Date((clock += int(200, 9000))).toISOString();

  class Transcript {
    records = [];
    parentUuid = null;
    context = 0;

    constructor({ cwd, sessionId, model, agentId = undefined }) {
      Object.assign(this, { cwd, sessionId, model, agentId });
      this.oneHourCache = !agentId && chance(0.5);
      this.placeholderUsage = chance(0.6);
    }

    child(model, agentId) {
      return new Transcript({ cwd: this.cwd, sessionId: this.sessionId, model, agentId });
    }

    add(fields) {
      const { parentUuid, cwd, sessionId, agentId } = this;
      const shared = { userType: 'external', cwd, sessionId, version: '2.1.50', gitBranch: 'main', agentId };
      const ids = { uuid: (this.parentUuid = uuid()), timestamp: tick() };
      // Key order differs between Claude Code versions, so readers must not depend on it.
      const head = { parentUuid, isSidechain: Boolean(agentId) };
      const record = this.oneHourCache
        ? { ...head, ...fields, ...ids, ...shared }
        : { ...head, ...shared, ...fields, ...ids };
      this.records.push(record);
      return record;
    }

    user(content, extra?) {
      return this.add({ type: 'user', message: { role: 'user', content }, ...extra });
    }

    assistant(blocks) {
      const usage = makeUsage(
        int(1, 12),
        this.context ? skewed(80, 9000) : int(9000, 22000),
        this.context,
        skewed(30, 2500),
        this.oneHourCache,
      );
      this.context += usage.cache_creation_input_tokens;
      count(this.model, usage);
      const id = `msg_01${base62(22)}`;
      const requestId = `req_011${base62(21)}`;
      const early = this.placeholderUsage ? { ...usage, output_tokens: int(1, 9) } : usage;
      blocks.forEach((block, i) => {
        const last = i === blocks.length - 1;
        const stop = block.type === 'tool_use' ? 'tool_use' : 'end_turn';
        const message = {
          model: this.model,
          id,
          type: 'message',
          role: 'assistant',
          content: [block],
          stop_reason: last ? stop : null,
          stop_sequence: null,
          usage: last ? usage : early,
        };
        this.lastAssistant = this.add({ message, requestId, type: 'assistant' });
      });
    }

    // One user prompt, some rounds of tool calls, and a closing answer.
    turn(rounds) {
      this.user(prose(skewed(1, 12)));
      for (let round = 0; round < rounds; round++) {
        const calls = Array.from({ length: chance(0.8) ? 1 : int(2, 4) }, () => toolCall(this));
        this.assistant([
          ...(chance(0.4)
            ? [{ type: 'thinking', thinking: prose(skewed(1, 30)), signature: slice(BLOB, int(300, 2000)) }]
            : []),
          ...(chance(0.5) ? [{ type: 'text', text: prose(skewed(1, 5)) }] : []),
          ...calls.map(({ id, name, input }) => ({ type: 'tool_use', id, name, input })),
        ]);
        for (const { id, run } of calls) {
          const [content, toolUseResult] = run();
          this.user([{ tool_use_id: id, type: 'tool_result', content }], { toolUseResult });
        }
        if (this.context > 165_000) this.compact();
      }
      this.assistant([{ type: 'text', text: prose(skewed(2, 25)) }]);
    }

    compact() {
      this.add({
        type: 'system',
        subtype: 'compact_boundary',
        content: 'Conversation compacted',
        level: 'info',
        compactMetadata: { trigger: 'auto', preTokens: this.context },
      });
      this.user(prose(80), { isCompactSummary: true });
      this.context = 0;
    }

    save() {
      const folder = join(root, this.cwd.replace(/[^A-Za-z0-9]/g, '-'));
      const path = this.agentId
        ? join(folder, this.sessionId, 'subagents', `agent-${this.agentId}.jsonl`)
        : join(folder, `${this.sessionId}.jsonl`);
      let text = this.records.map((record) => `${JSON.stringify(record)}\n`).join('');
      if (chance(0.02)) {
        text += JSON.stringify(this.lastAssistant).slice(0, -40);
        totals.tornLines += 1;
      }
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
      totals.bytes += Buffer.byteLength(text);
      totals.lines += this.records.length;
      totals.files += 1;
      totals[this.agentId ? 'subagents' : 'sessions'] += 1;
    }
  }

  // Returns { id, name, input, run }; run() gives [tool_result content, toolUseResult].
  function toolCall(transcript) {
    const id = `toolu_01${base62(22)}`;
    const filePath = `${transcript.cwd}/src/${word()}/${word()}.ts`;
    const call = (name, input, run) => ({ id, name, input, run });
    const roll = random();
    if (roll < 0.002) {
      return call('Read', { file_path: `${filePath}.png` }, () => {
        const data = slice(BLOB, skewed(50_000, 600_000));
        return [
          [{ type: 'image', source: { type: 'base64', data, media_type: 'image/png' } }],
          { type: 'image', file: { base64: data, type: 'image/png' } },
        ];
      });
    }
    if (roll < 0.32) {
      return call('Read', { file_path: filePath }, () => {
        const lines = slice(CODE, skewed(10, 900));
        return [
          lines.map((line, i) => `${String(i + 1).padStart(6)}→${line}`).join('\n'),
          {
            type: 'text',
            file: {
              filePath,
              content: lines.join('\n'),
              numLines: lines.length,
              startLine: 1,
              totalLines: lines.length,
            },
          },
        ];
      });
    }
    if (roll < 0.52) {
      const [oldString, newString] = [code(skewed(1, 30)), code(skewed(1, 50))];
      return call('Edit', { file_path: filePath, old_string: oldString, new_string: newString }, () => [
        `The file ${filePath} has been updated.`,
        {
          filePath,
          oldString,
          newString,
          originalFile: code(skewed(30, 900)),
          structuredPatch: [],
          userModified: false,
          replaceAll: false,
        },
      ]);
    }
    if (roll < 0.55 && !transcript.agentId) {
      return call('Task', { description: prose(1), prompt: prose(8), subagent_type: 'Explore' }, () =>
        runSubagent(transcript, id),
      );
    }
    return call('Bash', { command: `npm run ${word()}`, description: prose(1) }, () => {
      const stdout = code(skewed(1, 200));
      return chance(0.05)
        ? ['Exit code 1', 'Error: Exit code 1']
        : [stdout, { stdout, stderr: '', interrupted: false, isImage: false }];
    });
  }

  function runSubagent(parent, toolUseId) {
    const agent = parent.child(chance(0.7) ? SUBAGENT_MODEL : parent.model, `a${hex(16)}`);
    agent.turn(skewed(2, 25));
    agent.save();
    if (chance(0.3)) {
      for (const { type, timestamp, message, requestId, uuid: id } of agent.records) {
        if (type !== 'assistant') continue;
        const data = {
          message: { type, timestamp, message, requestId, uuid: id },
          type: 'agent_progress',
          agentId: agent.agentId,
        };
        parent.add({ type: 'progress', data, parentToolUseID: toolUseId });
      }
    }
    const { content, usage } = agent.lastAssistant.message;
    return [
      content,
      { status: 'completed', agentId: agent.agentId, content, totalTokens: agent.context, usage },
    ];
  }

  function askSideQuestion(parent) {
    const aside = parent.child(parent.model, `aside_question-${hex(16)}`);
    aside.add({
      message: parent.lastAssistant.message,
      requestId: `req_011${base62(21)}`,
      type: 'assistant',
    });
    aside.turn(0);
    aside.save();
  }

  let previous;
  while (totals.bytes < targetBytes) {
    clock += int(60_000, 4 * 3_600_000);
    const resumed = previous && chance(0.08);
    const session = new Transcript({
      cwd: resumed ? previous.cwd : pick(CWDS),
      sessionId: uuid(),
      model: pick(MAIN_MODELS),
    });
    if (resumed)
      session.records.push(
        { type: 'summary', summary: prose(1), leafUuid: previous.parentUuid },
        ...previous.records,
      );
    for (let turns = skewed(1, 40); turns > 0; turns--) {
      const messageId = uuid();
      session.records.push({
        type: 'file-history-snapshot',
        messageId,
        snapshot: { messageId, trackedFileBackups: {}, timestamp: tick() },
        isSnapshotUpdate: false,
      });
      session.turn(skewed(1, 25));
      session.add({
        type: 'system',
        subtype: 'turn_duration',
        durationMs: int(2000, 300_000),
        isMeta: false,
      });
      if (chance(0.01)) askSideQuestion(session);
      if (chance(0.02)) {
        const message = {
          id: uuid(),
          model: '<synthetic>',
          role: 'assistant',
          type: 'message',
          stop_reason: 'stop_sequence',
          usage: makeUsage(0, 0, 0, 0, false),
          content: [{ type: 'text', text: 'API Error: Overloaded' }],
        };
        session.add({ type: 'assistant', message, isApiErrorMessage: true });
      }
    }
    session.save();
    previous = session;
  }
  return totals;
}
