import { once } from 'es-toolkit';
import { useEffect, useSyncExternalStore } from 'react';
import {
  type CommentPlace,
  type Draft,
  isSamePlace,
  type LineComment,
  NO_DRAFT,
} from '../../common/draft.ts';
import { call } from '../ui/bridge.ts';
import { createStore } from '../ui/store.ts';

const drafts = createStore<ReadonlyMap<string, Draft>>(new Map());

// A lost link has its own notice, and the page still has the draft.
const ignore = () => {};
const load = once(() =>
  call('drafts.list', undefined).then((kept) => drafts.set(new Map([...kept, ...drafts.get()])), ignore),
);
/** A browser may deliver requests out of order. */
let saving: Promise<unknown> = Promise.resolve();

export const sessionDraft = (id: string): Draft => drafts.get().get(id) ?? NO_DRAFT;

export function changeDraft(id: string, change: Partial<Draft>): void {
  drafts.set(new Map(drafts.get()).set(id, { ...sessionDraft(id), ...change }));
  saving = saving.then(() => call('drafts.save', { id, draft: sessionDraft(id) })).catch(ignore);
}

/** Null removes the comment. */
export function setComment(id: string, place: CommentPlace, comment: LineComment | null): void {
  const others = sessionDraft(id).comments.filter((other) => !isSamePlace(other, place));
  changeDraft(id, { comments: comment ? [...others, comment] : others });
}

export function useDraft(id: string): Draft {
  useEffect(() => void load(), []);
  return useSyncExternalStore(drafts.subscribe, () => sessionDraft(id));
}
