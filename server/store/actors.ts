import { compareText, groupBy } from '@/lib/collections';
import { slotKey, type Window } from '@/lib/model';
import { MOST_SKEW_MS } from '../model/authors';
import type { Actor } from '../model/signal';
import { matchWrites, needsMatching } from './authorship';
import type { Lookups } from './lookups';
import type { Reader, StoredObject } from './reader';

/** Past this, the oldest edits are left without an author. */
const MOST_EDITS = 50_000;

const widened = ({ from, to }: Window): Window => ({ from: from - MOST_SKEW_MS, to: to + MOST_SKEW_MS });

/** Who wrote to each object, oldest first, with the edits that each entry may have made. */
export async function actorsOf(
  lookups: Lookups,
  readEdits: Reader['edits'],
  objects: readonly StoredObject[],
  window: Window,
): Promise<Map<number, Actor[]>> {
  const slots = [...new Map(objects.map((object) => [slotKey(object), object])).values()];
  // Entries and edits just outside the window bear on which inside it belong together.
  const rows = slots.length > 0 ? await lookups.actors(slots, widened(window)) : [];
  const bySlot = groupBy(
    rows.sort((a, b) => a.time - b.time || compareText(a.user, b.user)),
    slotKey,
  );

  const unmatched = objects.filter((object) => bySlot.get(slotKey(object))?.some(needsMatching));
  const edits = await readEdits({ objects: unmatched, window: widened(window), echoes: true }, MOST_EDITS);
  const editsById = groupBy(edits, ({ object }) => object.id);

  const actors = new Map<number, Actor[]>();
  for (const object of objects) {
    const own = bySlot
      .get(slotKey(object))
      // An earlier object may have had the name.
      ?.filter(({ time }) => time >= Math.min(object.created ?? 0, object.firstSeen))
      .map(({ source, type, namespace, name, ...actor }) => actor);
    const inside = matchWrites(own ?? [], editsById.get(object.id) ?? []).filter(
      ({ time }) => time >= window.from && time <= window.to,
    );
    if (own) actors.set(object.id, inside);
  }
  return actors;
}
