import { Component, type ReactNode } from 'react';
import { messageOf } from '../../common/errors.ts';
import { ErrorState } from './states.tsx';

/** Keeps a fault in one view from blanking the window. A new `key` resets it. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { message: string | null }> {
  override state: { message: string | null } = { message: null };

  static getDerivedStateFromError(error: unknown) {
    return { message: messageOf(error) };
  }

  override render() {
    const { message } = this.state;
    if (message === null) return this.props.children;
    return (
      <ErrorState
        title="This could not be shown"
        message={message}
        onRetry={() => this.setState({ message: null })}
      />
    );
  }
}
