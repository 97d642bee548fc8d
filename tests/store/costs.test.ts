// What reads cost, in rows and round trips.
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { openClickHouse } from '@/server/store/clickhouse/backend';
import { Connection } from '@/server/store/clickhouse/connection';
import { lacksClickHouse, startClickHouse } from '../support/clickhouse';
import { openStore } from '../support/hindsight';
import { crashLoop, END, flappingAutoscaler, HOUR, massOutage, writeRecording } from '../support/scale';
import { iso } from '../support/signals';

const LAST_HOUR = { from: iso(END - HOUR), to: iso(END) };
const WEB = { type: 'svc', name: 'web', namespace: 'shop' };

afterEach(() => vi.restoreAllMocks());

describe('on SQLite', () => {
  let store;
  beforeAll(async () => {
    store = await openStore();
    await store.import(writeRecording(crashLoop(2, 0.2)), 'short');
    await store.import(writeRecording(crashLoop(2, 2)), 'long');
    await store.import(writeRecording(flappingAutoscaler(2000)), 'flapping');
  });
  afterAll(() => store.close());

  /** The second time, when strings are cached. */
  async function rowsRead(operation, input) {
    await store.call(operation, input);
    const all = vi.spyOn(Object.getPrototypeOf(store.backend.connection.prepare('SELECT 1')), 'all');
    await store.call(operation, input);
    const rows = all.mock.results.reduce((sum, { value }) => sum + value.length, 0);
    all.mockRestore();
    return rows;
  }

  test.each([
    ['investigate', LAST_HOUR],
    ['investigate', { ...WEB, ...LAST_HOUR }],
    ['investigate', {}],
    ['changes', LAST_HOUR],
    ['timeline', { ...WEB, ...LAST_HOUR }],
    ['topology', WEB],
    ['describe', WEB],
  ])('%s %j reads hardly more rows for ten times the past', async (operation, input) => {
    const short = await rowsRead(operation, { ...input, cluster: 'short' });
    expect(short).toBeGreaterThan(5);
    expect(await rowsRead(operation, { ...input, cluster: 'long' })).toBeLessThan(1.2 * short);
  });

  test('a page of history reads its own versions and no others', async () => {
    expect(await rowsRead('history', { cluster: 'flapping', type: 'hpa', name: 'web' })).toBeLessThan(1100);
  });
});

