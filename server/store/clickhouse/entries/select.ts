// The entries of rows that are stored already, made in ClickHouse. `encode.ts` makes the same from a batch.
import { rowsTable } from '../layout';
import { ASSERTED, ENDED, KINDS, ROW_COLUMNS, TIMELESS } from './model';

export type EntrySource = 'objects' | 'versions' | 'facts' | 'edges' | 'edits';

const json = (columns: readonly string[]) => `toJSONString(tuple(${columns.map((column) => `found.${column}`)}))`;

const OWN_PLACE = "concat(toString(owner.source), '/', owner.namespace, '/', owner.type, '/', owner.name)";
const TARGET_PLACE = `concat(toString(owner.source), '/', replaceRegexpOne(targets.text, '^([^/]*)/([^/]*)', '\\\\2/\\\\1'))`;
const ifAsserted = (row: string) => `if(found.delta > 0, ${row}, '${ENDED}')`;

interface Shape {
  readonly kind: string;
  readonly row: string;
  readonly place?: string;
  readonly part?: string;
}

/** Each column of `texts` is joined to its text, under its name with an `s`. */
const SHAPES: Record<EntrySource, { texts: string[]; entries: Shape[] }> = {
  objects: { texts: [], entries: [{ kind: `'${KINDS.object}'`, row: json(ROW_COLUMNS.object) }] },
  versions: { texts: [], entries: [{ kind: `'${KINDS.version}'`, row: json(ROW_COLUMNS.version) }] },
  edits: { texts: [], entries: [{ kind: `'${KINDS.edit}'`, row: json(ROW_COLUMNS.edit) }] },
  facts: {
    texts: ['key', 'about', 'value'],
    entries: [
      {
        kind: `concat('${KINDS.fact('')}', keys.text)`,
        part: 'abouts.text',
        row: `if(found.value IS NULL AND found.at IS NULL, '${ENDED}',
          toJSONString(tuple(if(found.value IS NULL, NULL, values.text), found.at)))`,
      },
    ],
  },
  edges: {
    texts: ['target', 'via'],
    entries: [
      { kind: `'${KINDS.edge}'`, part: "concat(targets.text, '\\t', vias.text)", row: ifAsserted(`'${ASSERTED}'`) },
      {
        kind: `concat('${KINDS.referrer('')}', owner.type)`,
        place: TARGET_PLACE,
        part: 'vias.text',
        row: ifAsserted('toJSONString(tuple(owner.namespace, owner.name))'),
      },
    ],
  },
};

export const ENTRY_SOURCES = Object.keys(SHAPES) as EntrySource[];

export const objectColumnOf = (table: EntrySource): string => (table === 'objects' ? 'id' : 'object');

/**
 * An INSERT of the entries of the rows that `from` selects, under the stamp in the parameters `epoch` and `batch`.
 * With `live` at 0, it removes them.
 */
export function insertEntries(table: EntrySource, from: string, live: 0 | 1): string {
  const { texts, entries } = SHAPES[table];
  const object = objectColumnOf(table);
  const origin = table === 'objects' ? `${TIMELESS}, 0` : 'found.time, found.seq';
  const made = entries.map(({ place = OWN_PLACE, kind, part = "''", row }) =>
    [place, kind, part, live ? row : "''"].join(', '),
  );
  const joins = texts.map(
    (column) =>
      `LEFT JOIN (SELECT id, text FROM strings WHERE id GLOBAL IN (SELECT ${column} FROM ${from})) AS ${column}s
       ON ${column}s.id = found.${column}`,
  );
  return `INSERT INTO ${rowsTable('entries')} (place, kind, part, row, object, time, seq, epoch, batch, live)
    SELECT untuple(arrayJoin([${made.map((one) => `tuple(${one})`)}])), found.${object}, ${origin},
      {epoch:UInt32}, {batch:UInt64}, ${live}
    FROM (SELECT * FROM ${from}) AS found
    JOIN (SELECT id, source, type, namespace, name FROM objects WHERE id GLOBAL IN (SELECT ${object} FROM ${from})) AS owner
      ON owner.id = found.${object}
    ${joins.join('\n')}`;
}
