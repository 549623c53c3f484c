import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { hasDesktop } from '../support/desktop.ts';
import { generateTranscripts } from '../support/generated-transcripts.ts';
import { conversation as exchanges, harOf } from '../support/hars.ts';
import { toolCall } from '../support/mock-api.ts';
import { RealClient } from '../support/real-client.ts';
import { until } from '../support/sandbox.ts';
import { hasPackages } from '../support/system-packages.ts';
import { sandbox } from '../support/test-sandbox.ts';
import { prompt, reply, toolResult, toolUse, transcriptOf } from '../support/transcripts.ts';
import { expectPage, openWindow, saveThroughDialog, seriousViolations } from '../support/window.ts';

const RELEASE = { tags: ['release'], timeout: 300_000 };
const chatter = (name) =>
  Array.from({ length: 80 }, (_, turn) =>
    reply(`${name}${turn}`, {}, { content: 'More. '.repeat(turn + 1) }),
  );
const lines = (count) => 'nothing of note here\n'.repeat(count);

/** The words of the current match, if a reader could see them: nothing covers, clips or folds them. */
const visibleMark = (page) =>
  page.evaluate(() => {
    const [range] = CSS.highlights.get('found') ?? [];
    const { x, y, height } = range?.getClientRects()[0] ?? { x: 0, y: 0, height: 0 };
    const onTop = document.elementFromPoint(x + 2, y + height / 2);
    return range && onTop === range.startContainer.parentElement ? String(range) : null;
  });

