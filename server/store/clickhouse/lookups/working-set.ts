// What a reader has read ahead of one window. A query follows references level by level, and a round trip for each
// level costs more than all that is recorded under the names that it comes to.
import { collect, unique } from '@/lib/collections';
import type { Slot, Window } from '@/lib/model';
import { inOrder } from '../../queries/versions';
import { ALL_TIME, type ObjectRow } from '../../tables';
import { objectOf, otherEndOf } from '../entries/decode';
import { type Entry, KINDS, placeOf, slotAt } from '../entries/model';
import { type ByPlace, entriesDuring, type Kinds } from './entries';
import { asksForReferrers, type Plan } from './plan';
import type { RoundTrips } from './round-trips';
import type { Statement } from './statement';

/** Past these, reading ahead costs more than it saves. */
const MOST_RESIDENTS = 4000;
const MOST_PLACES = 200;
const MOST_ENTRIES = 60_000;

/** Selectors and other rules reach an object by these names. */
function withWildcards(place: string): string[] {
  const { source, type, namespace } = slotAt(place);
  return [place, ...[namespace, '*'].map((one) => placeOf(source, { type, namespace: one, name: '*' }))];
}

/** A Namespace lies outside of itself, and some rules reach every type. */
const namesAround = (namespace: string): Slot[] => [
  { type: 'Namespace', namespace: '', name: namespace },
  { type: '*', namespace: '*', name: '*' },
];

interface Place {
  readonly entries: Entry[];
  /** None of its objects has a row after the window. */
  readonly isSettled: boolean;
}

/** The versions or edits of an object, oldest first. From `since` up to `to`, none is left out. */
export interface Series {
  readonly entries: Entry[];
  readonly since: number;
  readonly to: number;
}

export class WorkingSet {
  readonly objects = new Map<number, ObjectRow>();
  readonly #places = new Map<string, Place>();
  readonly #namespaces = new Map<string, Promise<void>>();
  readonly #listed = new Set<string>();
  /** What the places that were last asked for refer to or are referred to by. These come along with the next. */
  #neighbours: string[] = [];
  #isTooMuch = false;

  constructor(
    private readonly trips: RoundTrips,
    private readonly source: number,
    private readonly plan: Plan,
  ) {}

  /** A test for the places under which it has these kinds for all of the window. */
  holds(kinds: Kinds, window: Window): (place: string) => boolean {
    const isCovered = this.plan.answers(kinds, window);
    const to = asksForReferrers(kinds) ? window.to : Math.min(window.to, this.plan.window.to);
    const isCoveredIfSettled = this.plan.answers(kinds, { ...window, to });
    return (place) => {
      const known = this.#places.get(place);
      return known !== undefined && (known.isSettled ? isCoveredIfSettled : isCovered)(place);
    };
  }

  entries(place: string): Entry[] {
    return this.#places.get(place)?.entries ?? [];
  }

  series(id: number, kind: string): Series | undefined {
    const object = this.objects.get(id);
    const place = object && this.#places.get(placeOf(this.source, object));
    if (!place) return undefined;
    const entries = place.entries.filter((entry) => entry.kind === kind && entry.object === id).sort(inOrder);
    const { from, horizon } = this.plan.versions;
    const lastBefore = entries.find(({ time }) => time < from);
    // Others may share the time of the last one before, and none was looked for beyond the horizon.
    const since = lastBefore ? lastBefore.time + 1 : object.firstSeen < horizon ? horizon : ALL_TIME.from;
    return { entries, since, to: place.isSettled ? ALL_TIME.to : this.plan.window.to };
  }

