// Release 0.1.0 made the fixture: its statements, and the rows that its `copy` wrote from the store of that release.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { ClickHouseError } from '@clickhouse/client';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { purge } from '@/server/maintenance/purge';
import { openClickHouse } from '@/server/store/clickhouse/backend';
import { Connection } from '@/server/store/clickhouse/connection';
import { openReadStore } from '@/server/store/read-store';
import { holdings } from '../fixtures/released/holdings';
import { lacksClickHouse, startClickHouse } from '../support/clickhouse';
import { ROOT } from '../support/hindsight';
import { clickHousePlace, entriesBesideTables, openStore, smallHistory } from './contract-stores';

const fixture = (extension) =>
  JSON.parse(gunzipSync(readFileSync(join(ROOT, `tests/fixtures/released/0.1.0.${extension}.gz`))).toString());
const [released, held] = [fixture('clickhouse.json'), fixture('json')];

describe.skipIf(lacksClickHouse())('a ClickHouse store of 0.1.0', () => {
  let engine;
  beforeAll(async () => {
    engine = await startClickHouse();
  });
  afterAll(() => engine.stop());
  afterEach(() => vi.restoreAllMocks());

  async function restore(database) {
    for (const statement of released.statements[database]) await engine.query(statement);
    for (const [table, rows] of Object.entries(released.rows)) {
      const lines = rows.map((row) => JSON.stringify(row)).join('\n');
      await engine.query(`INSERT INTO ${table} FORMAT JSONEachRow\n${lines}`, database);
    }
  }

  async function expectWhole(store, clusters) {
    for (const cluster of clusters) expect(await holdings(await store.reader(cluster))).toEqual(held[cluster]);
    const { stored, derived } = await entriesBesideTables(store.backend);
    expect(stored.length).toBeGreaterThan(1000);
    expect(stored).toEqual(derived);
  }

  test('opens whole on two shards', async () => {
    await restore('released_pair');
    const store = await openStore(clickHousePlace(`${engine.origin}/released_pair?cluster=pair`), {
      upgrade: { waitMs: 600_000 },
    });
    await expectWhole(store, ['prod', 'audited']);
    await store.close();
  });

  test('answers only once it is upgraded, which may be denied, cut off or short of memory while recording goes on', async () => {
    await restore('released');
    const url = `${engine.origin}/released`;
    const reading = await openClickHouse(url, 'read');
    const readStore = openReadStore(reading);
    const pods = async () => readStore.reader((await readStore.sources())[0], async () => [{}]).objects({});
    await expect(pods()).rejects.toThrow('needs an upgrade to format 2');

    // The engine has no users, so the refusal is played.
    const { run } = Connection.prototype;
    const failing = (isFailed, error) =>
      vi.spyOn(Connection.prototype, 'run').mockImplementation(function (query, parameters) {
        return isFailed(query, parameters) ? Promise.reject(error) : run.call(this, query, parameters);
      });
    const cause = new ClickHouseError({ message: '', code: '497', type: 'ACCESS_DENIED' });
    failing((query) => query.includes('OR REPLACE'), new Error('denied', { cause }));
    await expect(openClickHouse(url, 'write')).rejects.toThrow('grant its user ALTER DROP PROJECTION');
    expect(await engine.query('SELECT format FROM released.hindsight')).toEqual([{ format: 1 }]);

    failing((query, parameters) => query.includes('FROM edges') && parameters?.above > 0, new Error('cut off'));
    let store = await openStore(clickHousePlace(url), { upgrade: { waitMs: 0, objectsPerStep: 200 } });
    await expect.poll(() => pods().catch(({ message }) => message), { timeout: 60_000 }).toContain('68% is done');
    await store.record('new', smallHistory());
    const audited = (await store.readStore.sources()).find(({ name }) => name === 'audited');
    await purge(store.queue, audited.id, {}, false);
    await store.close();

    failing((_, parameters) => parameters?.upTo - parameters?.above > 50, new Error('too much memory'));
    store = await openStore(clickHousePlace(url), { upgrade: { waitMs: 600_000, retryMs: 0 } });
    await expectWhole(store, ['prod']);
    expect(await (await store.reader('new')).objects({})).toHaveLength(4);
    expect(await pods()).not.toEqual([]);
    await Promise.all([store.close(), reading.close()]);
  });
});
