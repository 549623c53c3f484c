import { useEffect, useEffectEvent } from 'react';

/** Hears every key pressed in the window, except while a dialog is open. */
export function useKeyDown(listener: (event: KeyboardEvent) => void): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (!document.querySelector('dialog[open]')) listener(event);
  });
  useEffect(() => {
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, []);
}
