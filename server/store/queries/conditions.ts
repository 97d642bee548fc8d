import { type Expression, expressionBuilder, type SqlBool, sql } from 'kysely';
import { groupBy, unique } from '@/lib/collections';
import type { Window } from '@/lib/model';
import type { ObjectScope } from '../lookups';
import type { Grant, ObjectFilter } from '../reader';
import { ALL_TIME, type Tables } from '../tables';

export type Condition = Expression<SqlBool>;

const eb = expressionBuilder<Tables, 'objects'>();
const NEVER = sql<SqlBool>`1 = 0`;

function among(column: 'objects.type' | 'objects.namespace' | 'objects.name', values?: readonly string[]): Condition[] {
  if (!values) return [];
  return [values.length > 0 ? eb(column, 'in', values) : NEVER];
}

/** A balanced tree, since SQLite refuses expressions that nest 1,000 deep. */
function anyOf(conditions: Condition[]): Condition {
  if (conditions.length <= 1) return conditions[0] ?? NEVER;
  const half = conditions.length >> 1;
  return eb.or([anyOf(conditions.slice(0, half)), anyOf(conditions.slice(half))]);
}

/** All of the values, unless one of them stands for any. */
const listed = (values: (string | undefined)[]): string[] | undefined =>
  values.includes(undefined) ? undefined : unique(values.filter((value) => value !== undefined)).sort();

/** The types and namespaces outside which the grants permit nothing. */
export function reachOf(grants: readonly Grant[]): Pick<ObjectFilter, 'types' | 'namespaces'> {
  const namespaces = listed(grants.map(({ type, namespace }) => (type === 'Namespace' ? '' : namespace)));
  return { types: listed(grants.map(({ type }) => type)), namespaces };
}

/** The authorizer hands out the same list for as long as its decisions hold. */
const built = new WeakMap<readonly Grant[], Condition[]>();

function permitted(grants: readonly Grant[]): Condition[] {
  const conditions = built.get(grants) ?? conditionsOf(grants);
  built.set(grants, conditions);
  return conditions;
}

/** Grants in many namespaces tend to name the same types, and then share one term. */
function conditionsOf(grants: readonly Grant[]): Condition[] {
  if (grants.some((grant) => Object.values(grant).every((value) => value === undefined))) return [];
  const places = [
    ...groupBy(grants, (grant) => JSON.stringify([grant.namespace, grant.name, grant.createdSince])).values(),
  ].map((group) => ({ ...group[0], types: listed(group.map((grant) => grant.type)) }));
  const alike = groupBy(places, ({ types, name, namespace }) => JSON.stringify([types, name, namespace === undefined]));
  const terms = [...alike.values()].map((group) => {
    const [{ types, name, namespace } = { types: [] }] = group;
    const earliest = (some: typeof group) => Math.min(...some.map((place) => place.createdSince ?? ALL_TIME.from));
    const created = sql<number>`coalesce(${eb.ref('objects.created')}, 0)`;
    const byNamespace = [...groupBy(group, (place) => place.namespace ?? '')];
    const since =
      namespace === undefined
        ? eb.val(earliest(group))
        : sql<number>`case ${eb.ref('objects.namespace')} ${sql.join(
            byNamespace.map(([name, some]) => sql`when ${name} then ${earliest(some)}`),
            sql` `,
          )} else 0 end`;
    return eb.and([
      ...among('objects.type', types),
      ...among('objects.namespace', listed(group.map((place) => place.namespace))),
      ...among('objects.name', listed([name])),
      eb(created, '>=', since),
    ]);
  });
  // Wrapped so that the planner takes it as a filter, and still walks the index in the order asked for.
  return [sql<SqlBool>`(${anyOf(terms)}) = 1`];
}

export function matching(source: number, filter: ObjectFilter): Condition[] {
  const { types, exceptTypes = [], namespaces, names, nameContains, during } = filter;
  const conditions = [
    eb('objects.source', '=', source),
    ...among('objects.type', types),
    ...among('objects.namespace', namespaces),
    ...among('objects.name', names),
  ];
  if (exceptTypes.length > 0) conditions.push(eb('objects.type', 'not in', exceptTypes));
  if (nameContains) {
    const inName = sql<SqlBool>`instr(lower(${eb.ref('objects.name')}), ${nameContains.toLowerCase()}) > 0`;
    conditions.push(eb.or([inName, eb('objects.namespace', '=', nameContains)]));
  }
  return [...conditions, ...livingDuring(during)];
}

function livingDuring(window: Window | undefined): Condition[] {
  if (!window) return [];
  return [
    eb('objects.born', '<=', window.to),
    eb.or([eb('objects.died', 'is', null), eb('objects.died', '>', window.from)]),
  ];
}

export const allOf = (conditions: Condition[]): Condition => eb.and(conditions);

/** The part of a scope that does not concern names: an object's lifetime, and the caller's grants. */
export const admitted = ({ filter, grants }: ObjectScope): Condition =>
  allOf([...livingDuring(filter.during), ...permitted(grants)]);

export const inScope = ({ source, filter, grants }: ObjectScope): Condition =>
  allOf([...matching(source, filter), ...permitted(grants)]);

/** The index of the bucket that a time falls in. */
export function bucketOf(column: string, { start, step }: { start: number; step: number }) {
  return sql<number>`floor((${sql.ref(column)} - ${start}) / ${step})`;
}
