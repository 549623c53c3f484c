import './reply.css';
import { CircleAlert, Clock, MessageSquare, X } from 'lucide-react';
import { useState, useSyncExternalStore } from 'react';
import { leftAfter, placeName, promptFrom, writtenComments } from '../../common/draft.ts';
import { messageOf } from '../../common/errors.ts';
import { sessionName } from '../../common/queue.ts';
import type { WaitingReply } from '../../common/replies.ts';
import type { Session } from '../../common/session.ts';
import { plural } from '../../common/text.ts';
import { keyFor, useKeys } from '../shell/keys.ts';
import { call } from '../ui/bridge.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { createStore } from '../ui/store.ts';
import { toast, toastError } from '../ui/toast.tsx';
import { changeDraft, sessionDraft, setComment, useDraft } from './drafts.ts';
import { ReplyField } from './reply-field.tsx';

const FIELD_ID = 'reply-field';

/** The sessions whose draft is on its way. A box that is left and opened again must not send it twice. */
const sending = createStore<readonly string[]>([]);

export const focusReply = (): void => document.getElementById(FIELD_ID)?.focus();

async function takeBack(id: string, { id: replyId }: WaitingReply): Promise<void> {
  const text = await call('replies.withdraw', { id, replyId });
  changeDraft(id, { text: [text, sessionDraft(id).text].filter(Boolean).join('\n\n') });
  focusReply();
}

function Waiting({ session, reply }: { session: Session; reply: WaitingReply }) {
  const Icon = reply.problem ? CircleAlert : Clock;
  return (
    <li data-tone={reply.problem ? 'attention' : 'neutral'}>
      <Icon />
      <strong>{reply.failed ? 'Not sent' : 'Queued'}</strong>
      <bdi className="truncate">{reply.text}</bdi>
      <Button small variant="quiet" title={keyFor('takeBack')} onClick={() => takeBack(session.id, reply)}>
        Take back
      </Button>
      {reply.problem && <p>{reply.problem}</p>}
    </li>
  );
}

interface Props {
  session: Session;
  onJump: (id: string) => Promise<void>;
  /** The reply has been sent or queued. */
  onSent: () => void;
}

export function ReplyBox({ session, onJump, onSent }: Props) {
  const { id, host, replies } = session;
  const draft = useDraft(id);
  const isSending = useSyncExternalStore(sending.subscribe, () => sending.get().includes(id));
  const [problem, setProblem] = useState<string | null>(null);
  const [prompt, comments] = [promptFrom(draft), writtenComments(draft)];
  const isLive = session.lifecycle === 'active' && !session.scripted;
  const canJump = isLive && !host;
  const lastWaiting = replies.at(-1);
  useKeys({ takeBack: lastWaiting && (() => takeBack(id, lastWaiting)) });

  async function send(): Promise<void> {
    if (!prompt || sending.get().includes(id)) return;
    sending.set([...sending.get(), id]);
    setProblem(null);
    try {
      await call('replies.send', { id, text: prompt });
      changeDraft(id, leftAfter(draft, sessionDraft(id)));
      // The user may have gone on to another session meanwhile.
      if (document.getElementById(FIELD_ID)?.dataset.session === id) onSent();
    } catch (error) {
      if (document.getElementById(FIELD_ID)?.dataset.session === id) setProblem(messageOf(error));
      else toastError(`The reply to ${sessionName(session)} is still a draft. ${messageOf(error)}`);
    } finally {
      sending.set(sending.get().filter((other) => other !== id));
    }
  }

  async function copyAndJump(): Promise<void> {
    if (prompt) await navigator.clipboard.writeText(prompt);
    if (prompt) toast('Copied your reply. Paste it in the session’s terminal.');
    if (canJump) await onJump(id);
  }

  /** A user should learn that Perch cannot type here before writing a long reply. */
  function checkWay(): void {
    if (!host) call('replies.obstacle', { id }).then((found) => found && setProblem(found), toastError);
  }

  if (!isLive && !prompt && replies.length === 0) return null;
  const verb = session.status === 'working' ? 'Queue' : 'Send';
  return (
    <section className="reply" aria-label="Reply">
      {replies.length + comments.length > 0 && (
        <ul className="reply-items" aria-live="polite">
          {replies.map((reply) => (
            <Waiting key={reply.id} session={session} reply={reply} />
          ))}
          {comments.map((comment) => (
            <li key={placeName(comment)} data-tone="accent">
              <MessageSquare />
              <bdi className="mono truncate reply-place">{placeName(comment)}</bdi>
              <bdi className="truncate">{comment.text}</bdi>
              <IconButton
                small
                icon={X}
                label={`Remove the comment on ${placeName(comment)}`}
                onClick={() => setComment(id, comment, null)}
              />
            </li>
          ))}
        </ul>
      )}
      {problem && (
        <div className="reply-problem" role="alert">
          <CircleAlert />
          <span>{problem}</span>
          <Button small onClick={copyAndJump}>
            {canJump ? 'Copy and jump' : 'Copy'}
            <kbd>{keyFor('copyReply')}</kbd>
          </Button>
        </div>
      )}
      <div className="reply-row">
        <ReplyField
          id={FIELD_ID}
          data-session={id}
          aria-label={`Reply to ${sessionName(session)}`}
          placeholder={
            comments.length > 0
              ? `Add a note to ${plural(comments.length, 'comment')}, or just send`
              : verb === 'Queue'
                ? 'Reply when this turn ends'
                : 'Reply'
          }
          value={draft.text}
          readOnly={isSending}
          onFocus={checkWay}
          onChange={(text) => changeDraft(id, { text })}
          onEnter={({ ctrlKey, metaKey }) =>
            void (ctrlKey || metaKey ? copyAndJump() : send()).catch(toastError)
          }
        />
        {prompt ? (
          <Button variant="primary" aria-disabled={isSending || undefined} onClick={send}>
            {isSending ? 'Sending…' : verb}
          </Button>
        ) : (
          <kbd aria-hidden>{keyFor('reply')}</kbd>
        )}
      </div>
    </section>
  );
}
