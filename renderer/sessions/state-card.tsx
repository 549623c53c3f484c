import './state-card.css';

import type { MouseEvent } from 'react';
import { describeState } from '../../common/attention.ts';
import type { Session, StateContext } from '../../common/session.ts';
import { useQuery } from '../ui/use-query.ts';
import { ApprovalList, askHeading, WhereToAnswer } from './approval-list.tsx';
import { AskText } from './ask-text.tsx';
import { Elapsed } from './figures.tsx';
import { ResumeOffer } from './resume-offer.tsx';
import { stateLook, StateGlyph } from './state-glyph.tsx';

function ContextText({ context }: { context: StateContext }) {
  // A reply stands below the card.
  if (context.kind === 'reply') return null;
  return context.kind === 'error' ? <p className="prose">{context.text}</p> : <AskText ask={context} />;
}

/** In a narrow window, the first half of a double click on a row can bring a button under the second. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail > 1 && event.target instanceof HTMLButtonElement) event.stopPropagation();
}

/** What the session is doing, or what it wants of the user. */
export function StateCard({ session }: { session: Session }) {
  const { state, context } = session.agentState;
  const { tone, name } = stateLook(session);
  const { data } = useQuery(
    'approvals.list',
    { sessionId: session.id },
    (push) =>
      push.name === 'answers.changed' ||
      (push.name === 'sessions.changed' && push.data.updated.some(({ id }) => id === session.id)),
  );
  const waits = state === 'needs_permission' || state === 'awaiting_input' || state === 'awaiting_approval';
  const approvals = (waits && data) || [];
  const offered = session.lifecycle === 'resumable';

  function heading(): string {
    if (approvals.length > 1) return `${approvals.length} requests`;
    const ask = approvals[0]?.ask ?? context;
    // The label of a request only abridges the text below it.
    if (ask?.kind === 'permission' || (ask?.kind === 'question' && ask.questions.length))
      return askHeading(ask);
    return offered ? name : describeState(session);
  }
  return (
    <section
      onClickCapture={ignoreSecondClick}
      className="state-card card"
      data-tone={tone}
      aria-label="State"
    >
      <header>
        <StateGlyph session={session} />
        <h3>
          <bdi>{heading()}</bdi>
        </h3>
        <span className="number small">
          <Elapsed session={session} />
        </span>
      </header>
      <div className="stack">
        {session.host?.reachable === false && (
          <p className="muted">
            {session.host.name} is unreachable, so this is how the session was last seen.
          </p>
        )}
        {offered ? (
          <ResumeOffer session={session} />
        ) : approvals.length > 0 ? (
          <ApprovalList session={session} approvals={approvals} />
        ) : (
          <>
            {context && <ContextText context={context} />}
            {waits && data && <WhereToAnswer session={session} />}
          </>
        )}
      </div>
    </section>
  );
}
