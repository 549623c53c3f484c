import { sessionIds } from '../../common/queue.ts';
import type { Session, SessionLists } from '../../common/session.ts';
import { oneLine } from '../../common/text.ts';

/** The session with this id, or with any of its ids starting so. */
export function findSession({ sessions, resumable, recentlyClosed }: SessionLists, id: string): Session {
  // An unset variable in a script must not pick whichever session there is.
  if (!id) throw new Error('The id is empty. "perch status" lists the sessions.');
  const all = [...sessions, ...resumable, ...recentlyClosed];
  const startsSo = (session: Session) => sessionIds(session).some((each) => each.startsWith(id));
  const exact = all.filter((session) => session.id === id);
  const [match, another] = exact.length > 0 ? exact : all.filter(startsSo);
  if (!match) throw new Error(`No session's id starts with "${oneLine(id)}". "perch status" lists them.`);
  if (another) throw new Error(`More than one session's id starts with "${oneLine(id)}".`);
  return match;
}
