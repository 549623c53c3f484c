import { ChevronDown, ChevronRight } from 'lucide-react';
import { formatTime } from '../../common/format.ts';
import { sessionGroup } from '../../common/queue.ts';
import { Button } from '../ui/button.tsx';
import { confirmDismiss, confirmResume, markAllSeen } from './actions.ts';
import type { Section } from './sections.ts';

interface HeadingProps {
  section: Section;
  /** Undefined for a section that does not fold. */
  folded: boolean | undefined;
  onToggle: () => void;
}

export function SectionHeading({ section: { group, title, sessions }, folded, onToggle }: HeadingProps) {
  const [first] = sessions;
  const ids = sessions.map(({ id }) => id);
  // The session that is being read keeps its place among the unread, but no longer counts as one.
  const count = sessions.filter((session) => !group || sessionGroup(session) === group).length;
  const words = (
    <>
      <h2 className="truncate" dir="auto">
        {title}
      </h2>
      {count > 0 && <span className="number">{count}</span>}
    </>
  );
  return (
    <div className="section-heading" role="gridcell">
      {folded === undefined ? (
        words
      ) : (
        <button type="button" aria-expanded={!folded} onClick={onToggle}>
          {words}
          {folded ? <ChevronRight /> : <ChevronDown />}
        </button>
      )}
      {group === 'unread' && count > 1 && (
        <Button
          small
          variant="quiet"
          className="push-right"
          tabIndex={-1}
          onClick={() => markAllSeen(sessions)}
        >
          Mark all as seen
        </Button>
      )}
      {group === 'resumable' && first?.recoveredAt && (
        <span className="section-note truncate">lost {formatTime(Date.parse(first.recoveredAt) / 1000)}</span>
      )}
      {group === 'resumable' && sessions.length > 1 && (
        <>
          <Button small variant="quiet" className="push-right" onClick={() => confirmDismiss(ids)}>
            Dismiss all
          </Button>
          <Button small onClick={() => confirmResume(ids)}>
            Resume all
          </Button>
        </>
      )}
    </div>
  );
}
