// The lookups that start from names, or from objects whose names are known.
import { collect, compareText, unique } from '@/lib/collections';
import { parseSlotKey, type Slot, slotKey, type TypeKey, type Window } from '@/lib/model';
import type { Lookups, ObjectScope } from '../../lookups';
import { toSpans } from '../../queries/edges';
import { inForceFrom } from '../../queries/facts';
import { keepInScope } from '../../queries/in-scope';
import type { ObjectFilter, ObjectPage, StoredObject } from '../../reader';
import type { ObjectRow } from '../../tables';
import { edgeOf, factOf, objectOf, otherEndOf, versionOf } from '../entries/decode';
import { type Entry, KINDS, placeOf, REFERRERS, ROW_COLUMNS, TIMELESS } from '../entries/model';
import { entriesDuring, type Kinds, ofKinds, readReferrers } from './entries';
import { inSlots, listObjects, objectsWithIds } from './objects';
import { heldOrRead, type ReadAhead } from './read-ahead';
import type { RoundTrips } from './round-trips';
import { bodyTexts, thenBodies, versionsDuring } from './versions';

type ByName = Pick<
  Lookups,
  'objects' | 'objectsAt' | 'objectsInSlots' | 'objectsById' | 'factsDuring' | 'edgesFrom' | 'edgesTo'
>;

type Position = Slot & { id: number };

/** A filter names every combination of its types, namespaces and names. */
const MOST_SLOTS = 100;

const byName = (a: Position, b: Position) =>
  compareText(a.type, b.type) || compareText(a.namespace, b.namespace) || compareText(a.name, b.name) || a.id - b.id;

function pageOf(objects: ObjectRow[], { after, limit }: Partial<ObjectPage> = {}): ObjectRow[] {
  return (after ? objects.filter((object) => byName(object, after) > 0) : objects).sort(byName).slice(0, limit);
}

function slotsOf({ types, namespaces, names }: ObjectFilter): Slot[] | undefined {
  if (!types || !namespaces || !names || types.length * namespaces.length * names.length > MOST_SLOTS) return undefined;
  return types.flatMap((type) => namespaces.flatMap((namespace) => names.map((name) => ({ type, namespace, name }))));
}

const referrersOf = ({ types, exceptTypes = [] }: ObjectFilter): Kinds =>
  types
    ? { only: types.filter((type) => !exceptTypes.includes(type)).map(KINDS.referrer) }
    : { prefix: REFERRERS, except: exceptTypes.map(KINDS.referrer) };

/** Other objects may have had the same names. */
function ownedBy(objects: readonly StoredObject[], entries: Entry[]): Entry[] {
  const ids = new Set(objects.map(({ id }) => id));
  return entries.filter(({ object }) => ids.has(object));
}

