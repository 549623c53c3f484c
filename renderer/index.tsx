import { mount } from './ui/mount.tsx';
import { followSessions } from './sessions/session-store.ts';
import { App } from './shell/app.tsx';

mount(<App sessionStore={followSessions()} />);
