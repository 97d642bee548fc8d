// What only the ClickHouse store has to get right. The promises that it shares with SQLite are in contract.test.ts.
import { once } from 'node:events';
import { cpSync, renameSync, statfsSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { WriteQueue } from '@/server/ingest/write-queue';
import { purge } from '@/server/maintenance/purge';
import { openBackend } from '@/server/runtime/backend';
import { openClickHouse } from '@/server/store/clickhouse/backend';
import { Connection } from '@/server/store/clickhouse/connection';
import { copyStore } from '@/server/store/clickhouse/copy';
import { catchUp } from '@/server/store/clickhouse/repair';
import { parseTarget } from '@/server/store/clickhouse/target';
import { lacksClickHouse, startClickHouse } from '../support/clickhouse';
import { scratch } from '../support/hindsight';
import {
  allRows,
  clickHousePlace,
  configMap,
  entriesBesideTables,
  filesHolding,
  openStore,
  seen,
  smallHistory,
  sqlitePlace,
} from './contract-stores';

test.each([
  ['clickhouse://db:9000/x', 'HTTP or HTTPS'],
  ['http://ops:hunter2@db:8123/a"b', 'database name'],
  ['http://ops:hunter2@db:8123/x?cluster=a%27b', 'cluster name'],
  ['http://ops:hunter2@db:8123/x?password=hunter2', 'other than "cluster"'],
  ['http://ops:hunter2%@db:8123/x', 'bare %'],
])('refuses %s without repeating its password', (url, problem) => {
  expect(() => parseTarget(url)).toThrow(problem);
  expect(() => parseTarget(url)).not.toThrow('hunter2');
});

// The engine has no Keeper, so this server only answers as ClickHouse's docs say that two replicas do.
test('a pair of replicas writes to both, goes on with one, and lets the other catch up', async () => {
  const written = [];
  let alive = 2;
  const server = createServer(async (request, response) => {
    const settings = new URL(request.url, 'http://127.0.0.1').searchParams;
    const statement = `${settings.get('query') ?? ''}${await text(request)}`;
    const quorum = settings.get('insert_quorum') === 'auto' ? 2 : Number(settings.get('insert_quorum'));
    if (statement.includes('system.clusters')) return response.end('{"replicas": 2}\n');
    if (statement.includes('system.replicas')) return response.end(alive < 2 ? '{"1": 1}\n' : '');
    if (quorum > alive)
      return response.writeHead(500).end('Code: 285. DB::Exception: Too few. (TOO_FEW_LIVE_REPLICAS)');
    written.push(statement.startsWith('SYSTEM SYNC') ? 'sync' : quorum);
    return response.end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const connection = new Connection(parseTarget(`http://127.0.0.1:${server.address().port}/store?cluster=two`));

  const steps = [];
  for (alive of [2, 1, 1, 2, 2]) {
    await catchUp(connection);
    await connection.insert('commits', ['epoch'], [[1]]);
    steps.push([...new Set(written.splice(0))]);
  }
  expect(steps).toEqual([[2], [0], [0], ['sync', 2], [2]]);
  await connection.close();
  server.close();
});

function copyOf(folder) {
  const copy = scratch();
  cpSync(folder, copy, { recursive: true });
  return copy;
}

describe.skipIf(lacksClickHouse())('ClickHouse', () => {
  let engine;
  beforeAll(async () => {
    engine = await startClickHouse();
  });
  afterAll(() => engine.stop());

  const databaseOf = (url) => parseTarget(url).database;
  const count = async (table, where = '1') =>
    (await engine.query(`SELECT count() AS n FROM ${table} WHERE ${where}`))[0].n;

  test('repair deletes what a crash left and what was replaced, and neither it nor a merge changes an answer', async () => {
    const url = engine.newUrl();
    const database = databaseOf(url);
    let store = await openStore(clickHousePlace(url));
    const source = await store.record('small', smallHistory());
    await store.sink.append(source, [seen(55, configMap('red', 'settings', { mode: 'd' }, 40))]);
    const answers = await allRows(store.backend);
    await engine.query(
      `INSERT INTO ${database}.versions_rows (object, time, seq, epoch, batch, live) SELECT 1, 0, 99, 1, 99, 1`,
    );
    await store.close();

    store = await openStore(clickHousePlace(url), { repairMs: 500 });
    expect(await allRows(store.backend)).toEqual(answers);
    const leftovers = async () =>
      (await count(`${database}.versions_rows`, 'seq = 99')) +
      (await count(`${database}.objects_rows`)) +
      (await count(`${database}.entries_rows`, "kind = 'object'"));
    await expect.poll(leftovers, { timeout: 120_000, interval: 500 }).toBe(2 * answers.objects.length);
    for (const table of Object.keys(answers)) await engine.query(`OPTIMIZE TABLE ${database}.${table}_rows FINAL`);
    expect(await allRows(store.backend)).toEqual(answers);
    await store.close();
  });

  test('after a purge no file holds what was purged', async () => {
    const store = await openStore(clickHousePlace(engine.newUrl()));
    // Text that repeats nothing is stored as it is, even compressed.
    const secret = 'qZ7-xW2_kV9';
    const source = await store.record('small', [seen(0, configMap('red', secret, {}))]);
    expect(filesHolding(engine.folder, secret)).not.toEqual([]);
    await purge(store.queue, source, {}, true);
    expect(filesHolding(engine.folder, secret)).toEqual([]);
    await store.close();
  });

  test('a second writer is refused, and one that was taken over can commit no more', async () => {
    const url = engine.newUrl();
    const first = await openStore(clickHousePlace(url), { holder: 'first', beatMs: 200 });
    await expect(openClickHouse(url, 'write', { holder: 'second' })).rejects.toThrow('Another Hindsight (first)');
    await first.close();

    const silent = await openStore(clickHousePlace(url), { holder: 'silent', beatMs: 3_600_000 });
    const next = await openStore(clickHousePlace(url), { holder: 'next', beatMs: 100 });
    // The database itself refuses the first commit. After that the writer knows why.
    await expect(silent.record('late', [])).rejects.toThrow('FUNCTION_THROW_IF_VALUE_IS_NON_ZERO');
    await expect(silent.record('late', [])).rejects.toThrow('Another Hindsight (next)');
    expect(await next.readStore.sources()).toEqual([]);
    await silent.close();
    await next.close();
  });

  test('two servers with one host name and one path to their data are two writers, and a restart is one', async () => {
    const flags = { clickhouseUrl: engine.newUrl(), data: scratch() };
    const first = await openBackend(flags, 'write');
    // The second container has a volume of its own at the same path.
    const volume = `${flags.data}-of-first`;
    renameSync(flags.data, volume);
    await expect(openBackend(flags, 'write')).rejects.toThrow('Another Hindsight');

    const successor = await openBackend({ ...flags, data: copyOf(volume) }, 'write');
    await expect((await WriteQueue.open(first, false)).write(async () => {})).rejects.toThrow('unavailable');
    await Promise.all([first.close(), successor.close()]);
  });

  test('a commit that passed its check and lands after a takeover changes nothing that the next writer has read', async () => {
    const url = engine.newUrl();
    const slow = await openStore(clickHousePlace(url), { holder: 'slow', beatMs: 3_600_000 });
    let late;
    const run = Connection.prototype.run;
    const held = vi.spyOn(Connection.prototype, 'run').mockImplementation(async function (query, stamp) {
      if (query.startsWith('INSERT INTO commits')) late = stamp;
      else await run.call(this, query, stamp);
    });
    await slow.record('first', []);
    held.mockRestore();

    const next = await openStore(clickHousePlace(url), { holder: 'next', predecessor: 'slow' });
    await next.record('second', []);
    await engine.query(`INSERT INTO ${databaseOf(url)}.commits VALUES (${late.epoch}, ${late.batch})`);
    expect(await next.readStore.sources()).toMatchObject([
      { name: 'first', id: 1 },
      { name: 'second', id: 2 },
    ]);
    await Promise.all([slow.close(), next.close()]);
  });

  test('a plain URL reads with sequential consistency, since it may name a load balancer', async () => {
    const connection = new Connection(parseTarget(`${engine.origin}/system`));
    expect(await connection.rows("SELECT getSetting('select_sequential_consistency') AS is")).toEqual([{ is: 1 }]);
    await connection.close();
  });

  test('tells the size of its disk', async () => {
    const store = await openStore(clickHousePlace(engine.newUrl()));
    const { blocks, bsize } = statfsSync(engine.folder);
    expect(await store.backend.volume()).toMatchObject({ size: blocks * bsize });
    await store.close();
  });

  test("leaves alone a database that is somebody else's, newer, or not made yet", async () => {
    await engine.query('CREATE DATABASE theirs');
    await engine.query('CREATE TABLE theirs.objects (id Int8) ENGINE = Memory');
    await expect(openClickHouse(`${engine.origin}/theirs`, 'write')).rejects.toThrow("not Hindsight's");
    await engine.query("CREATE VIEW theirs.hindsight AS SELECT 3 AS format, '' AS cluster");
    await expect(openClickHouse(`${engine.origin}/theirs`, 'write')).rejects.toThrow('newer Hindsight');
    expect(await count('system.tables', "database = 'theirs'")).toBe(2);
    const reading = await openClickHouse(engine.newUrl(), 'read');
    await expect(allRows(reading)).rejects.toThrow('has no Hindsight store');
    await reading.close();
  });

  describe('copy', () => {
    const place = sqlitePlace();
    let original;
    beforeAll(async () => {
      original = await openStore(place);
      await original.record('small', smallHistory());
    });
    afterAll(async () => {
      await original.close();
    });
    const cutOffAt = (at) => ({ pageRows: 30, onPage: (_, table) => table === at && expect.unreachable('cut off') });

    test('goes on where it was cut off, and recording goes on from the copy', async () => {
      const url = engine.newUrl();
      const to = await openClickHouse(url, 'write', { copying: true });
      await expect(copyStore(original.backend, to, cutOffAt('versions'))).rejects.toThrow('cut off');
      await expect(openClickHouse(url, 'write')).rejects.toThrow('Run "hindsight copy" again');
      expect(await copyStore(original.backend, to, { pageRows: 30 })).toMatchObject({
        rows: { versions: 9 },
        resumed: true,
        damaged: 0,
      });
      expect(await count(`${databaseOf(url)}.versions_rows`)).toBe(9);
      expect(await allRows(to)).toEqual(await allRows(original.backend));
      const { stored, derived } = await entriesBesideTables(to);
      expect(stored).toEqual(derived);
      await expect(copyStore(original.backend, to)).rejects.toThrow('already holds a history');
      await to.close();

      const store = await openStore(clickHousePlace(url));
      await store.record('small', [seen(60, configMap('red', 'settings', { mode: 'd' }, 40))]);
      const [edit] = await (await store.reader('small')).edits({ window: { from: 0, to: 2 ** 44 } }, 1);
      expect(edit.changes).toEqual([{ path: 'data.mode', before: 'c', after: 'd' }]);
      await store.close();
    });

    test('notices a row that arrived changed, and an original that changed meanwhile', async () => {
      const to = await openClickHouse(engine.newUrl(), 'write', { copying: true });
      const commit = to.commit.bind(to);
      vi.spyOn(to, 'commit').mockImplementation((batch) =>
        commit({
          ...batch,
          rows: { ...batch.rows, objects: batch.rows.objects.map((row) => ({ ...row, born: 1 })) },
        }),
      );
      await expect(copyStore(original.backend, to)).rejects.toThrow('differs from the original in its objects');
      await original.record('more', []);
      await expect(copyStore(original.backend, to)).rejects.toThrow('before it changed');
      await to.close();
    });
  });
});
