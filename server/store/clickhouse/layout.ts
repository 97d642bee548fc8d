// How each logical table lies in ClickHouse. docs/clickhouse.md explains the format.
import type { BodyKey } from '../backend';
import type { Tables } from '../tables';
import { type Entry, TIMELESS } from './entries/model';

export interface StoredTables extends Tables {
  bodies: BodyKey & { text: string };
  entries: Entry;
}

export type Table = keyof StoredTables;

export interface Layout<Column extends string = string> {
  readonly columns: Record<Column, string>;
  /** What makes two rows the same row. It is also the sort order, and only conditions on it reach the indexes. */
  readonly key: Column[];
  /** A second sort order, kept as a projection. */
  readonly alsoBy?: Column[];
  readonly partition?: string;
  /** Every row of one key must come to the same shard. */
  readonly shard: string;
  readonly rowsPerMark?: number;
  /** A read unpacks whole blocks, and smaller ones take more disk. */
  readonly bytesPerBlock?: number;
  /** A condition for the rows of which most batches replace some, so that the older ones are worth looking for. */
  readonly rewritten?: string;
  /** A repeated row does not replace the first. */
  readonly keepsFirst?: boolean;
}

const INT = 'Int64';
const ASCENDING = 'Int64 CODEC(Delta, ZSTD(1))';
const MAYBE_INT = 'Nullable(Int64)';
const BIT = 'UInt8';
const TEXT = 'String CODEC(ZSTD(1))';
const MAYBE_TEXT = 'Nullable(String) CODEC(ZSTD(1))';
const WORD = 'LowCardinality(String)';

const BY_WEEK = `intDiv(time, ${7 * 86_400_000})`;
const ORIGIN = { object: ASCENDING, time: ASCENDING, seq: ASCENDING };
const SLOT = { source: INT, type: WORD, namespace: WORD, name: TEXT };
const HISTORY = { partition: BY_WEEK, shard: 'object' };

const TABLES: { [T in Table]: Layout<keyof StoredTables[T] & string> } = {
  bodies: {
    columns: { object: ASCENDING, hash: 'String', text: 'String CODEC(ZSTD(3))' },
    key: ['object', 'hash'],
    // A body has no time of its own, since versions far apart may share it.
    partition: 'toMonday(written)',
    shard: 'object',
    rowsPerMark: 128,
  },
  versions: {
    ...HISTORY,
    columns: {
      ...ORIGIN,
      resourceVersion: TEXT,
      hash: 'String',
      gist: MAYBE_TEXT,
      deleted: BIT,
      baseline: BIT,
      snapshot: BIT,
      repeated: BIT,
      notBefore: MAYBE_INT,
      manager: MAYBE_INT,
      filtering: INT,
      pastWrites: MAYBE_TEXT,
    },
    key: ['object', 'time', 'seq'],
    alsoBy: ['seq'],
  },
  strings: { columns: { id: ASCENDING, text: TEXT }, key: ['id', 'text'], alsoBy: ['text'], shard: 'id' },
  objects: {
    columns: {
      ...SLOT,
      id: INT,
      uid: TEXT,
      apiVersion: WORD,
      created: MAYBE_INT,
      born: INT,
      died: MAYBE_INT,
      head: INT,
      seen: INT,
    },
    key: ['source', 'type', 'namespace', 'name', 'id'],
    alsoBy: ['id'],
    shard: 'id',
    rewritten: 'true',
  },
  facts: {
    ...HISTORY,
    columns: { ...ORIGIN, key: INT, about: INT, value: MAYBE_INT, at: MAYBE_INT },
    key: ['object', 'time', 'seq', 'key', 'about'],
    alsoBy: ['key', 'time'],
  },
  edges: {
    ...HISTORY,
    columns: { ...ORIGIN, target: INT, via: INT, delta: 'Int8' },
    key: ['object', 'time', 'seq', 'target', 'via'],
  },
  edits: {
    ...HISTORY,
    columns: { ...ORIGIN, action: WORD, echo: BIT, changes: TEXT },
    key: ['object', 'time', 'seq'],
    alsoBy: ['time'],
  },
  entries: {
    columns: { place: TEXT, kind: WORD, object: ASCENDING, time: ASCENDING, seq: ASCENDING, part: TEXT, row: TEXT },
    key: ['place', 'kind', 'object', 'time', 'seq', 'part'],
    partition: BY_WEEK,
    shard: 'cityHash64(place)',
    rowsPerMark: 512,
    bytesPerBlock: 16_384,
    rewritten: `time = ${TIMELESS}`,
  },
  actors: {
    columns: { ...SLOT, time: INT, user: WORD, verb: WORD, subresource: WORD, resourceVersion: TEXT, manager: WORD },
    key: ['source', 'type', 'namespace', 'name', 'time', 'user', 'verb', 'subresource'],
    partition: BY_WEEK,
    shard: 'cityHash64(name)',
    keepsFirst: true,
  },
  coverage: {
    columns: { source: INT, type: WORD, namespace: WORD, time: INT, watching: BIT, position: INT, reason: MAYBE_TEXT },
    key: ['source', 'type', 'namespace', 'time', 'watching'],
    shard: 'source',
    keepsFirst: true,
  },
  records: {
    columns: { space: TEXT, key: TEXT, value: TEXT },
    key: ['space', 'key'],
    shard: 'cityHash64(space)',
    rewritten: 'true',
  },
};

export const TABLE_NAMES = Object.keys(TABLES) as Table[];

export const layoutOf = (table: Table): Layout => TABLES[table];

export const columnsOf = (table: Table): string[] => Object.keys(TABLES[table].columns);

/** The table that holds every revision of the rows that the view `table` shows. */
export const rowsTable = (table: Table): string => `${table}_rows`;
