import { runPowerShell } from '../system/programs.ts';
import { bestWindow, showsSession, type WindowSystem } from './adapter.ts';

/** Windows PowerShell compiles C# 5. Titles travel as base64, because the console's code page cannot hold them. */
const DESKTOP = `Add-Type -TypeDefinition '
using System;
using System.Runtime.InteropServices;
using System.Text;
public static class Desktop {
  delegate bool Visit(IntPtr window, IntPtr unused);
  [DllImport("user32.dll")] static extern bool EnumWindows(Visit visit, IntPtr unused);
  [DllImport("user32.dll")] static extern bool IsWindowVisible(IntPtr window);
  [DllImport("user32.dll")] static extern int GetWindowThreadProcessId(IntPtr window, out int pid);
  [DllImport("user32.dll", CharSet = CharSet.Unicode)] static extern int GetWindowText(IntPtr window, StringBuilder text, int size);
  [DllImport("user32.dll")] static extern IntPtr GetAncestor(IntPtr window, int relation);
  [DllImport("user32.dll")] static extern bool IsIconic(IntPtr window);
  [DllImport("user32.dll")] static extern bool ShowWindow(IntPtr window, int how);
  [DllImport("user32.dll")] static extern bool SetForegroundWindow(IntPtr window);
  [DllImport("user32.dll")] static extern void keybd_event(byte key, byte scan, int flags, IntPtr extra);
  [DllImport("kernel32.dll")] static extern bool AttachConsole(int pid);
  [DllImport("kernel32.dll")] static extern bool FreeConsole();
  [DllImport("kernel32.dll")] static extern IntPtr GetConsoleWindow();
  [DllImport("kernel32.dll", CharSet = CharSet.Unicode)] static extern int GetConsoleTitle(StringBuilder text, int size);
  const int RootOwner = 3, Restore = 9, KeyUp = 2;
  const byte Alt = 0x12;

  static string Row(string kind, IntPtr window, int pid, StringBuilder title) {
    return kind + " " + window + " " + pid + " " + Convert.ToBase64String(Encoding.UTF8.GetBytes(title.ToString())) + "\\n";
  }

  public static string List(int session) {
    string rows = "";
    EnumWindows((window, unused) => {
      int pid;
      var text = new StringBuilder(1024);
      GetWindowThreadProcessId(window, out pid);
      if (IsWindowVisible(window) && GetWindowText(window, text, 1024) > 0) rows += Row("window", window, pid, text);
      return true;
    }, IntPtr.Zero);
    FreeConsole();
    if (!AttachConsole(session)) return rows;
    var title = new StringBuilder(1024);
    GetConsoleTitle(title, 1024);
    rows += Row("console", GetAncestor(GetConsoleWindow(), RootOwner), session, title);
    FreeConsole();
    return rows;
  }

  // Windows gives the foreground only to whoever sent the last input, hence the tap on Alt.
  public static bool Raise(IntPtr window) {
    if (IsIconic(window)) ShowWindow(window, Restore);
    keybd_event(Alt, 0, 0, IntPtr.Zero);
    bool raised = SetForegroundWindow(window);
    keybd_event(Alt, 0, KeyUp, IntPtr.Zero);
    return raised;
  }
}'`;

function parseRows(listing: string, kind: 'window' | 'console') {
  const rows = listing.matchAll(new RegExp(`^${kind} (\\d+) (\\d+) ?(\\S*)`, 'gm'));
  return [...rows].map(([, id, pid, title = '']) => ({
    id: Number(id),
    pid: Number(pid),
    title: Buffer.from(title, 'base64').toString(),
  }));
}

export const windows: WindowSystem = {
  async raise(environment, location, hints) {
    const call = (method: string) => runPowerShell(environment, `${DESKTOP}\n[Desktop]::${method}`);
    const listing = await call(`List(${location.lineage[0]?.pid ?? 0})`);
    const all = parseRows(listing, 'window');
    const [own] = parseRows(listing, 'console');
    const owners = location.owners.filter(({ name }) => name.toLowerCase() !== 'explorer');
    // As the default terminal, Windows Terminal is no ancestor of a shell, but owns its console's hidden window.
    const window =
      all.find(({ id }) => id === own?.id) ??
      bestWindow(all, { ...location, owners }, hints) ??
      all.find(({ title }) => title === own?.title);
    if (!window) throw new Error('it has no window');
    if ((await call(`Raise([IntPtr]${window.id})`)) !== 'True')
      throw new Error('Windows did not raise its window');
    return window.title === own?.title || showsSession(window.title, location, hints) ? 'session' : 'window';
  },

  // Starting PowerShell would hold every notification up by a second.
  frontTitle: async () => null,
};
