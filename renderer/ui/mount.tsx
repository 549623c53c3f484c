import './base.css';
import type { ReactNode } from 'react';
import { createRoot } from 'react-dom/client';
import { ErrorBoundary } from './error-boundary.tsx';
import { Toasts } from './toast.tsx';

/** Starts a page in its `#root` element. */
export function mount(page: ReactNode): void {
  createRoot(document.getElementById('root') ?? document.body).render(
    <>
      <ErrorBoundary>{page}</ErrorBoundary>
      <Toasts />
    </>,
  );
}
