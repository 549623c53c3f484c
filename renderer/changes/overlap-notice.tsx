import type { Session } from '../../common/session.ts';
import { oneLine } from '../../common/text.ts';
import { Notice } from '../ui/states.tsx';

const MAX_NAMED = 3;

/** "a, b and c", or "a, b, c and 4 more". */
export function firstFewNames(names: string[]): string {
  const rest = names.length - MAX_NAMED;
  const named = names.slice(0, MAX_NAMED).map((name) => oneLine(name, 80));
  return new Intl.ListFormat('en-GB').format(rest > 0 ? [...named, `${rest} more`] : named);
}

export function OverlapNotice({ session }: { session: Session }) {
  const clashes = session.overlaps.filter(({ files }) => files.length > 0);
  if (clashes.length === 0) return null;
  return (
    <div className="detail-notice">
      <Notice tone="attention">
        <bdi>{firstFewNames(clashes.map(({ name }) => `“${name}”`))}</bdi>{' '}
        {clashes.length > 1 ? 'have' : 'has'} also edited{' '}
        <bdi>{firstFewNames([...new Set(clashes.flatMap(({ files }) => files))])}</bdi>. One session may undo
        another’s work.
      </Notice>
    </div>
  );
}
