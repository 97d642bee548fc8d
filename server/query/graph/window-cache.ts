import { collect, compareText, groupBy, unique } from '@/lib/collections';
import { type Slot, slotKey, type TypeKey, type Window } from '@/lib/model';
import type { Edge, FactRow, Reader, StoredObject } from '../../store/reader';

/** A reference, with one object that it points at. */
export interface ResolvedEdge {
  readonly edge: Edge;
  readonly target: StoredObject;
  readonly from: number;
  /** Infinite while it holds. */
  readonly to: number;
}

/** Loads what is not cached in one call, and caches an empty list for keys that it finds nothing for. */
async function fill<Item, Key, Value>(
  cache: Map<Key, Value[]>,
  items: readonly Item[],
  keyOf: (item: Item) => Key,
  load: (missing: Item[]) => Promise<Map<Key, Value[]>>,
): Promise<Value[]> {
  const wanted = new Set<Key>();
  const missing = new Map<Key, Item>();
  for (const item of items) {
    const key = keyOf(item);
    wanted.add(key);
    if (!cache.has(key)) missing.set(key, item);
  }
  if (missing.size > 0) {
    const loaded = await load([...missing.values()]);
    for (const key of missing.keys()) cache.set(key, loaded.get(key) ?? []);
  }
  return collect(wanted, (key) => cache.get(key));
}

/** The facts that health and selectors are judged by. */
const FACTS = ['labels', 'health', 'reason', 'endpoints', 'service-type'];

const idOf = (object: StoredObject) => object.id;

/** Ids differ between stores that hold the same history, so nothing is ordered by them. */
const inOrder = (a: StoredObject, b: StoredObject): number =>
  a.firstSeen - b.firstSeen ||
  compareText(a.name, b.name) ||
  compareText(a.namespace, b.namespace) ||
  compareText(a.type, b.type);

/** What one operation has read of one window. Each row is fetched once, and in batches. */
export class WindowCache {
  private readonly objects = new Map<number, StoredObject>();
  private readonly factRows = new Map<number, FactRow[]>();
  private readonly labelRows = new Map<number, FactRow[]>();
  private readonly outgoing = new Map<number, Edge[]>();
  private readonly incoming = new Map<string, Map<string, Edge[]>>();
  private readonly slots = new Map<string, StoredObject[]>();
  private readonly scopes = new Map<string, StoredObject[]>();

  constructor(
    readonly reader: Reader,
    readonly window: Window,
  ) {}

  /** For a walk that starts from these objects. */
  readAhead(objects: readonly StoredObject[]): Promise<void> {
    const forecast = { window: this.window, facts: { pods: FACTS, others: FACTS } };
    return this.reader.readAhead(forecast, unique(objects.map(({ namespace }) => namespace)));
  }

  /** The one copy of the object in this cache, which knows nothing of what came after the window. */
  own(object: StoredObject): StoredObject {
    const known =
      this.objects.get(object.id) ?? (endedAt(object) > this.window.to ? { ...object, deletedAt: null } : object);
    this.objects.set(object.id, known);
    return known;
  }

  private ownAll(objects: readonly StoredObject[]): StoredObject[] {
    return objects.map((object) => this.own(object)).sort(inOrder);
  }

  private ownEdges(edges: readonly Edge[]): Edge[] {
    return edges
      .map((edge) => ({ ...edge, object: this.own(edge.object) }))
      .sort((a, b) => inOrder(a.object, b.object));
  }

  async loadFacts(objects: readonly StoredObject[]): Promise<void> {
    await fill(this.factRows, objects, idOf, (missing) => this.reader.facts(missing, this.window, FACTS));
  }

  /** Enough to match selectors, which is asked of far more objects than anything else is. */
  async loadLabels(objects: readonly StoredObject[]): Promise<void> {
    const unread = objects.filter(({ id }) => !this.factRows.has(id));
    await fill(this.labelRows, unread, idOf, (missing) => this.reader.facts(missing, this.window, ['labels']));
  }

  /** Oldest first. Empty until they have been loaded. */
  facts(object: StoredObject, key: string, about?: string): FactRow[] {
    const rows = this.factRows.get(object.id) ?? this.labelRows.get(object.id) ?? [];
    return rows.filter((row) => row.key === key && (about === undefined || row.about === about));
  }

  factAt(object: StoredObject, key: string, time: number, about?: string): string | undefined {
    return this.facts(object, key, about).findLast((row) => row.time <= time)?.value ?? undefined;
  }

  edgesFrom(objects: readonly StoredObject[]): Promise<Edge[]> {
    return fill(this.outgoing, objects, idOf, async (missing) =>
      groupBy(this.ownEdges(await this.reader.edgesFrom(missing, this.window)), (edge) => edge.object.id),
    );
  }

  /** From objects of these types or, by default, of any but Events. */
  async edgesTo(targets: readonly Slot[], types?: readonly TypeKey[]): Promise<Edge[]> {
    const fromAny = this.incoming.get(String(undefined));
    if (types && !types.includes('Event') && targets.every((target) => fromAny?.has(slotKey(target))))
      return (await this.edgesTo(targets)).filter(({ object }) => types.includes(object.type));

    const cache = this.incoming.get(String(types)) ?? new Map<string, Edge[]>();
    this.incoming.set(String(types), cache);
    const from = types ? { types } : { exceptTypes: ['Event'] };
    return fill(cache, targets, slotKey, async (missing) =>
      groupBy(this.ownEdges(await this.reader.edgesTo(missing, this.window, from)), (edge) => slotKey(edge.target)),
    );
  }

  occupants(slots: readonly Slot[]): Promise<StoredObject[]> {
    return fill(this.slots, slots, slotKey, async (missing) =>
      groupBy(this.ownAll(await this.reader.occupants(missing, this.window)), slotKey),
    );
  }

  /** Every object of a type in a namespace, or in all for `*`. */
  everything(type: TypeKey, namespace: string): Promise<StoredObject[]> {
    const key = `${type}/${namespace}`;
    const namespaces = namespace === '*' ? undefined : [namespace];
    return fill(this.scopes, [key], String, async () => {
      return new Map([
        [key, this.ownAll(await this.reader.objects({ types: [type], namespaces, during: this.window }))],
      ]);
    });
  }
}

/** An object that a first list found was there before it was seen. */
export const beganAt = (object: StoredObject): number => Math.min(object.firstSeen, object.created ?? object.firstSeen);
export const endedAt = (object: StoredObject): number => object.deletedAt ?? Number.POSITIVE_INFINITY;
export const distinct = (objects: Iterable<StoredObject>): StoredObject[] => [
  ...new Map([...objects].map((object) => [object.id, object])).values(),
];
