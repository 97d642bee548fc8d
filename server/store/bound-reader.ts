import { collect, compareText, groupBy, unique } from '@/lib/collections';
import type { ResourceType, TypeKey } from '@/lib/model';
import { once } from '@/lib/once';
import { BUILTIN_TYPES, keyOfType } from '../kube/types';
import { CRASH_LOG } from '../model/crash-log';
import type { Source } from '../model/signal';
import { actorsOf } from './actors';
import { crashLogReads } from './crash-log-reads';
import type { BucketCount, Catalog, Lookups } from './lookups';
import { inWideningRanges } from './queries/chunked';
import type { CoverageCache } from './queries/coverage';
import { decodeEdges } from './queries/edges';
import { decodeEdits } from './queries/edits';
import { decodeFacts, factsInOrder } from './queries/facts';
import { type Counters, SPACES } from './queries/records';
import { decodeVersions } from './queries/versions';
import type { Reader, StoredObject, Visibility } from './reader';
import type { Strings } from './strings';
import { ALL_TIME, type Origin } from './tables';
import { statesOf, versionReads } from './version-reads';
import { VisibleObjects } from './visible-objects';

const distinct = (objects: readonly StoredObject[]) => [...new Map(objects.map((one) => [one.id, one])).values()];
const newestFirst = (a: Origin, b: Origin) => b.time - a.time || b.seq - a.seq;
const byBucket = (counts: BucketCount[]) => new Map(counts.map(({ bucket, count }) => [bucket, count]));

/** Pairs each row with its object, and leaves out a row that has none. */
function paired<Row extends { object: number }>({
  rows,
  objects,
}: {
  rows: Row[];
  objects: readonly StoredObject[];
}): [StoredObject, Row][] {
  const byId = new Map(objects.map((object) => [object.id, object]));
  return collect(rows, (row) => {
    const object = byId.get(row.object);
    return object && [[object, row]];
  });
}

function withBuiltinTypes(known: readonly ResourceType[]): ResourceType[] {
  const types = new Map(BUILTIN_TYPES.map((type) => [keyOfType(type), type]));
  for (const type of known) {
    const { shortNames = [], categories = [] } = types.get(keyOfType(type)) ?? {};
    types.set(keyOfType(type), {
      ...type,
      shortNames: unique([...type.shortNames, ...shortNames]),
      categories: unique([...type.categories, ...categories]),
    });
  }
  types.delete(CRASH_LOG);
  return [...types.values()];
}

export interface ReaderParts {
  readonly lookups: Lookups;
  readonly catalog: Catalog;
  readonly strings: Strings;
  readonly coverageCache: CoverageCache;
}

/** A reader for one operation, which turns rows into values. `VisibleObjects` decides what its caller may see. */
export function bindReader(parts: ReaderParts, source: Source, visibility: Visibility): Reader {
  const { lookups, catalog, strings, coverageCache } = parts;
  const stored = async <T>(key: string) => (await catalog.get<T[]>(SPACES.source(source.id), key)) ?? [];
  const counters = () => catalog.get<Counters>(SPACES.store, 'counters');
  const presentTypes = once(() => stored<TypeKey>('present'));
  const visible = new VisibleObjects(lookups, source.id, visibility, presentTypes);
  const history = versionReads(lookups, strings);

  const edits: Reader['edits'] = async (filter, limit) => {
    if (filter.objects?.length === 0) return [];
    const { rows, objects } = await lookups.edits(await visible.scopeOfEdits(filter), filter, limit);
    return decodeEdits(strings, paired({ rows: rows.sort(newestFirst), objects: filter.objects ?? objects }));
  };

  return {
    source,
    readAhead: (forecast, namespaces) => lookups.readAhead(forecast, namespaces, source.to),
    types: once(async () => withBuiltinTypes(await stored<ResourceType>('known'))),
    maySee: (slot) => visible.maySee(slot),
    coverage: async (window) => visible.spans(await coverageCache.spans(source, window, (await counters())?.coverage)),

    objects: (filter, page) => visible.list(filter, page),
    occupants: (slots, during) => visible.inSlots(slots, during),
    objectsById: (ids) => visible.byId(ids),
    async objectsAt(filter, page, time) {
      const { objects, found } = await lookups.objectsAt(await visible.indexedScope(filter), page, time);
      const states = new Map((await statesOf(strings, found)).map((state) => [state.version.object, state]));
      return objects.map((object) => ({ object, state: states.get(object.id) }));
    },
    async countObjects(filter) {
      const counts = await lookups.countObjects(await visible.indexedScope(filter));
      return counts.sort((a, b) => compareText(a.type, b.type) || compareText(a.namespace, b.namespace));
    },

    ...history,
    ...crashLogReads(visible, history),
    async version(seq) {
      const [version] = await decodeVersions(strings, await lookups.versionsBySeq([seq]));
      const [object] = version ? await visible.byId([version.object]) : [];
      return object && version && { object, version };
    },
    async versionsAfter(after, filter, limit) {
      const [scope, last] = [await visible.scope(filter), (await counters())?.seq ?? 0];
      return inWideningRanges({ after, last, limit }, async (seqs) => {
        const { rows, objects } = await lookups.versionsStored(scope, seqs, filter.window ?? ALL_TIME);
        const versions = await decodeVersions(
          strings,
          rows.sort((a, b) => a.seq - b.seq),
        );
        return paired({ rows: versions, objects }).map(([object, version]) => ({ object, version }));
      });
    },
    countVersions: async (filter) =>
      lookups.countVersions(await visible.indexedScope(filter), filter.window ?? ALL_TIME),

    async facts(objects, window, keys) {
      if (objects.length === 0) return new Map();
      const facts = await lookups.factsDuring(distinct(objects), window, keys && unique(keys));
      return groupBy(facts.sort(factsInOrder), (fact) => fact.object);
    },
    async findFacts(filter, limit) {
      const values = filter.anyCase && filter.values ? await strings.spellings(filter.values) : filter.values;
      const { rows, objects } = await lookups.findFacts(await visible.scope(filter), { ...filter, values }, limit);
      const facts = (await decodeFacts(strings, rows)).sort((a, b) => newestFirst(a, b) || factsInOrder(a, b));
      return paired({ rows: facts, objects }).map(([object, fact]) => ({ object, fact }));
    },
    async withFact(filter, limit) {
      const found = await lookups.withFact(await visible.scope({ ...filter, during: filter.window }), filter);
      found.rows.sort((a, b) => b.time - a.time || a.object - b.object);
      return unique(paired(found).map(([object]) => object)).slice(0, limit);
    },
    countFacts: async (filter, buckets) =>
      byBucket(await lookups.countFacts(await visible.scope(filter), filter, buckets)),

    async edgesFrom(objects, window) {
      if (objects.length === 0) return [];
      return decodeEdges(await lookups.edgesFrom(distinct(objects), window), objects);
    },
    async edgesTo(targets, window, from) {
      if (targets.length === 0) return [];
      const scope = await visible.scope({ ...from, during: window });
      const { rows, objects } = await lookups.edgesTo(scope, targets, window);
      return decodeEdges(rows, objects);
    },

    edits,
    async countEdits(filter, buckets) {
      if (filter.objects?.length === 0) return new Map();
      return byBucket(await lookups.countEdits(await visible.scopeOfEdits(filter), filter, buckets));
    },
    actors: (objects, window = ALL_TIME) => actorsOf(lookups, edits, objects, window),
  };
}
