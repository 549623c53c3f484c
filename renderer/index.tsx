import icon from '../build/bird.svg';
import { mount } from './ui/mount.tsx';
import { followSessions } from './sessions/session-store.ts';
import { App } from './shell/app.tsx';

mount(
  <>
    <link rel="icon" href={icon} />
    <App sessionStore={followSessions()} />
  </>,
);
