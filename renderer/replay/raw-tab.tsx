import { Download } from 'lucide-react';
import { useState } from 'react';
import type { Header, RawExchange, RequestDetail } from '../../common/replay.ts';
import { plural } from '../../common/text.ts';
import { Button } from '../ui/button.tsx';
import { Segmented } from '../ui/choices.tsx';
import { download } from '../ui/download.ts';
import { Loaded } from '../ui/states.tsx';
import { useQuery } from '../ui/use-query.ts';
import { Fold, LongCode } from './folds.tsx';

const SIDES = [
  { value: 'request', label: 'Request' },
  { value: 'response', label: 'Response' },
  { value: 'recorded', label: 'Response as recorded' },
] as const;

type Side = (typeof SIDES)[number]['value'];

function Head({ line, headers }: { line: string; headers: Header[] }) {
  return (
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
  );
}

function Body({ text, file, note }: { text: string | null; file: string; note?: string }) {
  if (!text) return <p className="muted">The recording has no body for it.</p>;
  return (
    <>
      <div className="cluster">
        <span className="muted small">Credentials are masked. {note}</span>
        <Button small className="push-right" icon={Download} onClick={() => download(file, text)}>
          Save
        </Button>
      </div>
      <LongCode key={file} text={text} />
    </>
  );
}

function RecordedBody({ number }: { number: number }) {
  const { data, error, loading } = useQuery('replay.recordedReply', { number });
  if (loading || error) return <p className="muted">{error ?? 'Reading the file…'}</p>;
  return <Body text={data ?? null} file={`response-${number}.txt`} />;
}

function Raw({ raw, number }: { raw: RawExchange; number: number }) {
  const [side, setSide] = useState<Side>('request');
  const file = `${side}-${number}.json`;
  return (
    <div className="stack">
      <div className="cluster">
        <Segmented label="Side" options={SIDES} value={side} onChange={setSide} />
      </div>
      {side === 'request' ? (
        <Head line={`POST ${raw.url}`} headers={raw.requestHeaders} />
      ) : (
        <Head line={raw.status ? `HTTP ${raw.status}` : 'No response'} headers={raw.responseHeaders} />
      )}
      {side === 'request' && <Body text={raw.requestBody} file={file} />}
      {side === 'response' && (
        <Body text={raw.responseBody} file={file} note="A stream is shown as one message." />
      )}
      {side === 'recorded' && <RecordedBody number={number} />}
    </div>
  );
}

export function RawTab({ detail: { row } }: { detail: RequestDetail }) {
  const query = useQuery('replay.raw', { number: row.number }, ['replay.changed']);
  return <Loaded query={query}>{(raw) => <Raw raw={raw} number={row.number} />}</Loaded>;
}
