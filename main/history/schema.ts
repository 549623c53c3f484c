/** Entries are long, and small pages would take a write each. Salvage relies on this size. */
export const PAGE_BYTES = 16_384;

// The tables of usage.db. Salvage tells rows apart by their number of columns and their types, and expects the
// rowid first, so `stored-rows.ts` changes with this.
export const SCHEMA = `
  CREATE TABLE sessions (
    no INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, agent TEXT NOT NULL, home TEXT, file TEXT, cwd TEXT, gitBranch TEXT,
    customTitle TEXT, generatedTitle TEXT, firstPrompt TEXT, startedMs INTEGER, lastMs INTEGER,
    -- A deleted session keeps its row, so that its transcript cannot bring it back.
    deletedMs INTEGER, deletedStamps TEXT,
    -- Noted while the folder exists, since a removed worktree no longer says whose it was. Empty for none.
    repository TEXT,
    title TEXT AS (coalesce(customTitle, generatedTitle, firstPrompt))
  );

  -- The transcripts that exist. Counting usage may run ahead of reading the text, so each has a cursor.
  CREATE TABLE sources (
    no INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, session INTEGER NOT NULL, home TEXT NOT NULL,
    subagentId TEXT, file TEXT, usageVersion TEXT, usageCursor TEXT, version TEXT, cursor TEXT,
    usageUnreadable INTEGER NOT NULL DEFAULT 0, unreadable INTEGER NOT NULL DEFAULT 0, problem TEXT
  );
  CREATE INDEX sources_by_session ON sources (session);

  -- A row without a session is a deleted response, which a fork's copy must not bring back.
  CREATE TABLE responses (
    no INTEGER PRIMARY KEY, key TEXT NOT NULL, request TEXT, session INTEGER, subagentId TEXT, isCopy INTEGER NOT NULL,
    atMs INTEGER NOT NULL, model TEXT NOT NULL, contextTokens INTEGER,
    input INTEGER NOT NULL, output INTEGER NOT NULL, cacheWrite5m INTEGER NOT NULL, cacheWrite1h INTEGER NOT NULL,
    cacheRead INTEGER NOT NULL, webSearches INTEGER NOT NULL, fast INTEGER NOT NULL, usOnly INTEGER NOT NULL
  );
  CREATE INDEX responses_by_key ON responses (key);
  CREATE INDEX responses_by_session ON responses (session);

  -- What was said. Tool input, tool output and thinking stay in the transcript, where the two chunks find them.
  CREATE TABLE entries (
    id INTEGER PRIMARY KEY, session INTEGER NOT NULL, key TEXT NOT NULL, subagentId TEXT, source INTEGER,
    kind TEXT NOT NULL, atMs INTEGER, rewound INTEGER NOT NULL, follows TEXT, callId TEXT, outcome TEXT,
    resultMs INTEGER, chunk TEXT, resultChunk TEXT, detail TEXT NOT NULL, answer TEXT, text TEXT NOT NULL,
    UNIQUE (session, key)
  );
  CREATE INDEX calls ON entries (session, callId) WHERE callId IS NOT NULL;
  CREATE INDEX prompts ON entries (session, follows) WHERE kind = 'prompt';

  -- Where each conversation stands. The session's own has an empty subagentId.
  CREATE TABLE threads (
    no INTEGER PRIMARY KEY, session INTEGER NOT NULL, subagentId TEXT NOT NULL, callId TEXT, type TEXT,
    description TEXT, background INTEGER, endedMs INTEGER, state TEXT, UNIQUE (session, subagentId)
  );

  CREATE VIRTUAL TABLE search USING fts5 (
    text, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2'
  );

  -- Has a row while erased text may linger in the index or in free space.
  CREATE TABLE purge_due (no INTEGER PRIMARY KEY);`;

/** Version 3 adds what `rewritten.ts` keeps. */
export const REWRITES = `
  ALTER TABLE sources ADD COLUMN wordsBefore TEXT;
  CREATE TABLE dropped_words (no INTEGER PRIMARY KEY AUTOINCREMENT, session INTEGER NOT NULL, checksums TEXT NOT NULL);`;
