// A removal adds, for each row that it matches, a revision that is not live. Repair deletes both later.
import { chunks, groupBy, unique } from '@/lib/collections';
import type { Removals } from '../backend';
import type { Connection, Parameters } from './connection';
import { ENTRY_SOURCES, type EntrySource, insertEntries, objectColumnOf } from './entries/select';
import { layoutOf, rowsTable, type Table } from './layout';
import { currentRows, type Stamp } from './revisions';

const DERIVED = ['facts', 'edges', 'edits'] as const;
/** These statements carry their parameters in the URL. */
const NUMBERS_PER_STATEMENT = 2000;
const NAMES_PER_STATEMENT = 100;

const OF_OBJECTS = 'object IN {objects:Array(Int64)}';
/** Each `span` is an object and two bounds. */
const WITH_SPANS = `JOIN (SELECT arrayJoin({spans:Array(Array(Int64))}) AS span) AS spans ON object = span[1]`;

const USED_STRINGS = `
  SELECT arrayJoin([key, about, ifNull(value, 0)]) FROM facts
  UNION ALL SELECT arrayJoin([target, via]) FROM edges
  UNION ALL SELECT arrayJoin([filtering, ifNull(manager, 0)]) FROM versions`;

export class Remover {
  constructor(
    private readonly connection: Connection,
    private readonly stamp: Stamp,
  ) {}

  async apply(removals: Removals): Promise<void> {
    for (const some of chunks(removals.derived, NUMBERS_PER_STATEMENT)) await this.#derived(some);
    for (const some of chunks(removals.before, NUMBERS_PER_STATEMENT)) await this.#before(some);
    for (const some of chunks(removals.versions, NUMBERS_PER_STATEMENT)) await this.#versions(some);
    for (const objects of chunks(removals.objects, NUMBERS_PER_STATEMENT)) {
      for (const table of [...DERIVED, 'versions', 'bodies'] as const)
        await this.#remove(table, OF_OBJECTS, { objects });
      await this.#remove('objects', 'id IN {objects:Array(Int64)}', { objects });
    }
    for (const table of ['actors', 'coverage', 'records'] as const) await this.#matching(table, removals[table]);

    const idsOf = (some: { object: number }[]) => some.map(({ object }) => object);
    const [derived, versions] = [idsOf(removals.derived), idsOf([...removals.before, ...removals.versions])];
    for (const table of ENTRY_SOURCES) {
      const others = table === 'objects' ? [] : table === 'versions' ? versions : derived;
      for (const objects of chunks(unique([...removals.objects, ...others]), NUMBERS_PER_STATEMENT))
        await this.#entries(table, objects);
    }
  }

  /** Removes the entries of the rows that this batch has removed from a table. */
  #entries(table: EntrySource, objects: number[]): Promise<void> {
    const removed = `${rowsTable(table)} WHERE ${objectColumnOf(table)} IN {objects:Array(Int64)}
      AND epoch = {epoch:UInt32} AND batch = {batch:UInt64} AND live = 0`;
    return this.connection.run(insertEntries(table, removed, 0), { objects, ...this.stamp });
  }

  unusedStrings(): Promise<void> {
    return this.#remove('strings', '1', {}, `WHERE id GLOBAL NOT IN (${USED_STRINGS})`);
  }

  async #derived(windows: Removals['derived']): Promise<void> {
    const objects = windows.map(({ object }) => object);
    const spans = windows.map(({ object, from, to }) => [object, from, to]);
    for (const table of DERIVED) {
      await this.#remove(table, OF_OBJECTS, { objects, spans }, `${WITH_SPANS} WHERE time BETWEEN span[2] AND span[3]`);
    }
  }

  async #before(horizons: Removals['before']): Promise<void> {
    const objects = horizons.map(({ object }) => object);
    const spans = horizons.map(({ object, time, seq }) => [object, time, seq]);
    await this.#remove(
      'versions',
      OF_OBJECTS,
      { objects, spans },
      `${WITH_SPANS} WHERE time <= span[2] AND seq != span[3]`,
    );
    await this.#unusedBodies(objects);
  }

  async #versions(versions: Removals['versions']): Promise<void> {
    const objects = unique(versions.map(({ object }) => object));
    const seqs = versions.map(({ seq }) => seq);
    await this.#remove('versions', `${OF_OBJECTS} AND seq IN {seqs:Array(Int64)}`, { objects, seqs });
    await this.#unusedBodies(objects);
  }

  async #unusedBodies(objects: number[]): Promise<void> {
    const kept = currentRows(this.connection.target.database, 'versions', this.stamp);
    const unused = `WHERE (object, hash) GLOBAL NOT IN (SELECT object, hash FROM (${kept}) WHERE ${OF_OBJECTS})`;
    await this.#remove('bodies', OF_OBJECTS, { objects }, unused);
  }

  async #matching(table: Table, matches: readonly Record<string, unknown>[]): Promise<void> {
    const given = matches.map(({ before, ...match }) => ({
      before,
      entries: Object.entries(match).filter(([, value]) => value !== undefined),
    }));
    const byCondition = groupBy(given, ({ before, entries }) => {
      const columns = `[${entries.map(([column]) => `toString(${column})`).join(', ')}]`;
      return before === undefined
        ? `has({values:Array(Array(String))}, ${columns})`
        : `arrayExists((one, bound) -> one = ${columns} AND time < bound, {values:Array(Array(String))}, {bounds:Array(Int64)})`;
    });
    for (const [condition, alike] of byCondition) {
      for (const some of chunks(alike, NAMES_PER_STATEMENT)) {
        const values = some.map(({ entries }) => entries.map(([, value]) => String(value)));
        await this.#remove(table, condition, { values, bounds: some.map(({ before }) => before ?? 0) });
      }
    }
  }

  /** `where` narrows by key, and `rest` narrows further. */
  #remove(table: Table, where: string, parameters: Parameters, rest = ''): Promise<void> {
    const key = layoutOf(table).key.join(', ');
    return this.connection.run(
      `INSERT INTO ${rowsTable(table)} (${key}, epoch, batch, live)
       SELECT ${key}, {epoch:UInt32}, {batch:UInt64}, 0 FROM (SELECT ${key} FROM ${table} WHERE ${where}) AS found ${rest}`,
      { ...parameters, ...this.stamp },
    );
  }
}
