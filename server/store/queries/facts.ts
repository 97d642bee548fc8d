import { collect } from '@/lib/collections';
import type { FactRow } from '../reader';
import type { Strings } from '../strings';
import type { FactTableRow } from '../tables';
import { inOrder } from './versions';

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

/** By text within a version, so that the order does not depend on what else the store holds. */
export const factsInOrder = (a: FactRow, b: FactRow): number =>
  inOrder(a, b) || (a.key + a.about < b.key + b.about ? -1 : 1);

/** Of the rows before `from`, keeps only those that were still in force then. */
export function inForceFrom<Row extends FactTableRow | FactRow>(rows: Row[], from: number): Row[] {
  const last = new Map<string, Row>();
  for (const row of rows) {
    if (row.time >= from) continue;
    const fact = `${row.object} ${row.key} ${row.about}`;
    if (inOrder(last.get(fact) ?? row, row) <= 0) last.set(fact, row);
  }
  return [...last.values()].filter(({ value }) => value !== null).concat(rows.filter(({ time }) => time >= from));
}
