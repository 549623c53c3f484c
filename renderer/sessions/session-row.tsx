import { ListChecks, PanelRight, Play, SquareTerminal } from 'lucide-react';
import { memo, type MouseEvent } from 'react';
import { previewText } from '../../common/attention.ts';
import { sessionGroup, projectName, teammateName } from '../../common/queue.ts';
import type { Session } from '../../common/session.ts';
import { ChangeMarks } from '../changes/row-marks.tsx';
import { IconButton } from '../ui/button.tsx';
import { canJump, confirmResume } from './actions.ts';
import { CacheCountdown, ContextGauge, costText, doneCount, Elapsed, isNearlyFull } from './figures.tsx';
import { RunsAs, UserMarks } from './marks.tsx';
import { stateLook, StateGlyph } from './state-glyph.tsx';

/** About what a row has room for. A longer reply that ends in a question shows the question. */
const PREVIEW_LENGTH = 60;

function Preview({ session }: { session: Session }) {
  const short = previewText(session, PREVIEW_LENGTH);
  return (
    <bdi className="session-label truncate">
      {session.host?.reachable === false && 'Unreachable · last seen: '}
      {short.endsWith('…') ? previewText(session, 200) : short}
    </bdi>
  );
}

/** Unless all are wanted, only what tells how a turn is going, or that the context is running out. */
function Figures({ session, all }: { session: Session; all: boolean }) {
  const tasks = session.progressItems.length;
  return (
    <>
      {tasks > 0 && (all || session.status === 'working') && (
        <span className="figure" title="Tasks done">
          <ListChecks />
          {doneCount(session)}/{tasks}
        </span>
      )}
      {all && <CacheCountdown session={session} />}
      {session.lifecycle === 'active' && (all || isNearlyFull(session)) && <ContextGauge session={session} />}
      {all && session.cost && (
        <span className="figure" title="Cost at API prices">
          {costText(session.cost)}
        </span>
      )}
    </>
  );
}

interface RowProps {
  session: Session;
  isUnderLead: boolean;
  /** Given while more than one agent has sessions. */
  agentName: string | undefined;
  isProjectMuted: boolean;
  allFigures: boolean;
  /** The row's button does whichever of the two a click on the row does not. */
  clickJumps: boolean;
  onJump: (id: string) => Promise<void>;
  onOpen: (id: string, focus: boolean) => void;
}

export const SessionRow = memo(function SessionRow(props: RowProps) {
  const { session, isUnderLead, agentName, isProjectMuted, allFigures, clickJumps, onJump, onOpen } = props;
  const other = clickJumps
    ? { icon: PanelRight, label: 'Show details', run: () => onOpen(session.id, false) }
    : { icon: SquareTerminal, label: 'Jump to terminal', run: () => onJump(session.id) };
  const action = canJump(session)
    ? other
    : session.lifecycle === 'resumable' && {
        icon: Play,
        label: 'Resume',
        run: () => confirmResume([session.id]),
      };
  const stop = (event: MouseEvent) => event.stopPropagation();
  return (
    <div
      className="session-row"
      role="gridcell"
      data-group={sessionGroup(session)}
      data-under-lead={isUnderLead || undefined}
      data-tone={stateLook(session).tone}
    >
      <StateGlyph session={session} />
      <div className="session-row-line">
        <bdi className="session-name truncate">
          {isUnderLead ? teammateName(session) : projectName(session)}
        </bdi>
        <RunsAs session={session} agentName={isUnderLead ? undefined : agentName} />
        <span className="figure push-right session-elapsed">
          <UserMarks pinned={session.pinned} muted={session.muted || (isProjectMuted && !isUnderLead)} />
          <Elapsed session={session} />
        </span>
      </div>
      {!isUnderLead && (
        <div className="session-row-line">
          <bdi className="session-title truncate">
            {session.title ?? session.lastUserMessage ?? 'New session'}
          </bdi>
          <ChangeMarks session={session} />
        </div>
      )}
      <div className="session-row-line">
        <Preview session={session} />
        <Figures session={session} all={allFigures} />
      </div>
      {action && (
        <span className="session-row-action" onClick={stop} onDoubleClick={stop}>
          <IconButton
            small
            variant="default"
            icon={action.icon}
            label={action.label}
            tabIndex={-1}
            onClick={action.run}
          />
        </span>
      )}
    </div>
  );
});
