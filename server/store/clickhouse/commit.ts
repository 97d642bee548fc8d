import type { Batch } from '../backend';
import type { Connection } from './connection';
import type { Revised } from './entries/encode';
import type { Entry } from './entries/model';
import { layoutOf, rowsTable, type Table } from './layout';
import { wellFormed } from './parameters';
import { Remover } from './removals';
import { currentRows, type Stamp } from './revisions';

type Row = Record<string, unknown>;

/** Nothing shows before the commit, so this order is a second line of defence: history first, offsets last. */
const STAGES: Table[][] = [
  ['bodies', 'versions', 'strings'],
  ['objects', 'facts', 'edges', 'edits', 'entries', 'actors', 'coverage'],
  ['records'],
];

const keyOf = (table: Table, row: Row) => JSON.stringify(layoutOf(table).key.map((column) => wellFormed(row[column])));

/** For the tables that keep a first row, all of which have a source and a time. */
async function storedKeys(connection: Connection, stamp: Stamp, table: Table, rows: Row[]): Promise<Set<string>> {
  const times = rows.map((row) => Number(row.time)).sort((a, b) => a - b);
  const stored = await connection.rows<Row>(
    `SELECT ${layoutOf(table).key.join(', ')} FROM (${currentRows(connection.target.database, table, stamp)})
     WHERE source IN {sources:Array(Int64)} AND time BETWEEN {from:Int64} AND {to:Int64}`,
    { sources: [...new Set(rows.map((row) => row.source))], from: times[0], to: times.at(-1) },
  );
  return new Set(stored.map((row) => keyOf(table, row)));
}

/** One row for each key, since two in one batch would have the same revision. */
async function distinct(connection: Connection, stamp: Stamp, table: Table, rows: Row[]): Promise<Row[]> {
  const { keepsFirst } = layoutOf(table);
  const byKey = new Map((keepsFirst ? rows.toReversed() : rows).map((row) => [keyOf(table, row), row]));
  if (keepsFirst && rows.length > 0)
    for (const key of await storedKeys(connection, stamp, table, rows)) byKey.delete(key);
  return [...byKey.values()];
}

async function insert(connection: Connection, stamp: Stamp, table: Table, rows: readonly object[]): Promise<void> {
  const columns = Object.keys(layoutOf(table).columns);
  const fresh = await distinct(connection, stamp, table, rows as Row[]);
  const values = fresh.map((row) => [
    stamp.epoch,
    stamp.batch,
    row.live ?? 1,
    ...columns.map((column) => wellFormed(row[column])),
  ]);
  await connection.insert(rowsTable(table), ['epoch', 'batch', 'live', ...columns], values);
}

/** Writes a batch under `stamp`. No reader sees it until that is committed. */
export async function writeBatch(
  connection: Connection,
  stamp: Stamp,
  batch: Batch,
  entries: Revised<Entry>[],
): Promise<void> {
  await new Remover(connection, stamp).apply(batch.removals);
  const bodies = batch.bodies.flatMap(({ object, bodies }) => bodies.map((body) => ({ object, ...body })));
  const rows = { ...batch.rows, bodies, entries };
  for (const stage of STAGES) await Promise.all(stage.map((table) => insert(connection, stamp, table, rows[table])));
}