describe.skipIf(lacksClickHouse())('on ClickHouse', () => {
  let engine;
  let store;
  beforeAll(async () => {
    engine = await startClickHouse();
    const clickhouseUrl = engine.newUrl();
    const importer = await openStore({ clickhouseUrl });
    await importer.import(writeRecording(massOutage(2)), 'few');
    await importer.import(writeRecording(massOutage(8)), 'many');
    await importer.import(writeRecording(flappingAutoscaler(1000)), 'flapping');
    // This ends the repair that follows an import, whose reads would be counted.
    await importer.close();
    store = await openStore({ clickhouseUrl, data: importer.settings.data });
    await store.call('types');
  });
  afterAll(async () => {
    await store?.close();
    await engine.stop();
  });

  async function roundTrips(read) {
    const rows = vi.spyOn(Connection.prototype, 'rows');
    await read();
    // The writer renews its lease meanwhile. Its statements begin with SELECT in capitals, and no read's do.
    const trips = rows.mock.calls.filter(([sql]) => !sql.trimStart().startsWith('SELECT')).length;
    rows.mockRestore();
    return trips;
  }

  test('the latest object takes two round trips, and so does a past list', async () => {
    const get = (input) => roundTrips(() => store.call('get', { cluster: 'many', namespace: 'shop', ...input }));
    // The first reads the few texts that all versions share.
    await get({ type: 'deploy', name: 'svc-0' });
    await get({ type: 'pods' });
    expect(await get({ type: 'deploy', name: 'svc-1' })).toBe(2);
    expect(await get({ type: 'pods', at: LAST_HOUR.from })).toBe(2);
  });

  test('calls that are made together take one', async () => {
    const reader = await store.reader('many');
    const pods = await reader.objects({ types: ['Pod'] });
    const window = { from: END - HOUR, to: END };
    const together = () =>
      Promise.all([
        reader.facts(pods, window),
        reader.edgesFrom(pods, window),
        reader.occupants(pods),
        reader.statesAt(pods.map((object, i) => ({ object, time: END - 1000 * i }))),
        reader.edits({ window }, 10),
      ]);
    await together();
    expect(await roundTrips(together)).toBe(1);
  });

  test('a search for facts, or for referrers, takes one with the objects that it finds', async () => {
    const reader = await store.reader('many');
    const window = { from: END - HOUR, to: END };
    const [deployment] = await reader.objects({ types: ['Deployment.apps'] });
    const holding = (key, values) => reader.withFact({ types: ['Pod'], key, values, window }, 1000);
    const search = () =>
      Promise.all([
        holding('symptom', undefined),
        holding('symptom', ['never stored']),
        holding('never stored', undefined),
        reader.findFacts({ types: ['Pod'], key: 'symptom', window }, 1000),
        reader.edgesTo([deployment], window, { types: ['ReplicaSet.apps'] }),
      ]);
    const found = await search();
    expect(found.map(({ length }) => length > 0)).toEqual([true, false, false, true, true]);
    expect(await roundTrips(search)).toBe(1);
  });

  test.each([
    ['investigate', LAST_HOUR, 15],
    ['topology', {}, 8],
    ['timeline', LAST_HOUR, 12],
  ])("a Service's %s takes few", async (operation, window, most) => {
    const input = { cluster: 'many', type: 'svc', name: 'svc-1', namespace: 'shop', ...window };
    await store.call(operation, input);
    expect(await roundTrips(() => store.call(operation, input))).toBeLessThanOrEqual(most);
  });

  test('an overview takes no more for more Services', async () => {
    const overview = (cluster) =>
      roundTrips(async () => {
        for (const operation of ['investigate', 'changes']) await store.call(operation, { cluster, ...LAST_HOUR });
      });
    await Promise.all(['few', 'many'].map(overview));
    const few = await overview('few');
    expect(few).toBeLessThanOrEqual(25);
    expect(await overview('many')).toBe(few);
  });

  test('a page of a long history pairs no version with more than one of those that it shows', async () => {
    const input = { cluster: 'flapping', type: 'hpa', name: 'web', namespace: 'shop' };
    const { cursor } = await store.call('history', input);
    const before = await engine.rowsJoined();
    const { versions } = await store.call('history', { ...input, cursor });
    const joined = (await engine.rowsJoined()) - before;

    expect(versions).toHaveLength(500);
    expect(versions.every(({ changes }) => changes.length > 0)).toBe(true);
    expect(joined).toBeGreaterThan(0);
    // The page's bodies are read in three portions.
    expect(joined).toBeLessThanOrEqual(3 * 1000);
  });

  test('the size, which each import asks for, does not wait for a repair', async () => {
    const backend = await openClickHouse(engine.newUrl(), 'write', { graceMs: HOUR });
    await backend.compact({ erase: false });
    expect(await backend.size()).toBeGreaterThan(0);
    await backend.close();
  });

  describe('beside a million rows of other objects in each table', () => {
    const ROWS = 1_000_000;
    const other = `number + ${ROWS}`;
    const origin = { object: other, seq: other, time: END - 2 * HOUR };
    const BALLAST = {
      objects: { id: other, source: 99, name: 'toString(number)' },
      strings: { id: other, text: "concat('~', toString(number))" },
      bodies: { object: other },
      versions: origin,
      edits: origin,
      facts: { ...origin, key: ROWS },
      edges: { ...origin, target: other },
      entries: { ...origin, place: "concat('1/other/Pod/', toString(number))", kind: "'version'" },
    };
    const service = { type: 'svc', name: 'svc-1', namespace: 'shop' };

    beforeAll(async () => {
      for (const [table, values] of Object.entries(BALLAST)) {
        const columns = `${Object.keys(values)}, epoch, batch, live`;
        const select = `SELECT ${Object.values(values)}, 1, 1, 1 FROM numbers(${ROWS})`;
        await engine.query(`INSERT INTO ${table}_rows (${columns}) ${select}`, 'store_1');
      }
    });

    test.each([
      ['get', service],
      ['history', service],
      ['topology', service],
      ['describe', service],
      ['timeline', { ...service, ...LAST_HOUR }],
      ['events', { ...service, ...LAST_HOUR }],
      ['facts', { key: 'reason', value: 'CrashLoopBackOff', ...LAST_HOUR }],
      ['investigate', { ...service, ...LAST_HOUR }],
      ['investigate', LAST_HOUR],
      ['changes', LAST_HOUR],
    ])('%s %j reads no whole table', async (operation, input) => {
      await engine.forgetQueries();
      const before = await engine.rowsRead();
      await store.call(operation, { ...input, cluster: 'few' });
      const read = (await engine.rowsRead()) - before;
      expect(read).toBeGreaterThan(0);
      expect(read).toBeLessThan(ROWS / 2);
    });
  });
});
