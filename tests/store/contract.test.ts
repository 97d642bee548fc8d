// One set of promises, kept by SQLite, by ClickHouse, and by ClickHouse on two shards.
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { purge } from '@/server/maintenance/purge';
import { Rebuilder, rebuildProgress } from '@/server/maintenance/rebuild';
import { applyRetention } from '@/server/maintenance/retention/apply';
import { thin } from '@/server/maintenance/retention/thin';
import { measure } from '@/server/maintenance/retention/usage';
import { clusterUsage } from '@/server/maintenance/status';
import { verify } from '@/server/maintenance/verify';
import { ALL_TIME } from '@/server/store/tables';
import { lacksClickHouse, startClickHouse } from '../support/clickhouse';
import { until } from '../support/hindsight';
import { recording } from '../support/signals';
import {
  ACTOR,
  allRows,
  clickHousePlace,
  configMap,
  DEMO_WINDOWS,
  entriesBesideTables,
  investigateDemo,
  minute,
  minutes,
  openStore,
  pod,
  START,
  seen,
  smallHistory,
  sqlitePlace,
} from './contract-stores';

const noEngine = lacksClickHouse();
const URLS = {
  SQLite: undefined,
  ClickHouse: (engine) => engine.newUrl(),
  'ClickHouse on two shards': (engine) => engine.newShardedUrl(),
};

// Answers show digests of secret values, so every store needs the same key.
vi.stubEnv('HINDSIGHT_REDACTION_KEY', 'one key for all three stores');
let demoOnSqlite;

const SETTINGS = { type: 'ConfigMap', namespace: 'red', name: 'settings' };
const WEB = { type: 'Pod', namespace: 'red', name: 'web' };
const TEN_MINUTES = { start: START, step: 600_000 };
const names = (objects) => objects.map((object) => object.name);
const at = (rows) => rows.map((row) => (row.time - START) / 60_000);

