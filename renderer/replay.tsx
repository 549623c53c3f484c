import { ReplayApp } from './replay/replay-app.tsx';
import { mount } from './ui/mount.tsx';

const file = new URLSearchParams(location.search).get('file');
mount(<ReplayApp initial={file ? { path: file } : null} />);
