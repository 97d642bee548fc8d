// Reading ahead changes no answer: ClickHouse with a forecast agrees with SQLite, whatever is then asked.
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { Connection } from '@/server/store/clickhouse/connection';
import { ALL_TIME } from '@/server/store/tables';
import { seeded } from '../bench/grow';
import { lacksClickHouse, startClickHouse } from '../support/clickhouse';
import { clickHousePlace, configMap, minute, minutes, openStore, pod, seen, sqlitePlace } from './contract-stores';

const random = seeded(2);
const below = (bound) => Math.floor(random() * bound);
const pick = (items) => items[below(items.length)];

/** It spans days, since versions are read ahead only for the end of a window. */
const hours = (from, to) => minutes(60 * from, 60 * to);

const NAMESPACES = ['red', 'blue'];
const CONFIGS = ['x', 'y'];
const TARGETS = [
  ...NAMESPACES.flatMap((namespace) => CONFIGS.map((name) => ({ type: 'ConfigMap', namespace, name }))),
  { type: 'Node', namespace: '', name: 'node' },
];

/** Objects are edited, deleted and made again, two each hour. Some rest from early on. */
function history() {
  const created = new Map();
  return Array.from({ length: 90 }, (_, i) => {
    const [at, namespace] = [Math.floor(i / 2), pick(NAMESPACES)];
    const name = pick(at < 8 ? ['a', 'b', 'c', ...CONFIGS] : ['a', 'b', 'x']);
    const key = `${namespace}/${name}`;
    const deleted = created.has(key) && below(5) === 0;
    created.set(key, created.get(key) ?? i);

    const object = CONFIGS.includes(name)
      ? configMap(namespace, name, { mode: String(i) })
      : pod(namespace, name, pick(['Running', 'Failed']), pick(CONFIGS));
    if (object.spec) object.spec.nodeName = 'node';
    object.metadata.labels = { step: String(i) };
    if (name === 'b')
      object.metadata.ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name, controller: true }];
    object.metadata.uid = `${key}/${created.get(key)}`;
    object.metadata.creationTimestamp = new Date(minute(60 * Math.floor(created.get(key) / 2))).toISOString();
    if (deleted) created.delete(key);
    const signal = seen(60 * at, object, { deleted });
    signal.object.metadata.resourceVersion = String(100 + i);
    return signal;
  });
}

const GRANTS = [
  [{}],
  [{ namespace: 'red', createdSince: minute(240) }, { type: 'ConfigMap' }],
  [
    { type: 'Pod', namespace: 'red', name: 'a' },
    { type: 'Pod', namespace: 'blue' },
  ],
];

const facts = { pods: ['health', 'labels'], others: [] };
const FORECASTS = [
  [{ window: hours(10, 20), facts }, ['red']],
  [{ window: hours(34, 35), facts, pastReferences: { exceptFrom: ['Event'] } }, NAMESPACES],
  [{ window: hours(12, 60), facts, pastReferences: { exceptFrom: ['Pod'] } }, []],
];

/** Inside each forecast, on its edges, and across them. */
const WINDOWS = [hours(10, 20), hours(19, 19), hours(34, 35), hours(9, 35), hours(35, 44), hours(0, 18), hours(43, 50)];

async function answers(reader, objects, window) {
  const moments = objects.flatMap((object) => [
    { object, time: window.from },
    { object, time: window.to, seq: 2 * ((window.to - minute(0)) / 3_600_000) + 1 },
  ]);
  return Promise.all([
    reader.objects({ namespaces: ['red'], during: window }, { after: objects[0], limit: 4 }),
    reader.objects({ namespaces: NAMESPACES, nameContains: 'A', during: window }),
    reader.objects({ namespaces: ['red'], exceptTypes: ['ConfigMap'], during: window }),
    reader.objects({ types: ['Pod', 'ConfigMap'], namespaces: NAMESPACES, names: ['a', 'y'] }),
    reader.objectsAt({ types: ['Pod'], namespaces: NAMESPACES, names: ['a'] }, { limit: 9 }, window.to),
    reader.occupants(TARGETS, window),
    reader.objectsById([1, 2, 3, 4, 5, 6]),
    reader.versions(objects, window),
    reader.statesAt(moments),
    reader.facts(objects, window),
    reader.facts(objects, window, ['labels']),
    reader.edgesFrom(objects, window),
    reader.edgesTo(TARGETS, window),
    reader.edgesTo(TARGETS, window, { types: ['Pod'], namespaces: ['blue'] }),
    reader.edits({ objects, window }, 7),
  ]);
}

