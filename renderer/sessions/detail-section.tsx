import type { ReactNode } from 'react';

export function DetailSection({
  title,
  note,
  children,
}: {
  title: string;
  note?: string;
  children: ReactNode;
}) {
  return (
    <section className="detail-section" aria-label={title}>
      <header>
        <h3 className="section-title">{title}</h3>
        <span className="muted small">{note}</span>
      </header>
      {children}
    </section>
  );
}
