// The three stores that the contract runs on, and the histories that it writes to them.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { chunks } from '@/lib/collections';
import { createFilter } from '@/server/filter/filter';
import { Ingest } from '@/server/ingest/ingest';
import { WriteQueue } from '@/server/ingest/write-queue';
import { openClickHouse } from '@/server/store/clickhouse/backend';
import { entriesOf } from '@/server/store/clickhouse/entries/encode';
import { columnsOf } from '@/server/store/clickhouse/layout';
import { openReadStore } from '@/server/store/read-store';
import { openSqlite } from '@/server/store/sqlite/backend';
import { Strings } from '@/server/store/strings';
import { openStore as openProduct, ROOT, SHOP, scratch } from '../support/hindsight';

const filter = createFilter(undefined, new Uint8Array(32));

export const START = Date.parse('2026-03-01T00:00:00Z');
export const minute = (n) => START + n * 60_000;
export const minutes = (from, to) => ({ from: minute(from), to: minute(to) });

export function sqlitePlace() {
  const folder = scratch();
  return { open: async (mode) => openSqlite(folder, mode) };
}

export function clickHousePlace(url) {
  return { open: (mode, options?) => openClickHouse(url, mode, { graceMs: 200, ...options }) };
}

/** A writer on a place, and a reader with a connection of its own. */
export async function openStore(place, options?) {
  const backend = await place.open('write', options);
  const queue = await WriteQueue.open(backend, false);
  const sink = new Ingest(queue);
  const reading = await place.open('read');
  const readStore = openReadStore(reading);
  return {
    backend,
    queue,
    sink,
    readStore,
    async record(name, signals, kind = 'live') {
      const { source } = await sink.open({ key: `${kind}:${name}`, name, kind });
      for (const some of chunks(signals, 2500)) await sink.append(source.id, some);
      return source.id;
    },
    async reader(name, grants = [{}]) {
      const source = (await readStore.sources()).find((source) => source.name === name);
      return readStore.reader(source, async () => grants);
    },
    async close() {
      await reading.close();
      await backend.close();
    },
  };
}

export function seen(at, object, { deleted = false, via = 'watch' } = {}) {
  object.metadata.resourceVersion = String(at + 100);
  return filter.apply({ kind: 'observed', time: minute(at), deleted, via, object });
}

const metadata = (namespace, name, created = 0) => ({
  namespace,
  name,
  uid: `${namespace}-${name}-${created}`,
  creationTimestamp: new Date(minute(created)).toISOString(),
});

export const configMap = (namespace, name, data, created = 0) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: metadata(namespace, name, created),
  data,
});

export const pod = (namespace, name, phase, config) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: metadata(namespace, name),
  spec: { containers: [{ name: 'main', image: 'app:1' }], volumes: [{ name: 'config', configMap: { name: config } }] },
  status: { phase, conditions: [{ type: 'Ready', status: phase === 'Running' ? 'True' : 'False' }] },
});

export const ACTOR = {
  time: minute(10),
  user: 'ops',
  verb: 'patch',
  subresource: '',
  resourceVersion: '110',
  manager: '',
};

/** `settings` goes A, B, A, is deleted, and comes back under a new uid. `web` fails and then names another ConfigMap. */
export const smallHistory = () => [
  { kind: 'coverage', type: '*', namespace: '', time: minute(0), watching: true },
  seen(0, configMap('red', 'settings', { mode: 'a' }), { via: 'baseline' }),
  seen(0, pod('red', 'web', 'Running', 'settings'), { via: 'baseline' }),
  seen(0, pod('blue', 'api', 'Running', 'settings'), { via: 'baseline' }),
  seen(10, configMap('red', 'settings', { mode: 'b' })),
  { kind: 'actor', type: 'ConfigMap', namespace: 'red', name: 'settings', ...ACTOR },
  seen(15, pod('red', 'web', 'Failed', 'settings')),
  seen(20, configMap('red', 'settings', { mode: 'a' })),
  seen(25, pod('red', 'web', 'Failed', 'other')),
  seen(30, configMap('red', 'settings', { mode: 'a' }), { deleted: true }),
  seen(40, configMap('red', 'settings', { mode: 'c' }, 40)),
  { kind: 'offset', type: 'Pod', namespace: '', time: minute(40), resourceVersion: '140' },
  { kind: 'alive', time: minute(50) },
];

const windows = JSON.parse(readFileSync(join(ROOT, 'tests/recordings/shop.truth.json'), 'utf8'));

/** On the test engine, all fourteen take minutes. */
export const DEMO_WINDOWS = process.env.ALL_INCIDENTS
  ? windows
  : [windows.find(({ trigger }) => trigger), windows.at(-1)];

/** Imports the demo into a new store and investigates those windows. `others` are the overview, a topology and a timeline. */
export async function investigateDemo(settings) {
  const store = await openProduct(settings);
  await store.import(SHOP);
  const answers = [];
  for (const { subject, from, to } of DEMO_WINDOWS) {
    answers.push(
      await store.call('investigate', {
        type: subject.kind,
        name: subject.name,
        namespace: subject.namespace,
        from,
        to,
      }),
    );
  }
  const [{ subject, from, to }] = DEMO_WINDOWS;
  const service = { type: subject.kind, name: subject.name, namespace: subject.namespace };
  const others = await Promise.all([
    store.call('investigate'),
    store.call('topology', { ...service, at: to }),
    store.call('timeline', { ...service, from, to }),
  ]);
  await store.close();
  return { answers, others };
}

const TABLES = ['strings', 'objects', 'versions', 'facts', 'edges', 'edits', 'actors', 'coverage', 'records'];

/** Every row that a query could see. */
export async function allRows({ db }) {
  const rows = {};
  for (const table of TABLES) {
    const found = await db.selectFrom(table).select(columnsOf(table)).execute();
    rows[table] = found.map((row) => JSON.stringify(row, Object.keys(row).sort())).sort();
  }
  return rows;
}

/** Each entry as it is stored, and as it follows from the other tables. */
export async function entriesBesideTables(backend) {
  const { db } = backend;
  const tables = Object.entries(await allRows(backend)).map(([table, rows]) => [
    table,
    rows.map((row) => JSON.parse(row)),
  ]);
  const derived = await entriesOf(db, new Strings(db), Object.fromEntries(tables));
  const lines = (entries) =>
    entries
      .filter(({ live }) => live !== 0)
      .map(({ place, kind, object, time, seq, part, row }) =>
        JSON.stringify([place, kind, object, time, seq, part, row && JSON.parse(row)]),
      )
      .sort();
  return { stored: lines(await db.selectFrom('entries').selectAll().execute()), derived: lines(derived) };
}

/** The files under a folder that hold some text as it is. */
export function filesHolding(folder, text) {
  try {
    const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    return files.map((file) => join(file.parentPath, file.name)).filter((path) => readFileSync(path).includes(text));
  } catch (error) {
    // ClickHouse merges parts meanwhile, so the text of a file that has gone may be in a new one.
    if (error.code === 'ENOENT' && error.path !== folder) return filesHolding(folder, text);
    throw error;
  }
}
