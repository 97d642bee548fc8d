import { LRUCache } from 'lru-cache';
import { compareText } from '@/lib/collections';
import type { Source } from '../model/signal';
import type { Backend } from './backend';
import { bindReader } from './bound-reader';
import type { Lookups } from './lookups';
import { CoverageCache } from './queries/coverage';
import { type Counters, recordsIn, SPACES } from './queries/records';
import type { ReadStore } from './reader';
import { Strings } from './strings';

export function openReadStore(backend: Backend): ReadStore {
  const { db, catalog } = backend;
  const [strings, coverageCache] = [new Strings(db), new CoverageCache(db)];

  // Every open stream asks for the same new versions. The key holds the grants, so only equal ones share a read.
  const recent = new LRUCache<string, ReturnType<Lookups['versionsStored']>>({ max: 20, ttl: 500, ttlAutopurge: true });
  const versionsStored: Lookups['versionsStored'] = (...question) => {
    const key = JSON.stringify(question);
    const found =
      recent.get(key) ?? backend.lookups({ source: question[0].source, strings }).versionsStored(...question);
    recent.set(key, found, { noUpdateTTL: true });
    return found;
  };

  const records = recordsIn(db);

  return {
    records: {
      get: records.get,
      async list(space, signal) {
        if (!signal) return records.list(space);
        const rows = await backend.lookups({ source: 0, strings, signal }).records(space);
        return new Map(rows.map(({ key, value }) => [key, JSON.parse(value)]));
      },
    },
    reader(source, visibility, signal) {
      const lookups = { ...backend.lookups({ source: source.id, strings, signal }), versionsStored };
      return bindReader({ catalog, strings, coverageCache, lookups }, source, visibility);
    },
    async sources() {
      await catalog.refresh();
      const sources = await catalog.list<Source>(SPACES.sources);
      return [...sources.values()]
        .filter(({ unfinished }) => unfinished !== 'hidden')
        .sort((a, b) => compareText(a.name, b.name) || a.id - b.id);
    },
    async head() {
      await catalog.refresh();
      return (await catalog.get<Counters>(SPACES.store, 'counters'))?.seq ?? 0;
    },
  };
}
