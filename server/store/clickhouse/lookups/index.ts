import { collect, compareText, unique } from '@/lib/collections';
import type { TypeKey } from '@/lib/model';
import type { BodyKey } from '../../backend';
import type { Catalog, LookupContext, Lookups } from '../../lookups';
import { SPACES } from '../../queries/records';
import type { ActorRow, RecordRow, VersionRow } from '../../tables';
import { columnsOf } from '../layout';
import { countByBucket } from './buckets';
import { lookupsByName } from './by-name';
import { findEdits, matchingEdits } from './edits';
import { factSearches } from './facts';
import { firstJoined, inSlots, joinedInScope, nearSlots, objectsIn, splitJoined } from './objects';
import { heldOrRead, ReadAhead } from './read-ahead';
import type { RoundTrips } from './round-trips';
import type { Statement, Step } from './statement';
import { bodyTexts, thenBodies, versionRange, versionStep, versionsAt, versionsDuring, within } from './versions';

export function clickHouseLookups(trips: RoundTrips, catalog: Catalog, { source }: LookupContext): Lookups {
  const rows = <Row>(step: (q: Statement) => Step<Row>) => trips.ask((q) => step(q).rows);
  const ahead = new ReadAhead(trips, source);
  const presentTypes = async () => (await catalog.get<TypeKey[]>(SPACES.source(source), 'present')) ?? [];

  /** By hash, while reading ahead. */
  const keptBodies = new Map<string, string | undefined>();

  async function bodies(keys: readonly BodyKey[]): Promise<(string | undefined)[]> {
    const unread = keys.filter(({ hash }) => !keptBodies.has(hash));
    if (unread.length === 0) return keys.map(({ hash }) => keptBodies.get(hash));
    const textOf = await trips.gather('bodies', unread, (q, lists) => {
      const all = lists.flat();
      return bodyTexts(q, q.list(unique(all.map(({ object }) => object))), q.list(unique(all.map(({ hash }) => hash))));
    });
    if (ahead.isOn) for (const key of unread) keptBodies.set(key.hash, textOf(key));
    return keys.map((key) => keptBodies.get(key.hash) ?? textOf(key));
  }

  return {
    ...lookupsByName(trips, ahead, source, presentTypes),
    ...factSearches(trips),
    readAhead: (...hint) => ahead.expect(...hint),
    countObjects: (scope) =>
      rows<{ type: TypeKey; namespace: string; count: number }>((q) =>
        q.step(
          ['type', 'namespace', 'count'],
          `(SELECT type, namespace, count() AS count FROM ${objectsIn(q, scope)} GROUP BY type, namespace)`,
        ),
      ),

    versionsDuring: (objects, window) =>
      heldOrRead(
        objects,
        (object) => ahead.versionsDuring(object, window),
        (unread) => rows((q) => versionsDuring(q, q.list(unread), window)),
      ),
    versionsAt: (moments) =>
      heldOrRead(
        moments,
        (moment) => ahead.versionAt(moment),
        (unread) => rows((q) => versionsAt(q, unread)),
      ),
    async bodiesAt(moments) {
      const held = moments.map((moment) => ahead.versionAt(moment));
      const versions = [...new Map(collect(held, (some) => some).map((version) => [version.seq, version])).values()];
      const unread = moments.filter((_, i) => !held[i]);
      const [texts, rest] = await Promise.all([
        bodies(versions),
        unread.length > 0 ? trips.ask((q) => thenBodies(q, versionsAt(q, unread))) : [],
      ]);
      return versions.map((version, i) => ({ version, body: texts[i] })).concat(rest);
    },
    versionsBySeq: (seqs) => rows((q) => versionStep(q, q.current('versions', `seq IN ${q.list(seqs)}`))),
    versionRange: (range) => rows((q) => versionRange(q, range)),
    versionsStored: (scope, { above, upTo, limit }, window) =>
      trips.ask((q) => {
        const where = `seq > ${q.value(above)} AND seq <= ${q.value(upTo)} AND ${within(q, window)}`;
        const joined = joinedInScope(q, scope, 'versions', where, 'repeated = 0');
        const step = firstJoined<VersionRow>(q, columnsOf('versions'), joined, 'seq', limit);
        return () => splitJoined<VersionRow>(step.rows());
      }),
    async countVersions(scope, window) {
      const [total] = await rows<{ count: number }>((q) => {
        const where = `object GLOBAL IN (SELECT id FROM ${objectsIn(q, scope)}) AND ${within(q, window)}`;
        return q.step(['count'], `(SELECT count() AS count FROM ${q.current('versions', where, 'repeated = 0')})`);
      });
      return total?.count ?? 0;
    },
    bodies,

    async edits(scope, filter, limit) {
      if (!filter.objects) return trips.ask((q) => findEdits(q, scope, filter, limit));
      const found = await heldOrRead(
        [...new Map(filter.objects.map((object) => [object.id, object])).values()],
        ({ id }) => ahead.editsDuring(id, filter.window)?.filter(({ echo }) => filter.echoes || !echo),
        async (objects) => (await trips.ask((q) => findEdits(q, scope, { ...filter, objects }, limit))).rows,
      );
      return { rows: found.sort((a, b) => b.time - a.time || b.seq - a.seq).slice(0, limit), objects: [] };
    },
    countEdits: (scope, filter, buckets) => rows((q) => countByBucket(q, matchingEdits(q, scope, filter), buckets)),
    async records(space) {
      const found = await rows<RecordRow>((q) =>
        q.step(['key', 'value'], q.current('records', `space = ${q.value(space)}`)),
      );
      return found.sort((a, b) => compareText(a.key, b.key));
    },
    async actors(slots, window) {
      const where = (q: Statement) => `source = ${q.value(source)} AND ${nearSlots(q, slots)} AND ${within(q, window)}`;
      return inSlots(await rows<ActorRow>((q) => q.step(columnsOf('actors'), q.current('actors', where(q)))), slots);
    },
  };
}
