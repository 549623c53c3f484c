import { useEffect, useState } from 'react';
import type { Settings } from '../../common/settings.ts';
import { call, isDesktop } from '../ui/bridge.ts';
import { useQuery } from '../ui/use-query.ts';

export function useSettings() {
  const query = useQuery('settings.get', undefined, ['settings.changed']);
  const [unsaved, setUnsaved] = useState<{ base: Settings | undefined; change: Partial<Settings> } | null>(
    null,
  );
  const pending = unsaved?.base === query.data ? unsaved?.change : undefined;
  const settings = query.data && { ...query.data, ...pending };

  async function updateSettings(change: Partial<Settings>): Promise<void> {
    setUnsaved({ base: query.data, change: { ...pending, ...change } });
    try {
      await call('settings.update', change);
    } catch (error) {
      setUnsaved(null);
      throw error;
    }
  }

  const theme = settings?.theme;
  useEffect(() => {
    // The desktop app themes all its windows itself, through `prefers-color-scheme`.
    if (!isDesktop && theme) document.documentElement.dataset.theme = theme;
  }, [theme]);

  return { settings, updateSettings, error: query.error, reload: query.reload };
}