for (const [name, newUrl] of Object.entries(URLS)) {
  // Side by side, each with an engine of its own, since much of the time goes on waiting for ClickHouse's maintenance.
  describe.skipIf(noEngine && name !== 'SQLite')(name, { concurrent: true }, () => {
    let engine;
    let place;
    let store;
    beforeAll(async () => {
      engine = newUrl && (await startClickHouse());
      place = newUrl ? clickHousePlace(newUrl(engine)) : sqlitePlace();
      store = await openStore(place);
    });
    afterAll(async () => {
      await store?.close();
      await engine?.stop();
    });

    describe('reading', { concurrent: false }, () => {
      let reader;
      let settings;
      let web;
      beforeAll(async () => {
        await store.record('small', smallHistory());
        await store.record('neighbour', [seen(5, pod('red', 'web', 'Failed', 'settings'))]);
        reader = await store.reader('small');
        [settings] = await reader.occupants([SETTINGS]);
        [web] = await reader.occupants([WEB]);
      });

      test('lists, pages and counts the objects of one source', async () => {
        const all = await reader.objects({});
        expect(names(all)).toEqual(['settings', 'settings', 'api', 'web']);
        expect(await reader.objects({}, { after: all[0], limit: 2 })).toEqual(all.slice(1, 3));
        expect(names(await reader.objects({ nameContains: 'WE', exceptTypes: ['ConfigMap'] }))).toEqual(['web']);
        expect(names(await reader.objects({ namespaces: ['red'], during: minutes(35, 35) }))).toEqual(['web']);
        expect(await reader.objects({ names: [] })).toEqual([]);
        expect(await reader.countObjects({ namespaces: ['red'] })).toEqual([
          { type: 'ConfigMap', namespace: 'red', count: 2 },
          { type: 'Pod', namespace: 'red', count: 1 },
        ]);
        expect((await reader.types()).map((type) => type.kind)).toContain('Pod');
      });

      test('tells the occupants of one name apart', async () => {
        expect(await reader.occupants([SETTINGS])).toMatchObject([
          { deletedAt: minute(30) },
          { firstSeen: minute(40), deletedAt: null },
        ]);
        expect(await reader.occupants([SETTINGS], minutes(31, 39))).toEqual([]);
      });

      test('gives each version with its body, a return to an earlier one included', async () => {
        const versions = (await reader.versions([settings])).get(settings.id);
        const bodies = await reader.bodies(versions);
        expect(versions.map(({ seq }) => bodies.get(seq).data.mode)).toEqual(['a', 'b', 'a', 'a']);
        expect(versions.map(({ deleted }) => deleted)).toEqual([false, false, false, true]);
        expect(at((await reader.versions([settings], minutes(12, 25))).get(settings.id))).toEqual([10, 20]);
        expect(at([...(await reader.versionsAt([settings], minute(19))).values()])).toEqual([10]);
        expect((await reader.versionsAt([settings], minute(-1))).size).toBe(0);
        expect(await reader.previous(versions[2])).toEqual(versions[1]);
        expect(await reader.version(versions[1].seq)).toEqual({ object: settings, version: versions[1] });
      });

      test('finds the version in force at each of many moments, to the place in the order of storing', async () => {
        const all = await reader.versions([settings, web]);
        const moments = [settings, web].flatMap((object) => [
          ...[ALL_TIME.from, minute(12), minute(13), ALL_TIME.to].map((time) => ({ object, time })),
          ...all.get(object.id).flatMap(({ time, seq }) => [seq - 1, seq].map((one) => ({ object, time, seq: one }))),
        ]);
        const inForce = ({ object, time, seq = Number.POSITIVE_INFINITY }) =>
          all.get(object.id).findLast((one) => one.time < time || (one.time === time && one.seq <= seq));
        // Alone, a moment cannot be answered by what was read for another.
        for (const some of [moments, ...moments.map((moment) => [moment])])
          expect(await reader.versionsAtEach(some)).toEqual(some.map(inForce));
      });

      test('streams and counts versions in order of storing', async () => {
        const first = await reader.versionsAfter(0, { types: ['Pod'] }, 3);
        const rest = await reader.versionsAfter(first[2].version.seq, { types: ['Pod'] }, 3);
        expect(at([...first, ...rest].map(({ version }) => version)).sort((a, b) => a - b)).toEqual([0, 0, 15, 25]);
        expect(await reader.countVersions({ window: minutes(10, 20) })).toBe(3);
        expect(await store.readStore.head()).toBe(10);
      });

      test('finds facts by object, by value and by time', async () => {
        const failed = { key: 'health', values: ['degraded'], window: minutes(0, 50) };
        const facts = (await reader.facts([web], minutes(5, 50), ['health'])).get(web.id);
        expect(facts.map(({ value }) => value)).toEqual(['healthy', 'degraded']);
        expect(await reader.findFacts(failed, 5)).toMatchObject([{ object: web, fact: { time: minute(15) } }]);
        expect(await reader.withFact({ ...failed, window: minutes(45, 50) }, 5)).toEqual([web]);
        expect(await reader.countFacts(failed, TEN_MINUTES)).toEqual(new Map([[1, 1]]));
      });

      test('follows references both ways, for as long as they held', async () => {
        const toConfig = (edges) => edges.filter(({ target }) => target.type === 'ConfigMap');
        expect(toConfig(await reader.edgesFrom([web], minutes(30, 50)))).toMatchObject([
          { target: { name: 'other' }, to: null },
        ]);
        expect(await reader.edgesTo([SETTINGS], minutes(0, 50))).toMatchObject([
          { object: web, from: minute(0), to: minute(25) },
        ]);
        expect(await reader.edgesTo([SETTINGS], minutes(26, 50))).toEqual([]);
      });

      test('lists and counts edits, and names who wrote', async () => {
        const filter = { window: minutes(0, 50), types: ['ConfigMap'] };
        expect((await reader.edits(filter, 3)).map(({ action }) => action)).toEqual(['created', 'deleted', 'edited']);
        const [edit] = await reader.edits({ window: minutes(10, 10), objects: [settings] }, 5);
        expect(edit.changes).toEqual([{ path: 'data.mode', before: 'a', after: 'b' }]);
        expect(await reader.countEdits(filter, TEN_MINUTES)).toEqual(
          new Map([1, 2, 3, 4].map((bucket) => [bucket, 1])),
        );
        expect(await reader.actors([settings, web])).toEqual(new Map([[settings.id, [ACTOR]]]));
        expect(await reader.coverage(minutes(0, 50))).toMatchObject([
          { from: minute(0), to: minute(50), watching: true },
        ]);
      });

      test("names each source's noisiest objects, with a rule for what keeps changing", async () => {
        const [small, neighbour] = await clusterUsage(store.backend, [1, 2], minute(60));
        expect(small.noisiest).toMatchObject([
          { name: 'settings', versions: 4, rule: expect.stringContaining('data.mode') },
          { name: 'web', rule: expect.stringContaining('status') },
        ]);
        expect(neighbour).toMatchObject({ noisiest: [], types: [{ type: 'Pod', objects: 1, versions: 1 }] });
      });

      test('applies grants before limits and counts', async () => {
        const blue = await store.reader('small', [{ namespace: 'blue' }]);
        expect(names(await blue.objects({}, { limit: 1 }))).toEqual(['api']);
        expect(await blue.countVersions({})).toBe(1);
        expect(await blue.version(web.head)).toBeUndefined();
        expect(await blue.edgesTo([SETTINGS], ALL_TIME)).toEqual([]);
        expect(await blue.edits({ window: ALL_TIME }, 5)).toEqual([]);
        expect(await blue.findFacts({ key: 'health', values: ['degraded'], window: ALL_TIME }, 5)).toEqual([]);
        expect([await blue.maySee(WEB), await reader.maySee(WEB)]).toEqual([false, true]);
        expect(names(await (await store.reader('small', [WEB])).objects({}))).toEqual(['web']);
        expect(await (await store.reader('small', [])).objects({})).toEqual([]);
      });

      test('takes no object for another whose type and name have a slash between them', async () => {
        await store.record('slash', [seen(0, configMap('red/Pod', 'x', {}))]);
        const [all, pods] = await Promise.all([[{}], [{ type: 'Pod' }]].map((grants) => store.reader('slash', grants)));
        const alias = { types: ['Pod'], namespaces: ['red'], names: ['ConfigMap/x'] };
        expect(await pods.objectsAt(alias, { limit: 1 }, minute(1))).toEqual([]);
        expect(await all.occupants([{ type: 'Pod', namespace: 'red', name: 'ConfigMap/x' }])).toEqual([]);
        expect(await all.occupants(await all.objects({}))).toMatchObject([{ namespace: 'red/Pod' }]);
      });

      test("finds none of another source's facts", async () => {
        const filter = { key: 'health', values: ['degraded'], window: ALL_TIME, since: minute(0) };
        expect(await reader.withFact(filter, 5)).toMatchObject([{ id: web.id }]);
        expect(await reader.withFact({ ...filter, exceptTypes: ['Pod'] }, 5)).toEqual([]);
      });

      test('takes grants in a thousand namespaces, and lists of long names', async () => {
        const many = Array.from({ length: 1000 }, (_, i) => ({ namespace: `team-${i}`, createdSince: i + 1 }));
        const recent = await store.reader('small', [...many, { namespace: 'red', createdSince: minute(35) }]);
        expect(await recent.objects({})).toMatchObject([{ name: 'settings', firstSeen: minute(40) }]);
        const long = many.map(({ namespace }) => namespace.padEnd(700, 'x'));
        expect(names(await reader.objects({ names: [...long, 'web'] }))).toEqual(['web']);
      });

      test('keeps text as text, whatever it holds and however long it is', async () => {
        const odd = `'); DROP TABLE objects; -- {p1:String} \\N \t\n\0 é😀`;
        const long = 'é'.repeat(100_000);
        await store.record('odd', [
          seen(0, configMap('red', odd, { [odd]: '\ud800' })),
          seen(0, pod('red', 'web', 'Running', long)),
        ]);
        const own = await store.reader('odd');
        const [object] = await own.objects({ names: [odd], nameContains: odd });
        const [body] = (await own.bodies((await own.versions([object])).get(object.id))).values();
        expect(body.data).toEqual({ [odd]: '\ud800' });
        expect(await own.objects({ names: [long, odd] })).toEqual([object]);
        expect(await own.occupants([object])).toEqual([object]);
        const edges = await own.edgesTo([{ ...SETTINGS, name: long }], ALL_TIME);
        expect(edges).toMatchObject([{ object: WEB, target: { name: long } }]);
      });
    });

    test.skipIf(!newUrl)(
      "the demo's incidents get the same answers as on SQLite",
      { concurrent: false, timeout: 900_000 },
      async () => {
        demoOnSqlite ??= investigateDemo({});
        const found = await investigateDemo({ clickhouseUrl: newUrl(engine) });
        expect(found.answers.map(({ verdict }) => verdict)).toEqual(
          DEMO_WINDOWS.map(({ cause }) => (cause ? 'cause-found' : 'healthy')),
        );
        expect(found).toEqual(await demoOnSqlite);
      },
    );

    describe('writing', { concurrent: false }, () => {
      const change = () => [
        seen(60, pod('red', 'web', 'Running', 'third')),
        { kind: 'offset', type: 'Pod', namespace: '', time: minute(60), resourceVersion: '160' },
      ];
      const offsets = async (name) => (await store.sink.open({ key: `live:${name}`, name, kind: 'live' })).offsets;

      test('a batch that is given twice changes nothing the second time', async () => {
        const commit = vi.spyOn(store.backend, 'commit');
        await store.record('twice', smallHistory());
        const [batch] = commit.mock.lastCall;
        commit.mockRestore();
        const once = await allRows(store.backend);
        await store.backend.commit(batch);
        expect(await allRows(store.backend)).toEqual(once);
      });

      test('a crash between tables shows nothing of its batch, before or after the next writer commits', async () => {
        const source = await store.record('crash', smallHistory());
        const before = await allRows(store.backend);
        const commit = store.backend.commit.bind(store.backend);
        const unwritable = { toJSON: () => expect.unreachable('crash') };
        vi.spyOn(store.backend, 'commit').mockImplementationOnce((batch) => {
          batch.removals.objects.push(1);
          batch.rows.records.push({ space: 'last', key: 'row', value: unwritable });
          return commit(batch);
        });
        // SQLite cannot bind the value, and ClickHouse's client cannot encode it.
        await expect(store.sink.append(source, change())).rejects.toThrow(/Too few parameter values|crash/);
        expect(await allRows(store.backend)).toEqual(before);

        await store.close();
        store = await openStore(place);
        expect(await offsets('crash')).toMatchObject([{ resourceVersion: '140' }]);
        expect(await allRows(store.backend)).toEqual(before);
        // These take the ids that the lost batch had.
        await store.sink.append(source, [seen(55, pod('red', 'web', 'Pending', 'fourth')), ...change()]);
        expect(await offsets('crash')).toMatchObject([{ resourceVersion: '160' }]);
        expect(await (await store.reader('crash')).countVersions({ names: ['web'] })).toBe(5);
      });

      test.skipIf(name === 'SQLite')(
        'while ClickHouse is away reads say so, and recording waits and catches up',
        async () => {
          const source = await store.record('away', smallHistory());
          const reader = await store.reader('away');
          await engine.kill();
          store.queue.waitsForStore = true;
          const appended = store.sink.append(source, change());
          await expect(reader.objects({ types: ['Pod'] })).rejects.toMatchObject({
            code: 'unavailable',
            message: expect.stringContaining('The store is unavailable'),
          });
          await engine.revive();
          expect(await appended).toEqual({ observations: 1, versions: 1 });
          store.queue.waitsForStore = false;
          expect(await reader.countVersions({ names: ['web'] })).toBe(4);
        },
      );

      test('an import that lands between two versions is derived again from there', async () => {
        await store.record('late', smallHistory(), 'import');
        await store.record('late', [seen(5, configMap('red', 'settings', { mode: 'z' }))], 'import');
        const [edit] = await (await store.reader('late')).edits({ window: minutes(10, 10) }, 5);
        expect(edit.changes).toEqual([{ path: 'data.mode', before: 'z', after: 'b' }]);
      });

      test('a rebuild brings lost rows back, the same as they were', async () => {
        const { records: _, ...before } = await allRows(store.backend);
        await store.queue.write(async (draft) => draft.removals.derived.push({ object: 1, ...ALL_TIME }));
        expect((await verify(store.backend, [])).damaged).not.toEqual([]);
        await new Rebuilder(store.queue).start();
        await until(
          'the rebuild',
          async () => (await rebuildProgress(store.readStore.records))?.running === false,
          120,
        );
        expect(await allRows(store.backend)).toMatchObject(before);
      });

      test('retention keeps the state at the horizon whole, and leaves imports alone', async () => {
        await applyRetention(store.queue, ...recording({ maxAgeMs: 28 * 60_000 }, minute(50), 'live:small'));
        // It goes on to thin by size, so it must have waited until the removed rows were gone.
        if (newUrl)
          expect(await store.backend.connection.rows('SELECT seq FROM versions_rows WHERE live = 0')).toEqual([]);
        const reader = await store.reader('small');
        const objects = await reader.objects({ during: minutes(22, 22) });
        const bodies = await reader.bodies([...(await reader.versionsAt(objects, minute(22))).values()]);
        expect([...bodies.values()].map((body) => body.data?.mode ?? body.status.phase).sort()).toEqual([
          'Failed',
          'Running',
          'a',
        ]);
        expect(at((await reader.versions(objects)).get(objects[0].id))).toEqual([20, 30]);
        expect(
          await reader.withFact({ key: 'health', values: ['degraded'], window: minutes(22, 22) }, 5),
        ).toMatchObject([WEB]);
        expect(await reader.edgesTo([SETTINGS], minutes(22, 22))).toHaveLength(1);
        expect(await (await store.reader('late')).countVersions({})).toBe(10);
      });

      test('thinning takes status changes out of the middle, and leaves the rest readable', async () => {
        const churn = Array.from({ length: 40 }, (_, i) => {
          const object = pod('red', 'busy', 'Running', `config-${Math.floor(i / 10)}`);
          return seen(i, { ...object, status: { ...object.status, message: `step ${i}` } });
        });
        const source = await store.record('thin', churn);
        const usage = (await measure(store.backend)).bySource.get(source);
        expect(await thin(store.queue, source, usage, usage.bytes / 2)).toMatchObject([{ what: 'status' }]);
        const reader = await store.reader('thin');
        const [versions] = (await reader.versions(await reader.objects({}))).values();
        expect(at(versions).slice(0, 3)).toEqual([0, 10, 20]);
        expect(at(versions).slice(-15)).toEqual(Array.from({ length: 15 }, (_, i) => 25 + i));
        expect((await reader.bodies(versions)).size).toBe(versions.length);
      });

      test('a purge removes its objects and their strings, and nothing else', async () => {
        const source = await store.record('purged', [
          ...smallHistory(),
          seen(45, pod('red', 'web', 'Failed', 'embarrassing')),
        ]);
        expect(await purge(store.queue, source, { namespace: 'red' }, true)).toMatchObject({
          objects: 3,
          versions: 9,
        });
        expect(names(await (await store.reader('purged')).objects({}))).toEqual(['api']);
        expect(JSON.stringify(await allRows(store.backend))).not.toContain('embarrassing');
        expect(await (await store.reader('small')).objects({})).toHaveLength(4);
      });

      test('after all of that, the store verifies and knows its size', async () => {
        expect((await verify(store.backend, [])).damaged).toEqual([]);
        expect(await store.backend.size()).toBeGreaterThan(0);
      });

      test.skipIf(!newUrl)('its entries are those of its tables', async () => {
        const { stored, derived } = await entriesBesideTables(store.backend);
        expect(stored.length).toBeGreaterThan(200);
        expect(stored).toEqual(derived);
      });

      test('its totals count what is left, and nothing that was removed or never committed', async () => {
        const { db } = store.backend;
        const objects = await db.selectFrom('objects').select(['id', 'source', 'type']).execute();
        const versions = await db.selectFrom('versions').select('object').where('repeated', '=', 0).execute();
        const totals = await store.backend.totals(100);
        expect(totals.flatMap((total) => total.noisiest)).toHaveLength(objects.length);
        for (const total of totals) {
          const own = objects.filter(({ source, type }) => source === total.source && type === total.type);
          const counts = own.map(({ id }) => [id, versions.filter(({ object }) => object === id).length]);
          expect(new Map(total.noisiest)).toEqual(new Map(counts));
          expect(total).toMatchObject({ objects: own.length, versions: counts.reduce((sum, [, n]) => sum + n, 0) });
          expect(total.bytes).toBeGreaterThan(0);
        }
      });
    });
  });
}
