import type { Kysely } from 'kysely';
import { collect, groupBy, unique } from '@/lib/collections';
import type { Buckets } from '@/lib/histogram';
import type { Window } from '@/lib/model';
import type { Backend } from '../backend';
import type { FactFilter, FactRow } from '../reader';
import type { Strings } from '../strings';
import { ALL_TIME, type FactTableRow, type Tables } from '../tables';
import { inChunks } from './chunked';
import { bucketOf, type Condition } from './conditions';
import { inOrder } from './versions';

type Db = Kysely<Tables>;

export async function decodeFacts(strings: Strings, rows: FactTableRow[]): Promise<FactRow[]> {
  const text = await strings.texts(collect(rows, (row) => [row.key, row.about, row.value]));
  return rows.map(({ object, seq, time, key, about, value, at }) => ({
    object,
    seq,
    time,
    key: text(key),
    about: text(about),
    value: value === null ? null : text(value),
    at,
  }));
}

/** The rows inside the window, after those in force at its start. */
export async function factsDuring(
  db: Db,
  strings: Strings,
  objects: readonly number[],
  window: Window,
  keys?: readonly string[],
) {
  const keyIds = keys && (await strings.ids(keys));
  if (keyIds?.length === 0) return [];
  const rows = await inChunks(objects, (some) => {
    const query = db.selectFrom('facts').selectAll().where('object', 'in', some).where('time', '<=', window.to);
    // The addition keeps the planner on the objects' own rows and off the index by value.
    return (keyIds ? query.where((eb) => eb(eb('key', '+', 0), 'in', keyIds)) : query).execute();
  });
  rows.sort((a, b) => inOrder(a, b));
  const earlier = groupBy(
    rows.filter((row) => row.time < window.from),
    (row) => `${row.object} ${row.key} ${row.about}`,
  );
  const inForce = new Set([...earlier.values()].map((history) => history.at(-1)));
  const facts = await decodeFacts(
    strings,
    rows.filter((row) => row.time >= window.from || (inForce.has(row) && row.value !== null)),
  );
  // By text within a version, so that the order does not depend on what else the store holds.
  return facts.sort((a, b) => inOrder(a, b) || (a.key + a.about < b.key + b.about ? -1 : 1));
}

/** Transitions to the filter's values, or nothing if no such fact was ever stored. */
async function transitions(backend: Backend, strings: Strings, where: Condition, filter: FactFilter) {
  const { key, values, about, window } = filter;
  const ids = new Map((await strings.find([key, about ?? key, ...(values ?? [])])).map((row) => [row.text, row.id]));
  const valueIds = values?.flatMap((value) => ids.get(value) ?? []) ?? backend.valuesOfFact?.(ids.get(key) ?? 0);
  if (!ids.has(key) || !ids.has(about ?? key) || valueIds?.length === 0) return undefined;
  return backend.db
    .selectFrom('facts')
    .crossJoin('objects')
    .whereRef('objects.id', '=', 'facts.object')
    .where('facts.key', '=', ids.get(key) ?? 0)
    .where('facts.value', 'is not', null)
    .$if(valueIds !== undefined, (query) => query.where('facts.value', 'in', valueIds ?? []))
    .$if(about !== undefined, (query) => query.where('facts.about', '=', ids.get(about ?? '') ?? 0))
    .where('facts.time', '>=', window.from)
    .where('facts.time', '<=', window.to)
    .where(where)
    .$call((query) => ({ query }));
}

export async function findFacts(
  backend: Backend,
  strings: Strings,
  where: Condition,
  filter: FactFilter,
  limit: number,
) {
  const found = await transitions(backend, strings, where, filter);
  const newestFirst = found?.query.selectAll('facts').orderBy('facts.time', 'desc').orderBy('facts.seq', 'desc');
  return decodeFacts(strings, (await newestFirst?.limit(limit).execute()) ?? []);
}

/** The objects of which a fact may hold in the window, most recent first. It leaves out most, but not all, others. */
export async function objectsWithFact(
  backend: Backend,
  strings: Strings,
  where: Condition,
  filter: FactFilter,
): Promise<number[]> {
  const { since = ALL_TIME.from, window } = filter;
  const found = await transitions(backend, strings, where, { ...filter, window: { from: since, to: window.to } });
  const rows = await found?.query
    .select((eb) => ['facts.object as id', 'facts.key', 'facts.about', eb.fn.max('facts.time').as('last')])
    .groupBy(['facts.object', 'facts.key', 'facts.about'])
    .orderBy('last', 'desc')
    .orderBy('facts.object')
    .execute();
  const earlier = rows?.filter(({ last }) => last < window.from) ?? [];
  const latest = await inChunks(unique(earlier.map(({ id }) => id)), (some) =>
    backend.db
      .selectFrom('facts')
      .select((eb) => ['object', 'about', eb.fn.max('time').as('last')])
      .where('object', 'in', some)
      .where('time', '<', window.from)
      .where((eb) => eb(eb('key', '+', 0), '=', earlier[0]?.key ?? 0))
      .groupBy(['object', 'about'])
      .execute(),
  );
  const changed = new Map(latest.map(({ object, about, last }) => [`${object} ${about}`, last]));
  return unique(
    rows?.filter(({ id, about, last }) => last >= (changed.get(`${id} ${about}`) ?? last)).map(({ id }) => id) ?? [],
  );
}

export async function countFacts(
  backend: Backend,
  strings: Strings,
  where: Condition,
  filter: FactFilter,
  buckets: Buckets,
) {
  const found = await transitions(backend, strings, where, filter);
  const rows = await found?.query
    .select((eb) => [bucketOf('facts.time', buckets).as('bucket'), eb.fn.countAll<number>().as('count')])
    .groupBy('bucket')
    .execute();
  return new Map(rows?.map((row) => [row.bucket, row.count]));
}
