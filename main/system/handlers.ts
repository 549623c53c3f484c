import * as z from 'zod';
import { messageOf } from '../../common/errors.ts';
import type { Reply } from '../../common/requests/all.ts';

type Handler<Output> = (input: unknown) => Promise<Output>;

/** One handler for each request of a table, so that the compiler demands them all. */
export type Handlers<Table extends Record<keyof Table, { output: unknown }>> = {
  [Name in keyof Table]: Handler<Table[Name]['output']>;
};

export const NoInput = z.undefined();

export function handle<Input, Output>(
  schema: z.ZodType<Input>,
  run: (input: Input) => Output | Promise<Output>,
): Handler<Output> {
  return async (input) => {
    const parsed = schema.safeParse(input);
    if (!parsed.success) throw new Error(describeIssues(parsed.error));
    return run(parsed.data);
  };
}

export function describeIssues(error: z.ZodError): string {
  return error.issues
    .map(({ path, message }) => (path.length ? `${path.join('.')}: ${message}` : message))
    .join('; ');
}

export async function dispatch(
  handlers: Record<string, Handler<unknown>>,
  name: string,
  input: unknown,
): Promise<Reply> {
  const handler = Object.hasOwn(handlers, name) ? handlers[name] : undefined;
  if (!handler) return { ok: false, error: `There is no request called ${name}.` };
  try {
    return { ok: true, value: await handler(input) };
  } catch (error) {
    return { ok: false, error: messageOf(error) };
  }
}
