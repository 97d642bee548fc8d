import { type Slot, slotKey, type Window } from '@/lib/model';
import type { Edge, Reader, StoredObject } from '../store/reader';

/** From a Pod through its claim and volume to their class. */
const MOST_HOPS = 3;

interface Timed {
  readonly object: number;
  readonly time: number;
}

/**
 * What goes into a bundle. Whatever a query reads through `tracked` is noted, with the times of the rows that it was
 * given, so a bundle holds the grounds of an answer without knowing how the answer is found.
 */
export class ReadSet {
  readonly objects = new Map<number, StoredObject>();
  /** Names that a query looked for, and that the caller may not see. */
  readonly hidden: Slot[] = [];
  readonly tracked: Reader;
  private readonly earliest = new Map<number, number>();

  constructor(
    readonly reader: Reader,
    readonly window: Window,
    /** Without it, queries find no crash log, so that none is quoted in the report. */
    private readonly withLogs = false,
  ) {
    this.tracked = this.watch(reader);
  }

  /** The window, and as far before it as anything of this object was read. */
  spanOf(object: number): Window {
    return { from: this.earliest.get(object) ?? this.window.from, to: this.window.to };
  }

  add(objects: readonly StoredObject[]): void {
    for (const object of objects) this.objects.set(object.id, object);
  }

  private reach(rows: Iterable<Timed>): void {
    for (const { object, time } of rows) if (time < this.spanOf(object).from) this.earliest.set(object, time);
  }

  private watch(reader: Reader): Reader {
    const seen =
      <Args extends unknown[], Result>(
        read: (...args: Args) => Promise<Result>,
        note: (result: Result, ...args: Args) => void,
      ) =>
      async (...args: Args) => {
        const result = await read(...args);
        note(result, ...args);
        return result;
      };
    const objects = (found: StoredObject[]) => this.add(found);
    const rows = (found: Map<number, Timed | Timed[]>) => this.reach([...found.values()].flat());
    const pairs = (found: { object: StoredObject; time: number }[]) => {
      this.add(found.map(({ object }) => object));
      this.reach(found.map(({ object, time }) => ({ object: object.id, time })));
    };
    const edges = (found: Edge[]) => pairs(found.map(({ object, from }) => ({ object, time: from })));
    return {
      ...reader,
      // To ask for one object of a type is to ask whether the type was recorded, which the coverage will say.
      objects: seen(reader.objects, (found, _, page) => page?.limit === 1 || objects(found)),
      objectsById: seen(reader.objectsById, objects),
      occupants: seen(reader.occupants, objects),
      withFact: seen(reader.withFact, objects),
      versions: seen(reader.versions, rows),
      versionsAt: seen(reader.versionsAt, rows),
      versionsAtEach: seen(reader.versionsAtEach, (found) => this.reach(found.flatMap((version) => version ?? []))),
      statesAt: seen(reader.statesAt, (found) => this.reach(found.flatMap((state) => state?.version ?? []))),
      versionRange: seen(reader.versionRange, (found) => this.reach(found)),
      objectsAt: seen(reader.objectsAt, (found) =>
        pairs(found.map(({ object, state }) => ({ object, time: state?.version.time ?? this.window.from }))),
      ),
      facts: seen(reader.facts, rows),
      previous: seen(reader.previous, (version) => this.reach(version ? [version] : [])),
      version: seen(reader.version, (found) => pairs(found ? [{ ...found, time: found.version.time }] : [])),
      versionsAfter: seen(reader.versionsAfter, (found) =>
        pairs(found.map((one) => ({ ...one, time: one.version.time }))),
      ),
      findFacts: seen(reader.findFacts, (found) => pairs(found.map((one) => ({ ...one, time: one.fact.time })))),
      edits: seen(reader.edits, pairs),
      edgesFrom: seen(reader.edgesFrom, edges),
      edgesTo: seen(reader.edgesTo, edges),
      crashLogs: async (...args) => (this.withLogs ? reader.crashLogs(...args) : new Map()),
      maySee: seen(reader.maySee, (visible, slot) => visible || this.hidden.push(slot)),
    };
  }

  /** Adds what the objects name, or the bundle would show it as missing. `admits` bounds how far that leads. */
  async addTargets(admits: (slot: Slot) => boolean): Promise<void> {
    const followed = new Set<number>();
    for (let hop = 0; hop < MOST_HOPS; hop++) {
      const fresh = [...this.objects.values()].filter(({ id }) => !followed.has(id));
      for (const { id } of fresh) followed.add(id);
      const edges = await this.reader.edgesFrom(fresh, this.window);
      const named = edges.map(({ target }) => target).filter((slot) => slot.name !== '*' && admits(slot));
      const slots = [...new Map(named.map((slot) => [slotKey(slot), slot])).values()];
      this.add(await this.reader.occupants(slots, this.window));
      for (const slot of slots) await this.tracked.maySee(slot);
    }
  }
}
