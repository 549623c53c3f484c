import { ArrowLeft, ChevronDown, ChevronUp, Download } from 'lucide-react';
import { useState } from 'react';
import type { ConversationMatches } from '../../common/conversation.ts';
import type { Push } from '../../common/requests/all.ts';
import { call } from '../ui/bridge.ts';
import { IconButton } from '../ui/button.tsx';
import { Select } from '../ui/inputs.tsx';
import { Loading } from '../ui/states.tsx';
import { useKeyDown } from '../ui/use-key-down.ts';
import { useQuery } from '../ui/use-query.ts';
import { ConversationList } from './conversation-list.tsx';
import { saveConversation } from './save-conversation.ts';

interface Props {
  sessionId: string;
  /** Opens at the start, and stays where the reader is. */
  past?: boolean;
  /** Opens at the best match of these words. */
  search?: string;
}

/** Where the reader was sent. `back` is the place of the call through which they came to a subagent. */
interface Place {
  subagentId: string | null;
  position?: number;
  back?: Place;
}

const isChangeTo = (id: string) => (push: Push) =>
  push.name === 'conversation.changed' && push.data.id === id;

function MatchSteps({
  index,
  count,
  onStep,
}: {
  index: number;
  count: number;
  onStep: (by: number) => void;
}) {
  useKeyDown((event) => {
    if (event.key !== 'F3' && !((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === 'g')) return;
    event.preventDefault();
    onStep(event.shiftKey ? -1 : 1);
  });
  return (
    <div className="cluster push-right" role="group" aria-label="Matches">
      <span className="muted small number" role="status">
        Match {index + 1} of {count}
      </span>
      <IconButton small icon={ChevronUp} label="Previous match" onClick={() => onStep(-1)} />
      <IconButton small icon={ChevronDown} label="Next match" onClick={() => onStep(1)} />
    </div>
  );
}

function Threads({ sessionId: id, past, search = '', matches, best }: Props & ConversationMatches) {
  const subagents = useQuery('conversation.subagents', { id }, isChangeTo(id)).data ?? [];
  const [matchKey, setMatchKey] = useState(matches[best]?.key);
  const [place, go] = useState<Place>(matches[best] ?? { subagentId: null });
  const subagentId = place.subagentId ?? undefined;
  const index = Math.max(
    0,
    matches.findIndex(({ key }) => key === matchKey),
  );

  function step(by: number): void {
    const match = matches.at((index + by) % matches.length);
    setMatchKey(match?.key);
    if (match) go({ ...match });
  }

  return (
    <div className="conversation">
      <div className="conversation-bar">
        {subagentId && (
          <IconButton
            small
            icon={ArrowLeft}
            label={place.back?.subagentId ? 'Back' : 'Back to the main conversation'}
            onClick={() => go(place.back ?? { subagentId: null })}
          />
        )}
        {subagents.length > 0 && (
          <Select
            aria-label="Whose conversation"
            value={subagentId ?? ''}
            onChange={({ target }) => go({ subagentId: target.value || null })}
          >
            <option value="">Main conversation</option>
            <optgroup label="Subagents">
              {subagents.map((subagent) => (
                <option key={subagent.id} value={subagent.id}>
                  {subagent.name}
                </option>
              ))}
            </optgroup>
          </Select>
        )}
        {subagentId && (
          <IconButton
            small
            icon={Download}
            label="Export this subagent as Markdown"
            onClick={() => saveConversation({ id, subagentId })}
          />
        )}
        {matches.length > 0 && <MatchSteps index={index} count={matches.length} onStep={step} />}
      </div>
      <ConversationList
        key={subagentId}
        load={(range) => call('conversation.page', { id, subagentId, search, ...range })}
        refreshOn={isChangeTo(id)}
        follow={!past}
        found={place}
        search={{ text: search, keys: new Set(matches.map(({ key }) => key)) }}
        onOpenSubagent={(opened, position) => go({ subagentId: opened, back: { ...place, position } })}
      />
    </div>
  );
}

function SearchedThreads({ search, ...props }: Props & { search: string }) {
  const { sessionId: id } = props;
  const { data, loading } = useQuery('conversation.matches', { id, text: search }, isChangeTo(id));
  return loading ? <Loading /> : <Threads {...props} search={search} matches={[]} best={0} {...data} />;
}

/** A session's conversation and those of its subagents. */
export function Conversation({ search, ...props }: Props) {
  const key = `${props.sessionId} ${search}`;
  if (search) return <SearchedThreads key={key} {...props} search={search} />;
  return <Threads key={key} {...props} matches={[]} best={0} />;
}
