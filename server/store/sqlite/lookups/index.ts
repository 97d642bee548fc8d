import type { Compilable } from 'kysely';
import { collect, unique } from '@/lib/collections';
import { slotKey } from '@/lib/model';
import type { Backend } from '../../backend';
import type { LookupContext, Lookups, WithBodies, WithObjects } from '../../lookups';
import { admitted, inScope } from '../../queries/conditions';
import { spansWithTexts } from '../../queries/edges';
import { decodeFacts, inForceFrom } from '../../queries/facts';
import { listObjects, objectsInSlots } from '../../queries/objects';
import type { FactFilter, StoredObject, VersionRange } from '../../reader';
import {
  type ActorRow,
  ALL_TIME,
  END_OF_TIME,
  type FactTableRow,
  type ObjectRow,
  type Origin,
  type VersionRow,
} from '../../tables';
import type { Connection } from '../connection';
import { rowsOf } from '../queries';
import * as scoped from './scoped';
import * as statements from './statements';
import { TimeSlice } from './time-slice';

const json = JSON.stringify;
const idsOf = (objects: readonly StoredObject[]) => json(objects.map(({ id }) => id));

export function sqliteLookups(
  backend: Backend,
  connection: Connection,
  { source, strings, signal }: LookupContext,
): Lookups {
  const { db } = backend;
  const slice = new TimeSlice(signal);
  const read = <Row>(sql: string, parameters: object) => slice.run(() => rowsOf<Row>(connection, sql, parameters));

  function search<Row>(query: Compilable<Row>): Promise<Row[]> {
    const { sql, parameters } = query.compile();
    return read(sql, parameters);
  }

  const objectsById = (ids: readonly number[]) => read<ObjectRow>(statements.OBJECTS_BY_ID, { ids: json(ids) });
  const bodies: Lookups['bodies'] = (keys) => slice.run(() => backend.bodies(keys));

  async function withObjects<Row extends { object: number }>(query: Compilable<Row>): Promise<WithObjects<Row>> {
    const rows = await search(query);
    return { rows, objects: await objectsById(unique(rows.map((row) => row.object))) };
  }

  const versionsAt = (moments: readonly Origin[]) =>
    read<VersionRow>(statements.VERSIONS_AT, { moments: json(moments.map((at) => [at.object, at.time, at.seq])) });

  async function bodiesAt(moments: readonly Origin[]): Promise<WithBodies> {
    const versions = await versionsAt(moments);
    const texts = await bodies(versions);
    return versions.map((version, i) => ({ version, body: texts[i] }));
  }

  async function versionRange({ objects, window, start, editsOnly, newestFirst = false, limit }: VersionRange) {
    let rows: VersionRow[] = [];
    for (const { id, firstSeen } of newestFirst ? objects.toReversed() : objects) {
      if (rows.length >= limit) break;
      const { time, seq } = start?.object === id ? start : { time: window.from, seq: 0 };
      const bounds = { object: id, firstSeen, from: time, seq, to: window.to };
      const parameters = { ...bounds, all: Number(!editsOnly), limit: limit - rows.length };
      rows = rows.concat(await read<VersionRow>(statements.versionRange(newestFirst), parameters));
    }
    return rows;
  }

  /** The index of facts reaches a time only within a value, so a filter without values is given all that there are. */
  async function valuesOfKey(key: number): Promise<number[] | undefined> {
    const rows = await read<{ value: number }>(statements.VALUES_OF_KEY, { key });
    return rows.length < statements.MOST_VALUES ? rows.map(({ value }) => value) : undefined;
  }

  /** No string has the id 0, so a text that was never stored matches nothing. */
  async function transitions({ key, about, values }: FactFilter): Promise<scoped.Transitions> {
    const ids = new Map((await strings.find([key, about ?? key, ...(values ?? [])])).map((row) => [row.text, row.id]));
    const idOf = (text: string) => ids.get(text) ?? 0;
    return {
      key: idOf(key),
      about: about === undefined ? undefined : idOf(about),
      values: values?.map(idOf) ?? (await valuesOfKey(idOf(key))),
    };
  }

  const objects: Lookups['objects'] = (scope, page) => slice.run(() => listObjects(db, inScope(scope), page));

  return {
    readAhead: async () => {},
    objects,
    async objectsAt(scope, page, time) {
      const listed = await objects(scope, page);
      const found = await bodiesAt(listed.map(({ id }) => ({ object: id, time, seq: END_OF_TIME })));
      return { objects: listed, found };
    },
    objectsInSlots: (scope, slots) => slice.run(() => objectsInSlots(db, scope.source, slots, admitted(scope))),
    objectsById,
    countObjects: (scope) => search(scoped.countObjects(db, scope)),

    versionsDuring: (ids, { from, to }) => read(statements.VERSIONS_DURING, { objects: json(ids), from, to }),
    versionsAt,
    bodiesAt,
    versionsBySeq: (seqs) => read(statements.VERSIONS_BY_SEQ, { seqs: json(seqs) }),
    versionRange,
    versionsStored: (scope, seqs, window) => withObjects(scoped.versionsStored(db, scope, seqs, window)),
    countVersions: async (scope, window) => (await search(scoped.countVersions(db, scope, window)))[0]?.count ?? 0,
    bodies,

    async factsDuring(objects, { from, to }, keys) {
      const statement = keys ? statements.FACTS_OF_KEYS : statements.FACTS_OF_ALL_KEYS;
      const rows = await read<FactTableRow>(statement, { objects: idsOf(objects), keys: json(keys), from, to });
      return decodeFacts(strings, inForceFrom(rows, from));
    },
    findFacts: async (scope, filter, limit) =>
      withObjects(scoped.findFacts(db, scope, await transitions(filter), filter.window, limit)),
    withFact: async (scope, filter) =>
      withObjects(scoped.withFact(db, scope, await transitions(filter), filter.window, filter.since ?? ALL_TIME.from)),
    countFacts: async (scope, filter, buckets) =>
      search(scoped.countFacts(db, scope, await transitions(filter), filter.window, buckets)),

    async edgesFrom(objects, window) {
      const { from, to } = window;
      return spansWithTexts(strings, await read(statements.EDGES_FROM, { objects: idsOf(objects), from, to }), window);
    },
    async edgesTo(scope, targets, window) {
      const ids = await strings.ids(targets.map(slotKey));
      const { rows, objects } = await withObjects(scoped.edgesTo(db, scope, ids, window));
      return { rows: await spansWithTexts(strings, rows, window), objects };
    },

    edits: (scope, filter, limit) => withObjects(scoped.edits(db, scope, filter, limit)),
    countEdits: (scope, filter, buckets) => search(scoped.countEdits(db, scope, filter, buckets)),
    records: (space) =>
      search(db.selectFrom('records').select(['key', 'value']).where('space', '=', space).orderBy('key')),
    async actors(slots, { from, to }) {
      if ((await read(statements.ANY_ACTOR, { source })).length === 0) return [];
      return collect(slots, ({ type, namespace, name }) =>
        rowsOf<ActorRow>(connection, statements.ACTORS, { source, type, namespace, name, from, to }),
      );
    },
  };
}
