// From entries back to the rows that they repeat.
import { parseSlotKey, type Slot, slotKey } from '@/lib/model';
import type { EdgeChange } from '../../queries/edges';
import type { FactRow } from '../../reader';
import type { EditRow, ObjectColumns, ObjectRow, VersionRow } from '../../tables';
import { ENDED, type Entry, KINDS, REFERRERS, ROW_COLUMNS, slotAt } from './model';

function withColumns<Row>(known: Partial<Row>, columns: readonly (keyof Row)[], row: string): Row {
  const values = JSON.parse(row) as Row[keyof Row][];
  for (const [i, column] of columns.entries()) known[column] = values[i];
  return known as Row;
}

export function objectOf({ object, row }: Entry): ObjectRow {
  const own = withColumns<ObjectColumns>({}, ROW_COLUMNS.object, row);
  const { source, type, namespace, name, uid, apiVersion, created, born: firstSeen, died: deletedAt, head, seen } = own;
  return { id: object, source, type, namespace, name, uid, apiVersion, created, firstSeen, deletedAt, head, seen };
}

export const versionOf = ({ object, time, seq, row }: Entry): VersionRow =>
  withColumns<VersionRow>({ object, time, seq, repeated: 0 }, ROW_COLUMNS.version, row);

export const editOf = ({ object, time, seq, row }: Entry): EditRow =>
  withColumns<EditRow>({ object, time, seq }, ROW_COLUMNS.edit, row);

const FACT_PREFIX = KINDS.fact('').length;

export function factOf({ kind, object, time, seq, part, row }: Entry): FactRow {
  const [value, at] = row === ENDED ? [null, null] : (JSON.parse(row) as [FactRow['value'], FactRow['at']]);
  return { object, seq, time, key: kind.slice(FACT_PREFIX), about: part, value, at };
}

/** For an edge under either of its names. A `via` is JSON, so it holds no tab. */
export function edgeOf({ place, kind, object, time, seq, part, row }: Entry): EdgeChange<string> {
  const delta = row === ENDED ? -1 : 1;
  if (kind !== KINDS.edge) return { object, time, seq, target: slotKey(slotAt(place)), via: part, delta };
  const tab = part.lastIndexOf('\t');
  return { object, time, seq, target: part.slice(0, tab), via: part.slice(tab + 1), delta };
}

/** The name at the other end of an edge. None for a retraction, or for another kind of entry. */
export function otherEndOf(entry: Entry): Slot | undefined {
  const { kind, row } = entry;
  if (row === ENDED) return undefined;
  if (kind === KINDS.edge) return parseSlotKey(edgeOf(entry).target);
  if (!kind.startsWith(REFERRERS)) return undefined;
  const [namespace, name] = JSON.parse(row) as [string, string];
  return { type: kind.slice(REFERRERS.length), namespace, name };
}
