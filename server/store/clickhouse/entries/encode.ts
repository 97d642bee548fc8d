// The entries of a batch's rows. `select.ts` makes the same from rows that are stored already.
import type { Kysely } from 'kysely';
import { collect } from '@/lib/collections';
import { parseSlotKey, type Slot } from '@/lib/model';
import type { Batch } from '../../backend';
import { objectsById } from '../../queries/objects';
import type { Strings } from '../../strings';
import type { Origin, Tables } from '../../tables';
import { wellFormed } from '../parameters';
import { ASSERTED, ENDED, type Entry, KINDS, placeOf, ROW_COLUMNS, TIMELESS } from './model';

export type Revised<Row> = Row & { live?: 0 };

type Owner = Slot & { source: number };

const rowOf = <Row>(row: Row, columns: (keyof Row)[]) =>
  JSON.stringify(columns.map((column) => wellFormed(row[column])));

/** A rebuild and a copy write rows without their objects. */
async function ownersOf(db: Kysely<Tables>, { objects, versions, facts, edges, edits }: Batch['rows']) {
  const owners = new Map<number, Owner>(objects.map((object) => [object.id, object]));
  const ids = collect<Origin[], Origin>([versions, facts, edges, edits], (rows) => rows).map(({ object }) => object);
  for (const object of await objectsById(
    db,
    ids.filter((id) => !owners.has(id)),
  ))
    owners.set(object.id, object);
  return owners;
}

export async function entriesOf(db: Kysely<Tables>, strings: Strings, rows: Batch['rows']): Promise<Revised<Entry>[]> {
  const ids = [
    ...collect(rows.facts, ({ key, about, value }) => [key, about, value]),
    ...collect(rows.edges, ({ target, via }) => [target, via]),
  ];
  const added = new Map(rows.strings.map(({ id, text }) => [id, text]));
  const [owners, stored] = await Promise.all([
    ownersOf(db, rows),
    strings.texts(ids.filter((id) => id !== null && !added.has(id))),
  ]);
  const text = (id: number) => added.get(id) ?? stored(id);

  const entries: Revised<Entry>[] = [];
  function add({ object, time, seq }: Origin, kind: string, part: string, row: string, more?: Revised<Partial<Entry>>) {
    const owner = owners.get(object);
    if (owner) entries.push({ place: placeOf(owner.source, owner), kind, object, time, seq, part, row, ...more });
  }

  for (const object of rows.objects)
    add({ object: object.id, time: TIMELESS, seq: 0 }, KINDS.object, '', rowOf(object, ROW_COLUMNS.object));
  for (const edit of rows.edits) add(edit, KINDS.edit, '', rowOf(edit, ROW_COLUMNS.edit));
  for (const version of rows.versions) {
    // A row that repeats the one before is no version, but it may have been one until now.
    if (version.repeated) add(version, KINDS.version, '', '', { live: 0 });
    else add(version, KINDS.version, '', rowOf(version, ROW_COLUMNS.version));
  }
  for (const fact of rows.facts) {
    const value = fact.value === null ? null : text(fact.value);
    const row = value === null && fact.at === null ? ENDED : JSON.stringify([value, fact.at]);
    add(fact, KINDS.fact(text(fact.key)), text(fact.about), row);
  }
  for (const edge of rows.edges) {
    const [owner, target, via] = [owners.get(edge.object), text(edge.target), text(edge.via)];
    if (!owner) continue;
    const [asserted, place] = [edge.delta > 0, placeOf(owner.source, parseSlotKey(target))];
    add(edge, KINDS.edge, `${target}\t${via}`, asserted ? ASSERTED : ENDED);
    add(edge, KINDS.referrer(owner.type), via, asserted ? rowOf(owner, ['namespace', 'name']) : ENDED, { place });
  }
  return entries;
}
