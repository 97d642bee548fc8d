// `entries` repeats objects, versions, facts, edges and edits, sorted by the name that they concern. ClickHouse spends
// more on planning the read of a table than on its rows, so one table that answers all of these is several times faster.
import type { Slot, TypeKey } from '@/lib/model';
import { ALL_TIME, type EditRow, type ObjectColumns, type Origin, type VersionRow } from '../../tables';

/** The entries that agree in `place`, `kind`, `object` and `part` are a series, in which each replaces the one before. */
export interface Entry extends Origin {
  place: string;
  kind: string;
  part: string;
  /** The other columns as a JSON array, or `ENDED`. */
  row: string;
}

/** The fact has ceased, or the reference was retracted. */
export const ENDED = '';
export const ASSERTED = '[]';

/** An object's own row changes in place. It lies before every window, and so in a partition of its own. */
export const TIMELESS = ALL_TIME.from - 1;

export const KINDS = {
  object: 'object',
  version: 'version',
  edit: 'edit',
  /** Its `part` is the target, a tab and the `via`. */
  edge: 'edge',
  /** Its `part` is what the fact is about, and its `row` the value and `at`. */
  fact: (key: string) => `fact/${key}`,
  /** An edge again, under the name of its target. Its `part` is the `via`, and its `row` where its object is. */
  referrer: (type: TypeKey) => `referrer/${type}`,
} as const;

export const REFERRERS = KINDS.referrer('');

/** The columns in the `row` of the other kinds, in order. */
export const ROW_COLUMNS = {
  object: [
    'source',
    'type',
    'namespace',
    'name',
    'uid',
    'apiVersion',
    'created',
    'born',
    'died',
    'head',
    'seen',
  ] satisfies (keyof ObjectColumns)[],
  version: [
    'hash',
    'resourceVersion',
    'gist',
    'deleted',
    'baseline',
    'snapshot',
    'notBefore',
    'manager',
    'filtering',
    'pastWrites',
  ] satisfies (keyof VersionRow)[],
  edit: ['action', 'echo', 'changes'] satisfies (keyof EditRow)[],
};

/**
 * The namespace comes before the type, so that a namespace lies in one stretch. In an import these may hold a slash, so
 * only an object's own row says where it is.
 */
export const placeOf = (source: number, { type, namespace, name }: Slot): string =>
  `${source}/${namespace}/${type}/${name}`;

export function slotAt(place: string): Slot & { source: number } {
  const [source, namespace = '', type = '', ...name] = place.split('/');
  return { source: Number(source), type, namespace, name: name.join('/') };
}
