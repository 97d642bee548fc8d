// Reads of the `entries` table.
import { collect, unique } from '@/lib/collections';
import type { Window } from '@/lib/model';
import { ENDED, type Entry } from '../entries/model';
import { objectsWithIds } from './objects';
import type { RoundTrips } from './round-trips';
import type { Statement } from './statement';

/** Some kinds of entry by name, or all that begin alike. */
export type Kinds = { only: readonly string[] } | { prefix: string; except?: readonly string[] };

/** The entries inside the window, and the last of each series before it unless that has ended. */
export interface Wanted {
  readonly places: readonly string[];
  readonly kinds: Kinds;
  readonly window: Window;
}

export const isOfKinds = (kinds: Kinds, kind: string): boolean =>
  'only' in kinds ? kinds.only.includes(kind) : kind.startsWith(kinds.prefix) && !kinds.except?.includes(kind);

export function ofKinds(q: Statement, kinds: Kinds): string {
  if ('only' in kinds) return `kind IN ${q.list(kinds.only)}`;
  const others = kinds.except?.length ? ` AND kind NOT IN ${q.list(kinds.except)}` : '';
  return `startsWith(kind, ${q.value(kinds.prefix)})${others}`;
}

export type ByPlace = Map<string, Entry[]>;

type Packed = [kind: string, object: number, part: string, last: [time: number, seq: number, row: string]];

function unpack({ place, entries }: { place: string; entries: Packed[] }): [string, Entry[]] {
  return [
    place,
    entries.map(([kind, object, part, [time, seq, row]]) => ({ place, kind, object, time, seq, part, row })),
  ];
}

/** `from` is SQL, and may depend on the kind. */
export function entriesDuring(q: Statement, where: string, from: string, to: number, limit?: number) {
  const series = `SELECT place, kind, object, part, max((time, seq, row)) AS last
    FROM ${q.current('entries', `${where} AND time <= ${q.value(to)}`)}
    GROUP BY place, kind, object, part, time < ${from} AS isBefore, if(isBefore, 0, seq)
    HAVING NOT isBefore OR last.3 != '${ENDED}'${limit ? ` LIMIT ${limit}` : ''}`;
  const step = q.step<{ place: string; entries: Packed[] }>(
    ['place', 'entries'],
    `(SELECT place, groupArray((kind, object, part, last)) AS entries FROM (${series}) GROUP BY place)`,
  );
  const packed = `arrayFlatten(${step.values('entries')})`;
  return {
    byPlace: (): ByPlace => new Map(step.rows().map(unpack)),
    // SQL arrays of two columns, by their positions in `Packed`.
    objects: `${packed}.2`,
    rows: `(${packed}.4).3`,
  };
}

function allWanted(q: Statement, all: Wanted[], { from, to }: Window) {
  const conditions = all.map((one) => `place IN ${q.list(one.places)} AND ${ofKinds(q, one.kinds)}`);
  return entriesDuring(q, `(${unique(conditions).join(' OR ')})`, q.value(from), to);
}

const ownShare = ({ places, kinds }: Wanted, found: ByPlace): Entry[] =>
  collect(places, (place) => found.get(place)).filter(({ kind }) => isOfKinds(kinds, kind));

/** All that is wanted of one window in one turn is one read. */
export async function readEntries(trips: RoundTrips, wanted: Wanted): Promise<Entry[]> {
  const { places, window } = wanted;
  if (places.length === 0) return [];
  const key = `entries ${window.from} ${window.to}`;
  return ownShare(wanted, await trips.gather(key, wanted, (q, all) => allWanted(q, all, window).byPlace));
}

/** The same for referrers, with their objects and maybe others. */
export async function readReferrers(trips: RoundTrips, wanted: Wanted) {
  const { places, window } = wanted;
  if (places.length === 0) return { entries: [], objects: [] };
  const { found, objects } = await trips.gather(`referrers ${window.from} ${window.to}`, wanted, (q, all) => {
    const entries = allWanted(q, all, window);
    const owners = objectsWithIds(q, entries.objects);
    return () => ({ found: entries.byPlace(), objects: owners.rows() });
  });
  return { entries: ownShare(wanted, found), objects };
}
