import { collect } from '@/lib/collections';
import type { FactFilter, FactRow } from '../reader';
import type { Strings } from '../strings';
import type { FactTableRow, StringId, StringRow } from '../tables';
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

/** A fact filter in string ids. */
export interface Transitions {
  readonly key: StringId;
  readonly about?: StringId;
  readonly values?: StringId[];
}

/** No string has the id 0, so a text that was never stored matches nothing. */
export async function transitionsOf(
  { key, about, values }: FactFilter,
  find: (texts: string[]) => Promise<StringRow[]>,
): Promise<Transitions> {
  const ids = new Map((await find([key, about ?? key, ...(values ?? [])])).map((row) => [row.text, row.id]));
  const idOf = (text: string) => ids.get(text) ?? 0;
  return { key: idOf(key), about: about === undefined ? undefined : idOf(about), values: values?.map(idOf) };
}
