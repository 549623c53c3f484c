import './toast.css';
import { CircleAlert, Info, X } from 'lucide-react';
import { useSyncExternalStore } from 'react';
import { messageOf } from '../../common/errors.ts';
import { createStore } from './store.ts';

interface Toast {
  text: string;
  failed: boolean;
}

const shown = createStore<Toast[]>([]);
const remove = (gone: Toast) => shown.set(shown.get().filter((other) => other !== gone));

function show(added: Toast): void {
  shown.set([...shown.get().filter(({ text }) => text !== added.text), added].slice(-3));
  setTimeout(() => remove(added), added.failed ? 15_000 : 6000);
}

export const toast = (text: string): void => show({ text, failed: false });
export const toastError = (error: unknown): void => show({ text: messageOf(error), failed: true });

export function Toasts() {
  return (
    <div className="toasts" aria-live="polite">
      {useSyncExternalStore(shown.subscribe, shown.get).map((entry) => (
        <div key={entry.text} className="toast" data-tone={entry.failed ? 'danger' : 'neutral'}>
          {entry.failed ? <CircleAlert /> : <Info />}
          <p>{entry.text}</p>
          <button type="button" aria-label="Close message" onClick={() => remove(entry)}>
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}
