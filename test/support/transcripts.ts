import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

export const SONNET = 'claude-sonnet-4-6';

const line = (type, fields) => ({ type, uuid: randomUUID(), timestamp: new Date().toISOString(), ...fields });

export const prompt = (content, fields = {}) =>
  line('user', { message: { role: 'user', content }, ...fields });

/** `content` is text or blocks. At SONNET's prices, a million input tokens cost $3. */
export function reply(id, usage = {}, { content = 'Done.', model = SONNET, stop = null, ...fields } = {}) {
  const message = {
    id: `msg_${id}`,
    role: 'assistant',
    model,
    content: typeof content === 'string' ? [{ type: 'text', text: content }] : content,
    stop_reason: stop,
    usage: { input_tokens: 0, output_tokens: 0, ...usage },
  };
  return line('assistant', { requestId: `req_${id}`, message, ...fields });
}

export const toolUse = (id, name, input, fields = {}) =>
  reply(
    id,
    {},
    { content: [{ type: 'tool_use', id: `toolu_${id}`, name, input }], stop: 'tool_use', ...fields },
  );

export const toolResult = (id, content = 'ok', { isError = false, ...fields } = {}) =>
  prompt([{ type: 'tool_result', tool_use_id: `toolu_${id}`, content, is_error: isError }], fields);

export const jsonl = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

/** A session's files in the sandbox, where Claude Code would keep them. */
export function transcriptOf(box, id, project = 'shop') {
  const cwd = path.resolve(box.home, project);
  const folder = path.join(box.claudeDir, 'projects', cwd.replace(/[^A-Za-z0-9]/g, '-'));
  const file = path.join(folder, `${id}.jsonl`);
  const agentFile = (agentId, extension = 'jsonl') =>
    path.join(folder, id, 'subagents', `agent-${agentId}.${extension}`);
  const append = (target, records, fields = {}) =>
    box.write(target, jsonl(records.map((record) => ({ sessionId: id, cwd, ...fields, ...record }))), {
      flag: 'a',
    });
  return {
    id,
    cwd,
    file,
    agentFile,
    append: (...records) => append(file, records),
    appendToAgent: (agentId, ...records) =>
      append(agentFile(agentId), records, { isSidechain: true, agentId }),
    remove: () => fs.rmSync(file),
    /** Makes it a live session of the sandbox's monitor, and returns its process. */
    async start(fields = {}) {
      const child = box.standIn();
      await box.hook(id, child.pid, 'UserPromptSubmit', { cwd, transcript_path: file, ...fields });
      return child;
    },
  };
}

async function perchJson(box, args) {
  const { code, stdout, stderr } = await box.perch(...args, '--json');
  if (code !== 0) throw new Error(`perch ${args.join(' ')}: ${stderr}`);
  return JSON.parse(stdout);
}

export const usageOf = (box, ...args) => perchJson(box, ['usage', ...args]);
export const searchFor = async (box, text) => (await perchJson(box, ['search', text])).sessions;

export const CCUSAGE = [path.resolve('node_modules/.bin/ccusage'), 'claude', 'daily', '--json', '--offline'];
