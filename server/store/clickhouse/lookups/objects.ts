import { unique } from '@/lib/collections';
import { type Slot, slotKey } from '@/lib/model';
import type { ObjectScope, WithObjects } from '../../lookups';
import { admitted, allOf, matching } from '../../queries/conditions';
import type { ObjectPage } from '../../reader';
import { OBJECT_COLUMNS, type ObjectRow } from '../../tables';
import type { Table } from '../layout';
import type { Statement, Step } from './statement';

/** The part of a scope that tests only an object's key. */
export const byKey = (q: Statement, { source, filter }: ObjectScope): string =>
  q.sql(allOf(matching(source, { ...filter, during: undefined })));

/** The objects in scope. `narrower` may test their keys. */
export function objectsIn(q: Statement, scope: ObjectScope, narrower?: string): string {
  return q.current('objects', byKey(q, scope) + (narrower ? ` AND ${narrower}` : ''), q.sql(admitted(scope)));
}

const objectStep = (q: Statement, from: string) => q.step<ObjectRow>(OBJECT_COLUMNS, from);

/** `ids` is an SQL array. The objects may be out of the caller's scope. */
export const objectsWithIds = (q: Statement, ids: string) => objectStep(q, q.current('objects', `id IN ${ids}`));

export function listObjects(q: Statement, scope: ObjectScope, page?: ObjectPage): Step<ObjectRow> {
  if (!page) return objectStep(q, objectsIn(q, scope));
  const { after, limit } = page;
  const start = after && [after.type, after.namespace, after.name, after.id].map(q.value);
  const rest = objectsIn(q, scope, start && `(type, namespace, name, id) > (${start})`);
  return objectStep(q, `(SELECT * FROM ${rest} ORDER BY type, namespace, name, id LIMIT ${q.value(limit)})`);
}

/** Every combination of these slots' types, namespaces and names. `inSlots` drops those that were not asked for. */
export function nearSlots(q: Statement, slots: readonly Slot[]): string {
  const among = (column: keyof Slot) => `${column} IN ${q.list(unique(slots.map((slot) => slot[column])))}`;
  return `${among('type')} AND ${among('namespace')} AND ${among('name')}`;
}

export function inSlots<Row extends Slot>(rows: Row[], slots: readonly Slot[]): Row[] {
  const wanted = new Set(slots.map(slotKey));
  return rows.filter((row) => wanted.has(slotKey(row)));
}

/** For rows that are counted or cut to a limit: joins their objects, which leaves out the rows that are out of scope. */
export function joinedInScope(q: Statement, scope: ObjectScope, table: Table, where: string, also?: string): string {
  const objects = objectsIn(q, scope, `id GLOBAL IN (SELECT object FROM ${q.written(table, where)})`);
  return `(SELECT * FROM ${q.current(table, where, also)}) AS found
    JOIN (SELECT * FROM ${objects}) AS owners ON found.object = owners.id`;
}

/** The first of the joined rows in some order, each with the columns of its object. */
export function firstJoined<Row>(q: Statement, columns: string[], joined: string, order: string, limit: number) {
  const first = `(SELECT * FROM ${joined} ORDER BY ${order} LIMIT ${q.value(limit)})`;
  return q.step<Row & ObjectRow>([...columns, ...OBJECT_COLUMNS], first);
}

export function splitJoined<Row>(joined: (Row & ObjectRow)[]): WithObjects<Row> {
  const objects = new Map<number, ObjectRow>();
  const rows = joined.map((all) => {
    const { id, source, type, namespace, name, uid, apiVersion, created, firstSeen, deletedAt, head, seen, ...row } =
      all;
    objects.set(id, { id, source, type, namespace, name, uid, apiVersion, created, firstSeen, deletedAt, head, seen });
    return row as Row;
  });
  return { rows, objects: [...objects.values()] };
}