describe.skipIf(lacksClickHouse())('reading ahead', () => {
  let engine;
  let stores;
  beforeAll(async () => {
    engine = await startClickHouse();
    stores = await Promise.all([sqlitePlace(), clickHousePlace(engine.newUrl())].map((place) => openStore(place)));
    const signals = history();
    for (const store of stores) await store.record('mixed', structuredClone(signals));
  });
  afterAll(async () => {
    for (const store of stores ?? []) await store.close();
    await engine.stop();
  });

  let skipped = 0;
  const now = performance.now.bind(performance);
  beforeEach(() => void vi.spyOn(performance, 'now').mockImplementation(() => now() + skipped));
  afterEach(() => vi.restoreAllMocks());

  test.each([0, 1, 2, 3, 4])('changes no answer, with forecast and grants %i', async (i) => {
    const [plain, ahead] = await Promise.all(stores.map((store) => store.reader('mixed', GRANTS[i < 3 ? 0 : i - 2])));
    const objects = await plain.objects({});
    expect(objects.length).toBeGreaterThan(3);

    await ahead.readAhead(...FORECASTS[i % FORECASTS.length]);
    await ahead.occupants(objects);
    for (const window of WINDOWS)
      expect(await answers(ahead, objects, window)).toEqual(await answers(plain, objects, window));
  });

  /** Records the same in both stores, and gives a reader of each. */
  async function recorded(name, signals) {
    for (const store of stores) await store.record(name, structuredClone(signals));
    return Promise.all(stores.map((store) => store.reader(name)));
  }
  const edit = (at, mode) => {
    const signal = seen(at, configMap('red', 'x', { mode }));
    signal.object.metadata.resourceVersion = String(100 + mode);
    return signal;
  };

  test('misses neither a name that is gone nor an edit of the same moment as the last that it holds', async () => {
    const gone = configMap('red', 'gone', {});
    const signals = [edit(0, 0), seen(0, gone), seen(1, gone, { deleted: true }), edit(5, 1), edit(5, 2), edit(12, 3)];
    const [, reader] = await recorded('edges', signals);
    await reader.readAhead({ window: minutes(10, 20), facts }, ['red']);
    const objects = await reader.objects({ namespaces: ['red'], during: minutes(0, 20) });
    expect(objects).toHaveLength(2);
    expect(await reader.edits({ objects, window: minutes(5, 20) }, 9)).toHaveLength(3);
  });

  test.each([
    ['names', 4001, 0],
    ['entries', 300, 110],
  ])('changes no answer where there are too many %s', async (name, count, references) => {
    const volumes = Array.from({ length: references }, (_, i) => ({ name: `v${i}`, configMap: { name: `c${i}` } }));
    const pods = Array.from({ length: count }, (_, i) => ({
      ...pod('red', `p${i}`),
      spec: { containers: [{ name: 'main' }], volumes },
    }));
    const objects = [...pods, ...volumes.map((volume) => configMap('red', volume.configMap.name, {}))];
    await stores[1].record(
      name,
      objects.map((object) => seen(0, object)),
    );

    const [reader, window] = [await stores[1].reader(name), minutes(0, 1)];
    await reader.readAhead({ window, facts }, ['red']);
    const found = await reader.objects({ namespaces: ['red'], during: window });
    expect(found).toHaveLength(objects.length);
    const edges = await reader.edgesFrom(found, window);
    expect(edges.filter(({ target }) => target.type === 'ConfigMap')).toHaveLength(count * references);
  });

  test('leaves nothing to ask about a namespace but bodies', async () => {
    const reader = await stores[1].reader('mixed');
    const [namespaces, window] = [['red'], hours(4, 6)];
    await reader.versions(await reader.objects({}), ALL_TIME);
    await reader.readAhead({ window, facts: { pods: ['health'], others: ['health'] } }, namespaces);

    const trips = vi.spyOn(Connection.prototype, 'rows');
    const objects = await reader.objects({ namespaces, during: window });
    const found = await Promise.all([
      reader.edgesTo(objects, window),
      reader.edgesFrom(objects, window),
      reader.edits({ objects, window }, 100),
      reader.versions(objects, window).then((versions) => [...versions]),
      reader.facts(objects, window, ['health']).then((rows) => [...rows]),
    ]);
    expect(trips).not.toHaveBeenCalled();
    for (const rows of found) expect(rows).not.toEqual([]);
  });

  test('sees the store as it was, and after some seconds as it is', async () => {
    const [, reader] = await recorded('moving', [edit(0, 0), edit(1, 1)]);
    const window = minutes(0, 20);
    await reader.readAhead({ window, facts }, ['red']);
    await recorded('moving', [edit(2, 2)]);
    const [object] = await reader.objects({});
    const newest = async () => [
      (await reader.edits({ window }, 1))[0].time,
      (await reader.versionsAt([object], window.to)).get(object.id).time,
    ];
    expect(await newest()).toEqual([minute(1), minute(1)]);

    skipped += 9000;
    expect(await newest()).toEqual([minute(2), minute(2)]);
  });

  test('a statement that waited for longer than repair does is sent again', async () => {
    const [, reader] = await recorded('late', [edit(0, 0)]);
    const [object] = await reader.objects({});
    await reader.readAhead({ window: minutes(0, 1), facts }, []);
    const { rows } = Connection.prototype;
    vi.spyOn(Connection.prototype, 'rows').mockImplementationOnce(async function (...query) {
      await stores[1].record('late', [edit(1, 1)]);
      await stores[1].backend.compact({ erase: true });
      skipped += 20_000;
      return rows.apply(this, query);
    });
    expect(await reader.occupants([object])).toMatchObject([{ id: object.id }]);
  });
});
