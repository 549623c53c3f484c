import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasDesktop, launchPerch } from '../support/desktop.ts';
import { DIST, Sandbox } from '../support/sandbox.ts';

describe.skipIf(!hasDesktop).each(['index', 'replay'])('the %s page', (name) => {
  const requests = [];
  let box, app, page, outside;

  beforeAll(async () => {
    box = new Sandbox();
    const server = http.createServer((request, response) => response.end(String(requests.push(request.url))));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    box.onClose(() => server.close());
    outside = `http://127.0.0.1:${server.address().port}`;
    box.write('bin/xdg-open', '#!/bin/sh\necho "$1" >>"$HOME/opened"\n', { mode: 0o755 });
    ({ app, page } = await launchPerch(box, { args: name === 'replay' ? ['--replay', 'none.har'] : [] }));
    await page.waitForLoadState();
  });
  afterAll(() => box.close());

  test('has the bridge, and nothing of Node or Electron', async () => {
    const settings = await app.evaluate(({ webContents }) =>
      webContents.getAllWebContents()[0].getLastWebPreferences(),
    );
    expect(settings).toMatchObject({
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      webSecurity: true,
      webviewTag: false,
      allowRunningInsecureContent: false,
    });
    expect(await page.evaluate('[typeof require, typeof process, Object.keys(perch)]')).toEqual([
      'undefined',
      'undefined',
      ['call', 'subscribe', 'pathOf'],
    ]);
  });

  test('runs no inline script and loads nothing from outside', async () => {
    await page.evaluate((url) => {
      window.refused = new Set();
      document.addEventListener('securitypolicyviolation', (event) =>
        window.refused.add(event.effectiveDirective),
      );
      const add = (tag, fields) => document.head.append(Object.assign(document.createElement(tag), fields));
      add('script', { textContent: 'window.ran = true' });
      add('img', { src: url });
      add('iframe', { src: url });
      add('link', { rel: 'stylesheet', href: url });
      fetch(url).catch(() => {});
    }, outside);
    await expect
      .poll(() => page.evaluate('[...refused].sort()'))
      .toEqual(['connect-src', 'frame-src', 'img-src', 'script-src-elem', 'style-src-elem']);
    expect(await page.evaluate('window.ran')).toBeUndefined();
    expect(requests).toEqual([]);
  });

  test('is served the built pages and no other file', async () => {
    const isServed = (file) =>
      app.evaluate(
        ({ net }, url) =>
          net.fetch(url).then(
            ({ ok }) => ok,
            () => false,
          ),
        `perch://app/${file}`,
      );
    expect(await isServed(`${name}.js`)).toBe(true);
    for (const file of ['../cli.js', '..%2Fcli.js', '%2e%2e/cli.js', `/${DIST}/cli.js`])
      expect(await isServed(file)).toBe(false);
  });

  test('may write to the clipboard, and has no other permission', async () => {
    await page.evaluate(() => navigator.clipboard.writeText('copied'));
    await expect.poll(() => app.evaluate(({ clipboard }) => clipboard.readText())).toBe('copied');
    await expect(page.evaluate(() => navigator.clipboard.readText())).rejects.toThrow(/denied/);
    expect(await page.evaluate(() => Notification.requestPermission())).toBe('denied');
  });

  test('can save an export', async () => {
    const file = path.join(box.home, 'export.csv');
    // This stands in for the user's answer to the save dialog.
    await app.evaluate(
      ({ session }, target) =>
        void session.defaultSession.once('will-download', (_event, item) => item.setSavePath(target)),
      file,
    );
    await page.evaluate(() => {
      Object.assign(document.createElement('a'), {
        href: URL.createObjectURL(new Blob(['a,b'])),
        download: 'x.csv',
      }).click();
    });
    await expect.poll(() => fs.readFileSync(file, 'utf8')).toBe('a,b');
  });

  test('hands web links, and no others, to the system', async () => {
    const open = (url) =>
      page.evaluate((target) => window.perch.call('desktop.openLink', { url: target }), url);
    for (const url of [`file://${box.home}`, 'javascript:1', 'other://x', '--help'])
      expect((await open(url)).ok).toBe(false);
    expect((await open(`${outside}/a b`)).ok).toBe(true);
    await expect
      .poll(() => fs.readFileSync(path.join(box.home, 'opened'), 'utf8'))
      .toBe(`${outside}/a%20b\n`);
  });

  test('neither navigates nor opens windows', async () => {
    await app.evaluate(({ webContents }) => {
      webContents
        .getAllWebContents()[0]
        .once('will-frame-navigate', (event) => (globalThis.prevented = event.defaultPrevented));
    });
    expect(await page.evaluate((url) => window.open(url), outside)).toBeNull();
    await page.evaluate((url) => void (location.href = url), outside);
    await expect.poll(() => app.evaluate(() => globalThis.prevented)).toBe(true);
    expect(requests).toEqual([]);
  });

  test('answers no request from another page in its window', async () => {
    const reply = await app.evaluate(async ({ webContents }) => {
      const [contents] = webContents.getAllWebContents();
      await contents.loadURL('data:text/html,other');
      return contents.executeJavaScript('perch.call("settings.get")');
    });
    expect(reply).toEqual({ ok: false, error: 'Only Perch’s own pages may make requests.' });
  });
});
