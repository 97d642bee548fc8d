// Answers from the working sets of one reader where they reach, and says what is left to ask.
import { collect } from '@/lib/collections';
import type { Window } from '@/lib/model';
import type { EditWithVersion, ObjectScope } from '../../lookups';
import { inOrder } from '../../queries/versions';
import type { Forecast } from '../../reader';
import { ALL_TIME, type ObjectRow, type Origin, type VersionRow } from '../../tables';
import { editOf, versionOf } from '../entries/decode';
import { type Entry, KINDS } from '../entries/model';
import { isOfKinds, readEntries, type Wanted } from './entries';
import { Plan } from './plan';
import type { RoundTrips } from './round-trips';
import { WorkingSet } from './working-set';

export class ReadAhead {
  /** By forecast. */
  readonly #sets = new Map<string, WorkingSet>();

  constructor(
    private readonly trips: RoundTrips,
    private readonly source: number,
  ) {}

  /** What is held agrees with what is read only while both see the same batches. */
  get isOn(): boolean {
    return this.trips.isPinned;
  }

  /** The newest forecast comes first, since it tells best what is being asked now. */
  get #current(): WorkingSet[] {
    return this.isOn ? [...this.#sets.values()].reverse() : [];
  }

  async expect(forecast: Forecast, namespaces: readonly string[], end: number): Promise<void> {
    this.trips.pin();
    if (!this.isOn) return;
    const key = JSON.stringify(forecast);
    const set = this.#sets.get(key) ?? new WorkingSet(this.trips, this.source, new Plan(forecast, this.source, end));
    this.#sets.set(key, set);

    // For so little, another forecast's namespace will do.
    const isModest = !forecast.pastReferences && forecast.facts.pods.length + forecast.facts.others.length === 0;
    const isRead = (namespace: string) => isModest && this.#first((other) => other.lists([namespace], forecast.window));
    const unread = namespaces.filter((namespace) => namespace !== '' && !isRead(namespace));
    await Promise.all(unread.map((namespace) => set.readNamespace(namespace)));
  }

  /** They may include entries before the window that are no longer in force. */
  async entries(wanted: Wanted): Promise<Entry[]> {
    const { held, rest } = await this.split(wanted);
    return held.concat(await readEntries(this.trips, rest));
  }

  /** What reading ahead can give of the wanted entries, and what is left to read. */
  async split({ places, kinds, window }: Wanted): Promise<{ held: Entry[]; rest: Wanted }> {
    const sets = this.#current.map((set) => ({ set, covers: set.holds(kinds, window) }));
    const holderOf = (place: string) => sets.find(({ covers }) => covers(place))?.set;
    const unread = () => places.filter((place) => !holderOf(place));
    const missing = unread();
    await this.#first((set) => set.readPlaces(missing, kinds, window));

    const held = collect(places, (place) => holderOf(place)?.entries(place));
    return {
      held: held.filter(({ kind, time }) => time <= window.to && isOfKinds(kinds, kind)),
      rest: { places: unread(), kinds, window },
    };
  }

  object(id: number): ObjectRow | undefined {
    return this.#first((set) => set.objects.get(id));
  }

  /** All objects that the filter could match, and others. */
  candidates({ filter: { namespaces, during } }: ObjectScope): ObjectRow[] | undefined {
    return namespaces && during && this.#first((set) => set.lists(namespaces, during) && [...set.objects.values()]);
  }

  /** One version, or none if the object had none by then. */
  versionAt(moment: Origin): VersionRow[] | undefined {
    return this.#first((set) => {
      const series = set.series(moment.object, KINDS.version);
      if (!series || moment.time > series.to) return undefined;
      const found = series.entries.findLast((entry) => inOrder(entry, moment) <= 0);
      return found ? [versionOf(found)] : series.since === ALL_TIME.from && [];
    });
  }

  versionsDuring(object: number, window: Window): VersionRow[] | undefined {
    return this.#first((set) => {
      const series = set.series(object, KINDS.version);
      if (!series || window.to > series.to) return undefined;
      const entries = series.entries.filter(({ time }) => time <= window.to);
      const lastBefore = entries.findLastIndex(({ time }) => time < window.from);
      return (
        (lastBefore >= 0 || series.since === ALL_TIME.from) && entries.slice(Math.max(0, lastBefore)).map(versionOf)
      );
    });
  }

  editsDuring(object: number, window: Window): EditWithVersion[] | undefined {
    return this.#first((set) => {
      const edits = set.series(object, KINDS.edit);
      if (!edits || window.from < edits.since || window.to > edits.to) return undefined;
      const versions = new Map(set.series(object, KINDS.version)?.entries.map((entry) => [entry.seq, entry]));
      return collect(edits.entries, (edit) => {
        const version = edit.time >= window.from && edit.time <= window.to && versions.get(edit.seq);
        if (!version) return undefined;
        const { manager, resourceVersion, notBefore } = versionOf(version);
        return [{ ...editOf(edit), manager, resourceVersion, notBefore }];
      });
    });
  }

  #first<T>(answer: (set: WorkingSet) => T | false | undefined): T | undefined {
    for (const set of this.#current) {
      const found = answer(set);
      if (found) return found;
    }
    return undefined;
  }
}

/** What is held for each item, with what one read finds for the others. */
export async function heldOrRead<Item, Row>(
  items: readonly Item[],
  held: (item: Item) => Row[] | undefined,
  read: (unread: Item[]) => Promise<Row[]>,
): Promise<Row[]> {
  const unread: Item[] = [];
  const rows = collect(items, (item) => held(item) ?? void unread.push(item));
  return unread.length > 0 ? rows.concat(await read(unread)) : rows;
}
