import './states.css';
import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Tone } from './badge.tsx';
import { Button } from './button.tsx';
import type { Query } from './use-query.ts';

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

/** Fills its container. */
export function EmptyState({ icon: Icon, title, action, children }: EmptyProps) {
  return (
    <div className="state">
      <span className="state-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {action && <div className="cluster">{action}</div>}
    </div>
  );
}

/** Stays blank for a moment, so that a quick answer causes no flash. */
export function Loading({ label = 'Loading…' }: { label?: string }) {
  return (
    <div className="state loading" role="status">
      <p>{label}</p>
    </div>
  );
}

export function ErrorState({
  title = 'This could not be loaded',
  message,
  onRetry,
}: {
  title?: string;
  message: string;
  onRetry?: () => void;
}) {
  return (
    <EmptyState
      icon={CircleAlert}
      title={title}
      action={onRetry && <Button onClick={onRetry}>Try again</Button>}
    >
      <span role="alert">{message}</span>
    </EmptyState>
  );
}

/** Shows a query's error, its wait or its data. */
export function Loaded<Value>({
  query,
  children,
}: {
  query: Query<Value>;
  children: (data: Value) => ReactNode;
}) {
  if (query.error) return <ErrorState message={query.error} onRetry={query.reload} />;
  return query.data === undefined ? <Loading /> : children(query.data);
}

const NOTICE_ICONS = {
  neutral: Info,
  accent: Info,
  attention: TriangleAlert,
  success: CircleCheck,
  danger: CircleAlert,
};

/** A message in the flow of the page. */
export function Notice({
  tone = 'neutral',
  action,
  children,
}: {
  tone?: Tone;
  action?: ReactNode;
  children: ReactNode;
}) {
  const Icon = NOTICE_ICONS[tone];
  return (
    <div className="notice" data-tone={tone} role={tone === 'danger' ? 'alert' : 'status'}>
      <Icon />
      <div className="notice-text">{children}</div>
      {action}
    </div>
  );
}