  /** Whether every object that lived in these namespaces during the window is among `objects`. */
  lists(namespaces: readonly string[], { from, to }: Window): boolean {
    const isInside = from >= this.plan.window.from && to <= this.plan.window.to;
    return isInside && namespaces.every((namespace) => this.#listed.has(namespace));
  }

  /** Reads all under those places that it would then cover. Returns nothing if that is not worth it. */
  readPlaces(wanted: readonly string[], kinds: Kinds, window: Window): Promise<void> | undefined {
    const places = wanted.filter(this.plan.answers(kinds, window));
    if (this.#isTooMuch || places.length === 0 || places.length > MOST_PLACES) return undefined;
    return this.trips.gather(this.#places, places, (q, lists) => {
      const asked = this.#unread(collect(lists.flat(), withWildcards));
      const all = this.#unread([...asked, ...this.#neighbours]);
      const found = this.#read(q, q.list(all));
      return () => {
        this.#keep(all, found());
        this.#noteNeighbours(asked);
      };
    });
  }

  /** Reads all under the names of the objects that lived in a namespace during the window. */
  async readNamespace(namespace: string): Promise<void> {
    if (this.#isTooMuch) return;
    const reading =
      this.#namespaces.get(namespace) ??
      this.trips.gather(this.#namespaces, namespace, (q, namespaces) => this.#readNamespaces(q, namespaces));
    this.#namespaces.set(namespace, reading);
    await reading;
  }

  #readNamespaces(q: Statement, namespaces: string[]): () => void {
    const { from, to } = this.plan.window;
    // An outdated revision may add a name, which does no harm.
    const living = `source = ${q.value(this.source)} AND namespace IN ${q.list(namespaces)}
      AND born <= ${q.value(to)} AND ifNull(died > ${q.value(from)}, true)`;
    const place = (namespace: string, name: string) =>
      `concat(${q.value(`${this.source}/`)}, ${namespace}, '/', type, '/', ${name})`;
    const withItsWildcards = [place('namespace', 'name'), place('namespace', "'*'"), place("'*'", "'*'")];
    const residents = q.step<{ place: string }>(
      ['place'],
      `(SELECT DISTINCT arrayJoin([${withItsWildcards}]) AS place
        FROM ${q.written('objects', living)} LIMIT ${MOST_RESIDENTS + 1})`,
    );
    const around = unique(collect(namespaces, namesAround).map((slot) => placeOf(this.source, slot)));
    const few = `if(length(${residents.values('place')}) > ${MOST_RESIDENTS}, [], ${residents.values('place')})`;
    const found = this.#read(q, `arrayConcat(${few}, ${q.list(around)})`);

    return () => {
      const places = residents.rows().map(({ place }) => place);
      const areFew = places.length <= MOST_RESIDENTS;
      this.#keep(areFew ? [...places, ...around] : around, found());
      if (!areFew || this.#isTooMuch) return;

      for (const namespace of namespaces) this.#listed.add(namespace);
      this.#noteNeighbours(places);
    };
  }

  #unread(places: string[]): string[] {
    return unique(places).filter((place) => !this.#places.has(place));
  }

  #noteNeighbours(places: readonly string[]): void {
    const neighbours = this.#unread(collect(places, (place) => this.#neighboursOf(place)));
    this.#neighbours = neighbours.length <= MOST_PLACES ? neighbours : [];
  }

  #neighboursOf(place: string): string[] {
    return collect(this.entries(place), (entry) => {
      const slot = entry.kind === KINDS.edge || !this.objects.has(entry.object) ? otherEndOf(entry) : undefined;
      const isFar = slot && slot.name !== '*' && slot.type !== 'Event' && !this.#listed.has(slot.namespace);
      return isFar ? [placeOf(this.source, slot)] : undefined;
    });
  }

  /** `places` is an SQL array. */
  #read(q: Statement, places: string): () => ByPlace {
    const where = `place IN ${places} AND ${this.plan.where(q)}`;
    return entriesDuring(q, where, this.plan.from(q), this.plan.window.to, MOST_ENTRIES).byPlace;
  }

  #keep(places: readonly string[], found: ByPlace): void {
    this.#isTooMuch ||= [...found.values()].reduce((sum, { length }) => sum + length, 0) >= MOST_ENTRIES;
    if (this.#isTooMuch) return;

    for (const place of places) {
      const entries = found.get(place) ?? [];
      const objects = entries.filter(({ kind }) => kind === KINDS.object).map(objectOf);
      this.#places.set(place, { entries, isSettled: objects.every(({ seen }) => seen <= this.plan.window.to) });
      for (const object of objects) this.objects.set(object.id, object);
    }
  }
}