describe.skipIf(!hasDesktop)('a conversation in the window', () => {
  test('opens on the marked words wherever they are, and steps through every match', RELEASE, async () => {
    const box = sandbox();
    const session = transcriptOf(box, 'shop');
    session.append(
      prompt('An otter in velvet'),
      ...chatter('a'),
      prompt(`${lines(600)}the Velvet otter sleeps\n${lines(300)}`),
      ...chatter('b'),
      toolUse('t', 'Bash', { command: 'npm test' }),
      toolResult('t', `${lines(12_000)}error: VELVET_OTTER is unset\n${lines(200)}`),
      reply('m', {}, { content: `${'A paragraph.\n\n'.repeat(90)}It was **velvet** otters.` }),
      ...chatter('c'),
    );
    box.write(session.agentFile('a1', 'meta.json'), { description: 'Review it' });
    session.appendToAgent('a1', prompt('Look'), ...chatter('d'), prompt('A vélvet otter, a lone penguin'));
    const window = await openWindow(box);
    const { page, button, dialog } = window;
    const go = (view) => page.getByRole('navigation').getByRole('button', { name: view }).click();
    const thread = page.getByRole('combobox', { name: 'Whose conversation' });
    async function expectMatch(number, words) {
      await expectPage(page.getByRole('group', { name: 'Matches' })).toHaveText(`Match ${number}`);
      await expect.poll(() => visibleMark(page)).toBe(words);
    }

    await go('History');
    await page.getByRole('searchbox').fill('velvet ot');
    await expectPage(page.getByRole('listbox')).toContainText('5 matches');
    await expectMatch('2 of 5', 'Velvet ot');
    await button('Next match').click();
    await expectMatch('3 of 5', 'VELVET_OT');
    expect(await seriousViolations(page)).toEqual([]);
    await page.keyboard.press('F3');
    await expectMatch('4 of 5', 'velvet ot');
    await button('Next match').click();
    await expectMatch('5 of 5', 'vélvet ot');
    await expectPage(thread).toHaveValue('a1');
    await button('Next match').click();
    await expectMatch('1 of 5', 'ot');
    await page.keyboard.press('Shift+F3');
    await expectMatch('5 of 5', 'vélvet ot');

    await page.getByRole('region', { name: 'Conversation' }).press('Home');
    await expectPage(page.getByText('Look', { exact: true })).toBeInViewport();
    await page.getByRole('searchbox').fill('penguin');
    await expectMatch('1 of 1', 'penguin');
    await go('Usage');
    await go('History');
    await expectPage(page.getByRole('searchbox')).toHaveValue('penguin');
    await expectMatch('1 of 1', 'penguin');

    await button('Export this subagent as Markdown').click();
    const exported = await saveThroughDialog(box, window, 'Export the conversation');
    expect([exported.startsWith('# Review it'), /penguin/.test(exported), /npm test/.test(exported)]).toEqual(
      [true, true, false],
    );

    const traffic = harOf(exchanges([{ say: 'Feed the otter' }], { session: 'shop' }));
    const recording = box.write(`${box.perchHome}/recordings/shop.har`, traffic);
    await box.perch('replay', recording, '--save');
    await button('Delete from history').click();
    await expectPage(dialog).toContainText(/1 kept replay.*1 recording.*own transcript is not touched/);
    await button('Delete').click();
    await expectPage(page.getByText('No session matches')).toBeVisible();
    expect([fs.existsSync(recording), fs.existsSync(session.file)]).toEqual([false, true]);
  });

  test(
    'shows the progress of the first indexing, and then opens each result on its word',
    RELEASE,
    async () => {
      const box = sandbox();
      const { page } = await openWindow(box);
      await expectPage(page.getByRole('heading', { name: 'Welcome to Perch' })).toBeVisible();
      // The transcripts come all at once, or Perch would take in a part too small for a progress bar.
      generateTranscripts(`${box.home}/made`, { megabytes: 40 });
      fs.renameSync(`${box.home}/made/projects`, `${box.claudeDir}/projects`);
      await page.keyboard.press('3');
      await page.getByRole('progressbar', { name: 'Indexing for search' }).waitFor({ timeout: 120_000 });
      await page.getByRole('searchbox').fill('café');
      await page.getByRole('progressbar').waitFor({ state: 'hidden', timeout: 120_000 });

      const { sessions } = await box.call('history.search', { text: 'café', limit: 8 });
      expect(sessions).toHaveLength(8);
      await expectPage(page.getByRole('listbox').getByRole('option').nth(7)).toBeAttached();
      await page.getByRole('listbox').press('Home');
      for (const { id, match } of sessions) {
        const { matches } = await box.call('conversation.matches', { id, text: 'café' });
        const quoted = matches.findIndex(({ key }) => key === match.key);
        await expectPage(page.getByRole('group', { name: 'Matches' })).toHaveText(
          `Match ${quoted + 1} of ${match.count}`,
        );
        await expect.poll(() => visibleMark(page)).toMatch(/^café$/i);
        await page.getByRole('listbox').press('ArrowDown');
      }
    },
  );

  test.skipIf(!hasPackages('tmux'))('reads as the real client’s terminal did', RELEASE, async () => {
    const box = sandbox();
    const client = await RealClient.install(box, { env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1' } });
    const window = await openWindow(box);
    const { page, detail, button, resize } = window;
    await box.perch('hooks', 'install');
    await resize(1200, 760);
    const pane = await client.start();
    const conversation = page.getByRole('region', { name: 'Conversation' });
    const entry = (text) => conversation.locator('.entry', { hasText: text }).first();
    const shows = (text) => async () => (await pane.screen()).includes(text);
    async function ask(words, ...replies) {
      client.api.on(words, ...replies, { text: `Over: ${words}` });
      await pane.say(words);
    }

    const options = [
      { label: 'Postgres', description: 'Relational' },
      { label: 'Redis', description: 'In memory' },
    ];
    const question = { question: 'Which store?', header: 'Store', multiSelect: false, options };
    await ask('pick a store', toolCall('AskUserQuestion', { questions: [question] }));
    await pane.waitFor('Relational');
    await pane.pressUntil('Enter', shows('Over: pick a store'));
    await detail.getByRole('tab', { name: 'Conversation' }).click();
    await expectPage(entry('Which store?')).toHaveText(/Question.*Redis In memory.*You answered.*Postgres/);

    await ask('clean up', toolCall('Bash', { command: 'rm -r build' }));
    await pane.waitFor('Do you want');
    await pane.pressUntil('Down', async () => /❯ \d\. No/.test(await pane.screen()));
    await pane.pressUntil('Tab', shows('No, and tell'));
    await pane.press('-l', 'Keep the artefacts');
    await pane.waitFor('Keep the artefacts');
    await pane.pressUntil('Enter', shows('Over: clean up'));
    await expectPage(entry('rm -r build')).toHaveText(/Denied.*Reason.*Keep the artefacts/);

    let goOn;
    const wait = new Promise((resolve) => (goOn = resolve));
    const brief = {
      description: 'Count stock',
      prompt: 'count the shelves',
      subagent_type: 'general-purpose',
    };
    client.api.on('count the shelves', { text: 'Twelve shelves.', wait });
    client.api.on('the cellar too', { text: 'Over: the cellar' });
    await ask('check the stock', toolCall('Agent', brief));
    await pane.waitFor('Count stock');
    await pane.press('-l', 'the cellar too');
    await pane.waitFor('the cellar too');
    await pane.press('Enter');
    await pane.waitFor('queued');
    goOn();
    await pane.waitFor(/Over: (the cellar|check the stock)/);
    await expectPage(entry('the cellar too')).toContainText('You, during the turn');
    await button('Open the subagent’s conversation').click();
    await expectPage(conversation).toHaveText(/^Another agent.*count the shelves.*Twelve shelves\.$/);
    await button('Back to the main conversation').click();
    await expectPage(button('Open the subagent’s conversation')).toBeInViewport();
    await conversation.press('End');

    await ask('a wrong turn');
    await pane.waitFor('Over: a wrong turn');
    await pane.say('/rewind');
    await pane.waitFor('(current)');
    await pane.pressUntil('Up', async () => /❯ a wrong turn[^]*\n\s+\(current\)/.test(await pane.screen()));
    await pane.pressUntil('Enter', shows('Restore conversation'));
    await pane.pressUntil('Enter', async () => !(await shows('Restore conversation')()));
    await pane.pressUntil('C-u', async () => !(await shows('a wrong turn')()));
    await pane.pressUntil('BTab', shows('plan mode on'));
    await ask(
      'plan the search',
      (request) =>
        toolCall('Write', {
          file_path: /\/[^ ]*\/plans\/[\w-]+\.md/.exec(JSON.stringify(request))[0],
          content: '# Add search\n\n1. Index the **titles**\n2. Add a box',
        }),
      toolCall('ToolSearch', { query: 'select:ExitPlanMode' }),
      toolCall('ExitPlanMode', {}),
    );
    await pane.waitFor('ctrl+g to edit');
    await expectPage(conversation.getByRole('heading', { name: 'Add search' })).toBeVisible();
    await pane.accept();
    await pane.waitFor('Over: plan the search');
    await expectPage(entry('Index the titles')).toContainText('Approved');
    await expectPage(conversation.locator('[data-rewound]')).toHaveText([
      /Rewound.*a wrong turn/,
      /Over: a wrong/,
    ]);

    await pane.press('-l', '!echo $((6 * 7))');
    await pane.waitFor('echo $((6 * 7))');
    await pane.pressUntil('Enter', async () => /⎿\s+42/.test(await pane.screen()));
    await expectPage(entry('You ran')).toHaveText(/echo \$\(\(6 \* 7\)\).*42/);
    expect(await seriousViolations(page)).toEqual([]);

    const first = pane.sessionId;
    await pane.say('/clear');
    await until(() => pane.sessionId !== first);
    await ask('start afresh');
    await button('Follow it').click();
    await expectPage(conversation).toContainText('Over: start afresh');
  });
});
