import { Download } from 'lucide-react';
import { useState } from 'react';
import type { RawExchange, RequestDetail } from '../../common/replay.ts';
import { plural } from '../../common/text.ts';
import { Button } from '../ui/button.tsx';
import { Segmented } from '../ui/choices.tsx';
import { download } from '../ui/download.ts';
import { Loaded } from '../ui/states.tsx';
import { useQuery } from '../ui/use-query.ts';
import { Fold, LongCode } from './folds.tsx';

type Side = 'request' | 'response';

const SIDES = [
  { value: 'request', label: 'Request' },
  { value: 'response', label: 'Response' },
] as const;

function partsOf(raw: RawExchange, side: Side) {
  return side === 'request'
    ? { line: `POST ${raw.url}`, headers: raw.requestHeaders, body: raw.requestBody }
    : {
        line: raw.status ? `HTTP ${raw.status}` : 'No response',
        headers: raw.responseHeaders,
        body: raw.responseBody,
      };
}

function Raw({ raw, number }: { raw: RawExchange; number: number }) {
  const [side, setSide] = useState<Side>('request');
  const { line, headers, body } = partsOf(raw, side);
  return (
    <div className="stack">
      <div className="cluster">
        <Segmented label="Side" options={SIDES} value={side} onChange={setSide} />
        {body && (
          <Button
            small
            className="push-right"
            icon={Download}
            onClick={() => download(`${side}-${number}.json`, body)}
          >
            Save
          </Button>
        )}
      </div>
      <Fold
        summary={
          <>
            <code className="truncate" style={{ flex: 1 }}>
              {line}
            </code>
            <span className="muted small number">{plural(headers.length, 'header')}</span>
          </>
        }
      >
        <LongCode text={[line, ...headers.map(({ name, value }) => `${name}: ${value}`)].join('\n')} />
      </Fold>
      {body ? (
        <LongCode key={side} text={body} />
      ) : (
        <p className="muted">The recording has no body for it.</p>
      )}
      <p className="muted small">
        Credentials are masked, and a streamed reply is shown as the message that it adds up to.
      </p>
    </div>
  );
}

export function RawTab({ detail: { row } }: { detail: RequestDetail }) {
  const query = useQuery('replay.raw', { number: row.number }, ['replay.changed']);
  return <Loaded query={query}>{(raw) => <Raw raw={raw} number={row.number} />}</Loaded>;
}
