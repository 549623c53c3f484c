import { messageOf } from '../../common/errors.ts';
import { Settings } from '../../common/settings.ts';
import type { Environment } from '../environment.ts';
import { readSettings } from '../store/settings-file.ts';

export function settingsOrDefaults({ perchHome }: Environment): Settings {
  try {
    return readSettings(perchHome);
  } catch (error) {
    console.error(`Warning: ${messageOf(error)}`);
    return Settings.parse({});
  }
}
