// All of a reader's authorization. A Reader method either takes `StoredObject`s, which prove that the caller may see
// them, or finds its objects through this class, whose scopes carry the caller's grants into each lookup.
import { unique } from '@/lib/collections';
import type { Slot, TypeKey, Window } from '@/lib/model';
import { CRASH_LOG, podUidOf } from '../model/crash-log';
import type { Lookups, ObjectScope } from './lookups';
import { reachOf } from './queries/conditions';
import { agrees } from './queries/in-scope';
import type { CoverageSpan, EditFilter, Grant, ObjectFilter, ObjectPage, StoredObject, Visibility } from './reader';

const filterFor = (slots: readonly Slot[]): ObjectFilter => ({
  types: unique(slots.map((slot) => slot.type)),
  namespaces: unique(slots.map((slot) => slot.namespace)),
  names: unique(slots.map((slot) => slot.name)),
});

/** The objects of one source that one caller may see. It lasts for one operation. */
export class VisibleObjects {
  /** The ids of objects that have passed a check by name. */
  readonly #authorized = new Set<number>();

  constructor(
    private readonly lookups: Lookups,
    private readonly source: number,
    private readonly visibility: Visibility,
    private readonly presentTypes: () => Promise<TypeKey[]>,
  ) {}

  /** For lookups that join `objects` to another table. */
  async scope(filter: ObjectFilter): Promise<ObjectScope> {
    const exceptTypes = [...(filter.exceptTypes ?? []), CRASH_LOG];
    return { source: this.source, filter: { ...filter, exceptTypes }, grants: await this.#grants(filter) };
  }

  /** A filter that holds its objects means just those, and needs no grants, since holding them is the proof. */
  async scopeOfEdits(filter: EditFilter): Promise<ObjectScope> {
    return filter.objects ? { source: this.source, filter: {}, grants: [{}] } : this.scope(filter);
  }

  /** For lookups that start from `objects`. Its index is by type and namespace, so naming both skips what is hidden. */
  async indexedScope(filter: ObjectFilter): Promise<ObjectScope> {
    const [grants, wanted] = await Promise.all([this.#grants(filter), filter.types ?? this.presentTypes()]);
    const reach = reachOf(grants);
    const types = wanted.filter(
      (type) => type !== CRASH_LOG && !filter.exceptTypes?.includes(type) && (reach.types?.includes(type) ?? true),
    );
    const namespaces = filter.namespaces ?? reach.namespaces;

    return { source: this.source, filter: { ...filter, types, namespaces }, grants };
  }

  async list(filter: ObjectFilter, page?: ObjectPage): Promise<StoredObject[]> {
    return this.#authorize(await this.lookups.objects(await this.indexedScope(filter), page));
  }

  async inSlots(slots: readonly Slot[], during?: Window): Promise<StoredObject[]> {
    if (slots.length === 0) return [];
    const found = await this.#inSlots(slots, await this.#grants(filterFor(slots)), during);
    return found.sort((a, b) => a.firstSeen - b.firstSeen || a.id - b.id);
  }

  /** Ids can be guessed, so the right to `get` an object by name applies only once it has been found by that name. */
  async byId(ids: readonly number[]): Promise<StoredObject[]> {
    if (ids.length === 0) return [];
    const found = (await this.lookups.objectsById(ids)).filter((object) => object.source === this.source);

    const unchecked = found.filter(({ id }) => !this.#authorized.has(id));
    if (unchecked.length > 0)
      await this.#inSlots(unchecked, await this.#grants({ ...filterFor(unchecked), names: undefined }));

    return found.filter(({ id }) => this.#authorized.has(id)).sort((a, b) => a.id - b.id);
  }

  /** The only way to crash logs, which every other read leaves out. Access is reviewed only for Pods that have one. */
  async crashLogsOf(pods: readonly StoredObject[]): Promise<StoredObject[]> {
    if (pods.length === 0 || !(await this.presentTypes()).includes(CRASH_LOG)) return [];
    const find = (slots: readonly Slot[], grants: Grant[]) =>
      this.lookups.objectsInSlots({ source: this.source, filter: {}, grants }, slots);

    const uids = new Set(pods.map(({ uid }) => uid));
    const slots = pods.map(({ namespace, name }) => ({ type: CRASH_LOG, namespace, name }));
    const stored = await find(slots, [{}]);
    if (stored.length === 0) return [];

    const permitted = await find(stored, await this.#grants(filterFor(stored)));
    return permitted.filter((log) => uids.has(podUidOf(log)));
  }

  async maySee(slot: Slot): Promise<boolean> {
    const grants = await this.#grants(filterFor([slot]));
    return grants.some(
      ({ type, namespace, name }) =>
        agrees(type, slot.type) && agrees(namespace, slot.namespace) && agrees(name, slot.name),
    );
  }

  /** The spans of the whole source, and those of scopes in which the caller may see something. */
  async spans(spans: CoverageSpan[]): Promise<CoverageSpan[]> {
    const grants = spans.some((span) => span.type !== '*') ? await this.visibility({}) : [];
    const touches = (grant: Grant, { type, namespace }: CoverageSpan) =>
      (type === '*' || agrees(grant.type, type)) && (namespace === '' || agrees(grant.namespace, namespace));

    return spans.filter(
      (span) => (span.type === '*' && span.namespace === '') || grants.some((grant) => touches(grant, span)),
    );
  }

  #grants({ types, exceptTypes, namespaces, names }: ObjectFilter): Promise<Grant[]> {
    return this.visibility({ types, exceptTypes, namespaces, names });
  }

  async #inSlots(slots: readonly Slot[], grants: Grant[], during?: Window): Promise<StoredObject[]> {
    const scope = { source: this.source, filter: { during }, grants };
    const found = await this.lookups.objectsInSlots(scope, slots);
    return this.#authorize(found.filter(({ type }) => type !== CRASH_LOG));
  }

  #authorize<T extends StoredObject>(objects: T[]): T[] {
    for (const { id } of objects) this.#authorized.add(id);
    return objects;
  }
}