export function lookupsByName(
  trips: RoundTrips,
  ahead: ReadAhead,
  source: number,
  presentTypes: () => Promise<TypeKey[]>,
): ByName {
  const placesOf = (slots: readonly Slot[]) => unique(slots.map((slot) => placeOf(source, slot)));

  async function objectsById(ids: readonly number[]): Promise<ObjectRow[]> {
    return heldOrRead(
      unique(ids),
      (id) => {
        const object = ahead.object(id);
        return object && [object];
      },
      async (unread) => {
        const found = await trips.gather('objects', unread, (q, lists) => {
          const step = objectsWithIds(q, q.list(unique(lists.flat())));
          return () => new Map(step.rows().map((object) => [object.id, [object]]));
        });
        return collect(unread, (id) => found.get(id));
      },
    );
  }

  async function objectsInSlots(scope: ObjectScope, slots: readonly Slot[]): Promise<ObjectRow[]> {
    const window = { from: TIMELESS, to: TIMELESS };
    const entries = await ahead.entries({ places: placesOf(slots), kinds: { only: [KINDS.object] }, window });
    const objects = entries.map((entry) => ahead.object(entry.object) ?? objectOf(entry));
    return keepInScope(scope, inSlots(objects, slots));
  }

  /** With the bodies of all but tombstones, of which a name may have many. */
  function namedAt(slots: readonly Slot[], time: number) {
    return trips.ask((q) => {
      const where = `place IN ${q.list(placesOf(slots))} AND ${ofKinds(q, { only: [KINDS.object, KINDS.version] })}`;
      const { objects, rows, byPlace } = entriesDuring(q, where, q.value(time + 1), time);
      const column = (name: 'hash' | 'deleted') => `JSONExtractString(row, ${ROW_COLUMNS.version.indexOf(name) + 1})`;
      const hashes = `arrayMap(row -> if(${column('deleted')} = '1', '', ${column('hash')}), ${rows})`;
      const texts = bodyTexts(q, objects, hashes);
      return () => ({ entries: [...byPlace().values()].flat(), textOf: texts() });
    });
  }

  /** Reading their objects by name brings along what will be asked of them next. */
  async function heldReferrers(scope: ObjectScope, entries: Entry[], window: Window) {
    const rows = toSpans(entries.map(edgeOf), window);
    const ids = new Set(rows.map(({ object }) => object));
    const slots = entries
      .filter(({ object }) => ids.has(object))
      .flatMap((entry) => otherEndOf(entry) ?? [])
      .filter(({ namespace }) => scope.filter.namespaces?.includes(namespace) ?? true);
    return { rows, objects: await objectsInSlots(scope, slots) };
  }

  return {
    objectsById,
    objectsInSlots,

    async objects(scope, page) {
      const present = await presentTypes();
      if (scope.filter.types?.every((type) => !present.includes(type))) return [];
      const held = ahead.candidates(scope);
      if (held) return pageOf(keepInScope(scope, held), page);
      const slots = slotsOf(scope.filter);
      if (slots) return pageOf(await objectsInSlots(scope, slots), page);
      return (await trips.ask((q) => listObjects(q, scope, page).rows)).sort(byName);
    },

    async objectsAt(scope, page, time) {
      const slots = slotsOf(scope.filter);
      if (slots) {
        const { entries, textOf } = await namedAt(slots, time);
        const objects = pageOf(
          keepInScope(scope, entries.filter(({ kind }) => kind === KINDS.object).map(objectOf)),
          page,
        );
        const versions = ownedBy(objects, entries)
          .filter(({ kind }) => kind === KINDS.version)
          .map(versionOf);
        if (!versions.some(({ deleted }) => deleted))
          return { objects, found: versions.map((version) => ({ version, body: textOf(version) })) };
      }
      return trips.ask((q) => {
        const objects = listObjects(q, scope, page);
        const found = thenBodies(q, versionsDuring(q, objects.values('id'), { from: time + 1, to: time }));
        return () => ({ objects: objects.rows().sort(byName), found: found() });
      });
    },

    async factsDuring(objects, window, keys) {
      const kinds = keys ? { only: keys.map(KINDS.fact) } : { prefix: KINDS.fact('') };
      const entries = await ahead.entries({ places: placesOf(objects), kinds, window });
      return inForceFrom(ownedBy(objects, entries).map(factOf), window.from);
    },

    async edgesFrom(objects, window) {
      const entries = await ahead.entries({ places: placesOf(objects), kinds: { only: [KINDS.edge] }, window });
      return toSpans(ownedBy(objects, entries).map(edgeOf), window);
    },

    async edgesTo(scope, targets, window) {
      // An edge is stored with the key of its target, which is all that is known of that.
      const places = placesOf(targets.map((target) => parseSlotKey(slotKey(target))));
      const { held, rest } = await ahead.split({ places, kinds: referrersOf(scope.filter), window });
      const [known, read] = await Promise.all([heldReferrers(scope, held, window), readReferrers(trips, rest)]);
      return {
        rows: known.rows.concat(toSpans(read.entries.map(edgeOf), window)),
        objects: known.objects.concat(keepInScope(scope, read.objects)),
      };
    },
  };
}
