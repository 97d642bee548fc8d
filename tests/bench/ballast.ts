// Makes a store many times larger. Recording ten million versions would take most of an hour, so the rows of a recorded
// store are copied instead, each copy earlier than the last and with names of its own, as further teams.
import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { BatchWriter } from '@/server/store/batch-writer';
import { ENTRY_SOURCES, insertEntries, objectColumnOf } from '@/server/store/clickhouse/entries/select';
import { columnsOf } from '@/server/store/clickhouse/layout';
import { Draft } from '@/server/store/draft';
import { SPACES } from '@/server/store/queries/records';
import { openStore } from '../support/hindsight';

const HOUR = 3_600_000;
const TABLES = ['objects', 'versions', 'bodies', 'facts', 'edges', 'edits', 'strings'];
/** The targets of edges, but for rules that reach into every namespace or over all Nodes. */
const OWN_TARGETS = `SELECT id FROM strings WHERE id IN (SELECT target FROM edges) AND text NOT LIKE '%/*/%' AND text NOT LIKE '%//*'`;

/** SQL for the columns in which a copy differs. The prefix goes to a namespace, or to the name of an object with none. */
function changesOf(table, copy, { counters, span }, position) {
  const prefix = `'c${copy}-'`;
  const earlier = (...columns) => columns.map((column) => [column, `${column} - ${span * copy}`]);
  const after = (counter, ...columns) => columns.map((column) => [column, `${column} + ${counters[counter] * copy}`]);
  const prefixAt = `${position}(text, '/') + (case when text LIKE '%//%' then 1 else 0 end)`;
  return Object.fromEntries([
    ...earlier('time', 'at', 'until', 'notBefore', 'created', 'born', 'died', 'seen'),
    ...after('seq', 'seq', 'head'),
    ...after(table === 'strings' ? 'string' : 'object', 'id', 'object'),
    ['namespace', `case when namespace = '' then '' else ${prefix} || namespace end`],
    ['name', `case when namespace = '' then ${prefix} || name else name end`],
    ['target', `target + (case when target IN (SELECT id FROM own_targets) then ${counters.string * copy} else 0 end)`],
    [
      'text',
      table === 'strings' ? `substr(text, 1, ${prefixAt}) || ${prefix} || substr(text, ${prefixAt} + 1)` : 'text',
    ],
  ]);
}

const rowsToCopy = (table) => (table === 'strings' ? 'id IN (SELECT id FROM own_targets)' : '1');

/** `copyRows` adds the rows. The counters and the source's start then follow. */
async function grow(settings, versions, copyRows) {
  let store = await openStore(settings);
  const counters = await store.readStore.records.get(SPACES.store, 'counters');
  const [source] = await store.readStore.sources();
  await store.close();

  const copies = Math.ceil(versions / counters.seq) - 1;
  const span = Math.ceil((source.to - source.from) / HOUR) * HOUR;
  await copyRows(copies, { counters, span });

  store = await openStore(settings);
  const draft = new Draft();
  draft.put(SPACES.sources, String(source.id), { ...source, from: source.from - span * copies });
  const writer = await BatchWriter.open(store.backend);
  for (const name of ['object', 'seq', 'string']) writer.counters[name] *= copies + 1;
  await store.backend.commit(await writer.toBatch(draft));
  await store.close();
}

export function growSqlite(seed, data, versions) {
  mkdirSync(data, { recursive: true });
  copyFileSync(join(seed, 'history.db'), join(data, 'history.db'));

  return grow({ data }, versions, (copies, shape) => {
    const db = new Sqlite(join(data, 'history.db'));
    db.exec('PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000');
    // The copies bring their own `until`.
    const triggers = db.prepare("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'").all();
    for (const { name } of triggers) db.exec(`DROP TRIGGER ${name}`);
    db.prepare('ATTACH ? AS seed').run(join(seed, 'history.db'));
    db.exec(`CREATE TEMP TABLE own_targets (id INTEGER PRIMARY KEY); INSERT INTO own_targets ${OWN_TARGETS}`);
    for (let copy = 1; copy <= copies; copy++) {
      for (const table of TABLES) {
        const changes = changesOf(table, copy, shape, 'instr');
        const columns = db.pragma(`table_info(${table})`).map(({ name }) => changes[name] ?? name);
        db.exec(`INSERT INTO main.${table} SELECT ${columns} FROM seed.${table} WHERE ${rowsToCopy(table)}`);
      }
    }
    for (const { sql } of triggers) db.exec(sql);
    db.close();
  });
}

export function growClickHouse(engine, settings, versions) {
  const run = (sql) => engine.query(sql, new URL(settings.clickhouseUrl).pathname.slice(1));

  return grow(settings, versions, async (copies, shape) => {
    await run(`CREATE TABLE own_targets ENGINE = Memory AS ${OWN_TARGETS}`);
    for (const table of TABLES) {
      const columns = [...columnsOf(table), 'epoch', 'batch', 'live'];
      const own = table === 'objects' || table === 'strings' ? 'id' : 'object';
      const seed = `${own} <= ${shape.counters[table === 'strings' ? 'string' : 'object']} AND ${rowsToCopy(table)}`;
      for (let copy = 1; copy <= copies; copy++) {
        const changes = changesOf(table, copy, shape, 'position');
        const values = columns.map((name) => changes[name] ?? name);
        await run(`INSERT INTO ${table}_rows (${columns}) SELECT ${values} FROM ${table}_rows WHERE ${seed}`);
      }
    }
    await run('DROP TABLE own_targets');

    const { object: objects } = shape.counters;
    for (const table of ENTRY_SOURCES) {
      for (let copy = 1; copy <= copies; copy++) {
        const from = `${table} WHERE ${objectColumnOf(table)} BETWEEN ${objects * copy + 1} AND ${objects * (copy + 1)}`;
        const shown = table === 'versions' ? `${from} AND repeated = 0` : from;
        await run(insertEntries(table, shown, 1).replace(/\{(epoch|batch):\w+\}/g, '1'));
      }
    }
  });
}
