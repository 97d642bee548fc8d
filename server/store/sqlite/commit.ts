import { chunks, collect, unique } from '@/lib/collections';
import type { Batch, Removals } from '../backend';
import type { Tables } from '../tables';
import type { Bodies } from './bodies';
import type { Connection } from './connection';

const DERIVED = ['facts', 'edges', 'edits'];
/** In these a repeated row is the same row, which keeps its first place. */
const KEEP_FIRST = ['actors', 'coverage'];
const INSERTED_TOGETHER = 16;

function removeMatching(
  connection: Connection,
  table: keyof Tables,
  { before, ...match }: Record<string, unknown>,
): void {
  const columns = Object.entries(match).filter(([, value]) => value !== undefined);
  const conditions = columns.map(([column]) => `${column} = ?`);
  const values = columns.map(([, value]) => value);
  if (before !== undefined) {
    conditions.push('time < ?');
    values.push(before);
  }
  connection.prepare(`DELETE FROM ${table} WHERE ${conditions.join(' AND ')}`).run(values);
}

function remove(connection: Connection, bodies: Bodies, removals: Removals): void {
  const run = (sql: string, ...values: number[]) => connection.prepare(sql).run(values);
  for (const { object, from, to } of removals.derived) {
    for (const table of DERIVED)
      run(`DELETE FROM ${table} WHERE object = ? AND time BETWEEN ? AND ?`, object, from, to);
  }
  for (const { object, time, seq } of removals.before) {
    run('DELETE FROM versions WHERE object = ? AND repeated IN (0, 1) AND time <= ? AND seq <> ?', object, time, seq);
  }
  for (const { seq } of removals.versions) run('DELETE FROM versions WHERE seq = ?', seq);
  for (const object of unique([...removals.before, ...removals.versions].map(({ object }) => object)))
    bodies.dropUnused(object);
  for (const object of removals.objects) {
    for (const table of [...DERIVED, 'versions', 'bodies']) run(`DELETE FROM ${table} WHERE object = ?`, object);
    run('DELETE FROM objects WHERE id = ?', object);
  }
  for (const table of ['actors', 'coverage', 'records'] as const) {
    for (const match of removals[table]) removeMatching(connection, table, match);
  }
}

/** Most rows are new. SQLite first copies each page that a REPLACE changes, so that is used only where one is not. */
function insert(connection: Connection, table: string, rows: readonly object[]): void {
  const columns = Object.keys(rows[0] ?? {});
  if (columns.length === 0) return;
  const places = `(${columns.map(() => '?')})`;
  const prepare = (onConflict: string, count: number) =>
    connection.prepare(`INSERT OR ${onConflict} INTO ${table} (${columns}) VALUES ${Array(count).fill(places)}`);
  // Binding by position takes half the time of binding by name.
  const valuesOf = (row: object) => columns.map((column) => (row as Record<string, unknown>)[column]);

  const addMany = prepare('IGNORE', INSERTED_TOGETHER);
  const putOne = prepare(KEEP_FIRST.includes(table) ? 'IGNORE' : 'REPLACE', 1);
  for (const some of chunks(rows, INSERTED_TOGETHER)) {
    const added = some.length === INSERTED_TOGETHER ? addMany.run(...collect(some, valuesOf)).changes : 0;
    if (added < some.length) for (const row of some) putOne.run(...valuesOf(row));
  }
}

/** Run it in a transaction. */
export function applyBatch(connection: Connection, bodies: Bodies, batch: Batch): void {
  remove(connection, bodies, batch.removals);
  for (const chain of batch.bodies) bodies.write(chain);
  for (const [table, rows] of Object.entries(batch.rows)) insert(connection, table, rows);
}
