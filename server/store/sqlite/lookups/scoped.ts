// Queries that search a table and join `objects`, whose conditions differ from caller to caller.
import { type Kysely, type SqlBool, sql } from 'kysely';
import type { Buckets } from '@/lib/histogram';
import type { Window } from '@/lib/model';
import type { ObjectScope, SeqRange } from '../../lookups';
import { bucketOf, inScope } from '../../queries/conditions';
import type { EditFilter } from '../../reader';
import type { StringId, Tables } from '../../tables';

type Db = Kysely<Tables>;

const listed = <T>(values: readonly T[]) => sql<T>`(select value from json_each(${JSON.stringify(values)}))`;
const within = (column: string, { from, to }: Window) => sql<SqlBool>`${sql.ref(column)} between ${from} and ${to}`;
const counted = (column: string, buckets: Buckets) =>
  [bucketOf(column, buckets).as('bucket'), sql<number>`count(*)`.as('count')] as const;

export const countObjects = (db: Db, scope: ObjectScope) =>
  db
    .selectFrom('objects')
    .select((eb) => ['type', 'namespace', eb.fn.countAll<number>().as('count')])
    .where(inScope(scope))
    .groupBy(['type', 'namespace']);

export const versionsStored = (db: Db, scope: ObjectScope, { above, upTo, limit }: SeqRange, window: Window) =>
  db
    .selectFrom('versions')
    .crossJoin('objects')
    .selectAll('versions')
    .whereRef('objects.id', '=', 'versions.object')
    .where(within('versions.seq', { from: above + 1, to: upTo }))
    .where('versions.repeated', '=', 0)
    .where(within('versions.time', window))
    .where(inScope(scope))
    .orderBy('versions.seq')
    .limit(limit);

export const countVersions = (db: Db, scope: ObjectScope, window: Window) =>
  db
    .selectFrom('versions')
    .select((eb) => eb.fn.countAll<number>().as('count'))
    .where('object', 'in', db.selectFrom('objects').select('id').where(inScope(scope)))
    .where('repeated', '=', 0)
    .where(within('time', window));

/** A fact filter in string ids. */
export interface Transitions {
  readonly key: StringId;
  readonly about?: StringId;
  readonly values?: StringId[];
}

const factsInScope = (db: Db, scope: ObjectScope, { key, about, values }: Transitions) =>
  db
    .selectFrom('facts')
    .crossJoin('objects')
    .whereRef('objects.id', '=', 'facts.object')
    .where('facts.key', '=', key)
    .where('facts.value', 'is not', null)
    .$if(values !== undefined, (query) => query.where('facts.value', 'in', listed(values ?? [])))
    .$if(about !== undefined, (query) => query.where('facts.about', '=', about ?? 0))
    .where(inScope(scope));

const transitionsInScope = (db: Db, scope: ObjectScope, wanted: Transitions, window: Window) =>
  factsInScope(db, scope, wanted).where(within('facts.time', window));

export const findFacts = (db: Db, scope: ObjectScope, wanted: Transitions, window: Window, limit: number) =>
  transitionsInScope(db, scope, wanted, window)
    .selectAll('facts')
    .orderBy('facts.time', 'desc')
    .orderBy('facts.seq', 'desc')
    .limit(limit);

export const countFacts = (db: Db, scope: ObjectScope, wanted: Transitions, window: Window, buckets: Buckets) =>
  transitionsInScope(db, scope, wanted, window).select(counted('facts.time', buckets)).groupBy('bucket');

/** The rows that still hold, and those that ended in the window or after it. */
export function withFact(db: Db, scope: ObjectScope, wanted: Transitions, window: Window, since: number) {
  // The addition keeps the planner on the index by `until`.
  const begun = factsInScope(db, scope, wanted)
    .select(['facts.object', 'facts.time'])
    .where(sql<SqlBool>`facts.time + 0 between ${since} and ${window.to}`);
  return begun.where(sql<SqlBool>`until is null`).unionAll(begun.where(sql<SqlBool>`until >= ${window.from}`));
}

/** Grouped as `EDGES_FROM` is. */
export const edgesTo = (db: Db, scope: ObjectScope, targets: readonly StringId[], { from, to }: Window) =>
  db
    .selectFrom('edges')
    .crossJoin('objects')
    .select((eb) => [
      'object',
      'target',
      'via',
      eb.fn.max('time').as('time'),
      eb.fn.max('seq').as('seq'),
      sql<1 | -1>`sum(delta)`.as('delta'),
    ])
    .whereRef('objects.id', '=', 'edges.object')
    .where('edges.target', 'in', listed(targets))
    .where('edges.time', '<=', to)
    .where(inScope(scope))
    .groupBy(['object', 'target', 'via', sql`iif(time > ${from}, seq, 0)`])
    .having(sql<SqlBool>`max(time) > ${from} or sum(delta) > 0`);

function matchingEdits(db: Db, scope: ObjectScope, { window, echoes, objects }: EditFilter) {
  const query = db
    .selectFrom('edits')
    .crossJoin('objects')
    .whereRef('objects.id', '=', 'edits.object')
    .where(within('edits.time', window))
    .where(inScope(scope));
  const wanted = echoes ? ([0, 1] as const) : ([0] as const);
  if (!objects) return query.where('edits.echo', 'in', wanted);

  // The addition keeps the planner on the objects' own rows and off the index by time.
  const ids = objects.map(({ id }) => id);
  return query.where('edits.object', 'in', listed(ids)).where((eb) => eb(eb('edits.echo', '+', 0), 'in', wanted));
}

export function edits(db: Db, scope: ObjectScope, filter: EditFilter, limit: number) {
  const newest = matchingEdits(db, scope, filter)
    .selectAll('edits')
    .orderBy('edits.time', 'desc')
    .orderBy('edits.seq', 'desc')
    .limit(limit);
  return db
    .selectFrom(newest.as('newest'))
    .crossJoin('versions')
    .whereRef('versions.seq', '=', 'newest.seq')
    .selectAll('newest')
    .select(['manager', 'resourceVersion', 'notBefore']);
}

export const countEdits = (db: Db, scope: ObjectScope, filter: EditFilter, buckets: Buckets) =>
  matchingEdits(db, scope, filter).select(counted('edits.time', buckets)).groupBy('bucket');
