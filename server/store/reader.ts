// What a query sees of the store: one source, already bound to a caller.
import type { Buckets } from '@/lib/histogram';
import type { Change, KubeObject, ResourceType, Slot, TypeKey, Window } from '@/lib/model';
import type { Reference } from '../derive/model';
import type { CrashLog } from '../model/crash-log';
import type { Actor, Filtering, PastWrite, Scope, Source } from '../model/signal';

/** Only a reader hands these out, so holding one means that the caller may see it. */
export interface StoredObject extends Slot {
  readonly id: number;
  readonly apiVersion: string;
  readonly uid: string;
  /** Its own `creationTimestamp`. */
  readonly created: number | null;
  /** The times of its first version, and of its tombstone if that is its last. */
  readonly firstSeen: number;
  readonly deletedAt: number | null;
  /** The `seq` of its newest version. */
  readonly head: number;
}

export interface Version {
  readonly seq: number;
  readonly object: number;
  readonly time: number;
  readonly resourceVersion: string;
  /** A tombstone. Its body is the last known one. */
  readonly deleted: boolean;
  /** The object was there already when it was first seen. */
  readonly baseline: boolean;
  readonly notBefore: number | null;
  readonly hash: string;
  readonly manager: string | null;
  readonly filtering: Filtering;
  /** On a baseline only. */
  readonly pastWrites: PastWrite[];
}

/** A point in an object's history. `seq` orders the versions of one time; without it, all of them count. */
export interface Moment {
  readonly object: StoredObject;
  readonly time: number;
  readonly seq?: number;
}

export interface State {
  readonly version: Version;
  /** Absent if it is damaged. */
  readonly body?: KubeObject;
  /** The length of the body as JSON. */
  readonly size: number;
}

/** The versions inside a window, object by object in the order given, and oldest first for each. */
export interface VersionRange {
  readonly objects: readonly StoredObject[];
  readonly window: Window;
  /** Leaves out the versions of its object that come before this one. */
  readonly start?: Pick<Version, 'object' | 'time' | 'seq'>;
  /** Only an object's first version, its edits and its tombstones. */
  readonly editsOnly?: boolean;
  /** Reverses the order. */
  readonly newestFirst?: boolean;
  readonly limit: number;
}

export interface FactRow {
  readonly object: number;
  readonly seq: number;
  readonly time: number;
  readonly key: string;
  readonly about: string;
  /** `null` when the fact ceased, as all do when their object is deleted. */
  readonly value: string | null;
  readonly at: number | null;
}

/** Holds from `from` until just before `to`. `to` is `null` if it still held at the end of the window. */
export interface Edge extends Reference {
  readonly object: StoredObject;
  readonly from: number;
  readonly to: number | null;
}

/** A version that edited, created or deleted its object. Status churn and baselines have none. */
export interface Edit {
  readonly object: StoredObject;
  readonly seq: number;
  readonly time: number;
  readonly action: 'created' | 'edited' | 'deleted';
  /** The object has a controlling owner, so this is likely a controller at work. */
  readonly echo: boolean;
  readonly resourceVersion: string;
  readonly notBefore: number | null;
  readonly manager: string | null;
  /** At most `MOST_CHANGES`, with values cut to 200 characters. The bodies hold the rest. */
  readonly changes: Change[];
}

export const MOST_CHANGES = 20;

/** Whether the edit may have changed more fields than it lists. */
export const mayLackFields = ({ changes }: Edit): boolean => changes.length >= MOST_CHANGES;

export interface CoverageSpan extends Scope {
  readonly from: number;
  readonly to: number;
  readonly watching: boolean;
  readonly reason: string | null;
  /** It was watched, but some of it has since been given up for the size limit. */
  readonly thinned?: true;
}

/** Every field narrows. Name types and namespaces where you can: access is then reviewed for those alone. */
export interface ObjectFilter {
  readonly types?: readonly TypeKey[];
  readonly exceptTypes?: readonly TypeKey[];
  /** The empty string selects cluster-scoped objects. */
  readonly namespaces?: readonly string[];
  readonly names?: readonly string[];
  /** Part of the name in any case, or the whole namespace. */
  readonly nameContains?: string;
  /** Existed at some moment of it. For one moment, give equal ends. */
  readonly during?: Window;
}

export interface ObjectPage {
  readonly after?: Slot & { id: number };
  readonly limit: number;
}

export interface FactFilter extends Omit<ObjectFilter, 'during'> {
  readonly key: string;
  readonly values?: readonly string[];
  /** For `findFacts`: compare the values without regard to case. It reads every stored text, so try without it first. */
  readonly anyCase?: boolean;
  readonly about?: string;
  readonly window: Window;
  /** For `withFact`: only facts that became so at or after this time, which saves reading all earlier transitions. */
  readonly since?: number;
}

export interface EditFilter extends Omit<ObjectFilter, 'during'> {
  readonly window: Window;
  readonly objects?: readonly StoredObject[];
  /** Include edits with `echo` set. */
  readonly echoes?: boolean;
}

/** What a query is about to ask. */
export interface Forecast {
  readonly window: Window;
  /** The keys of the facts that it wants. Others may change all day, and are not read ahead. */
  readonly facts: { readonly pods: readonly string[]; readonly others: readonly string[] };
  /** It will also ask for the references of all the past, but for those to a name from these types. */
  readonly pastReferences?: { readonly exceptFrom: readonly TypeKey[] };
}

export interface Reader {
  readonly source: Source;
  /**
   * A hint. Where queries are dear, it reads these namespaces whole, and later all that is under a name at once. For
   * some seconds the operation then sees the store as it was, so this is not for one that waits for changes.
   */
  readAhead(forecast: Forecast, namespaces: readonly string[]): Promise<void>;
  /** Stored types, from discovery or recorded CRDs, over the built-in table. */
  types(): Promise<ResourceType[]>;
  /** In order of type, namespace, name and id. */
  objects(filter: ObjectFilter, page?: ObjectPage): Promise<StoredObject[]>;
  /** As `objects`, each with its state at that time if it had one. */
  objectsAt(filter: ObjectFilter, page: ObjectPage, time: number): Promise<{ object: StoredObject; state?: State }[]>;
  /** Every object that held one of these names during the window. */
  occupants(slots: readonly Slot[], during?: Window): Promise<StoredObject[]>;
  /** Those of them that the caller may see. */
  objectsById(ids: readonly number[]): Promise<StoredObject[]>;
  countObjects(filter: ObjectFilter): Promise<{ type: TypeKey; namespace: string; count: number }[]>;
  /** Oldest first. With a window, each object's list begins with the version in force at its start. */
  versions(objects: readonly StoredObject[], window?: Window): Promise<Map<number, Version[]>>;
  /** The version in force for each object that had one. It may be a tombstone. */
  versionsAt(objects: readonly StoredObject[], time: number): Promise<Map<number, Version>>;
  /** For each moment, the object's last version at or before it. */
  versionsAtEach(moments: readonly Moment[]): Promise<(Version | undefined)[]>;
  /** The same with their bodies, which saves a round trip. */
  statesAt(moments: readonly Moment[]): Promise<(State | undefined)[]>;
  /** A page of the versions of some objects. */
  versionRange(range: VersionRange): Promise<Version[]>;
  version(seq: number): Promise<{ object: StoredObject; version: Version } | undefined>;
  /** The version before this one. */
  previous(version: Version): Promise<Version | undefined>;
  /** Documents by `seq`, with `resourceVersion` put back. A damaged one is left out. */
  bodies(versions: readonly Version[]): Promise<Map<number, KubeObject>>;
  /** Oldest first for each object, beginning with the rows in force at the window's start. */
  facts(objects: readonly StoredObject[], window: Window, keys?: readonly string[]): Promise<Map<number, FactRow[]>>;
  /** Transitions inside the window, newest first. */
  findFacts(filter: FactFilter, limit: number): Promise<{ object: StoredObject; fact: FactRow }[]>;
  /** Objects for which the fact was in force at the window's start or became so inside it. */
  withFact(filter: FactFilter, limit: number): Promise<StoredObject[]>;
  /** Transitions in each bucket, by the bucket's index. */
  countFacts(filter: FactFilter, buckets: Buckets): Promise<Map<number, number>>;
  /** References that these objects declared during the window. */
  edgesFrom(objects: readonly StoredObject[], window: Window): Promise<Edge[]>;
  /** References to exactly these targets, wildcards taken literally, from objects that match the filter. */
  edgesTo(targets: readonly Slot[], window: Window, from?: ObjectFilter): Promise<Edge[]>;
  /** Newest first. */
  edits(filter: EditFilter, limit: number): Promise<Edit[]>;
  countEdits(filter: EditFilter, buckets: Buckets): Promise<Map<number, number>>;
  /** Who wrote to these objects' names, oldest first, by object id. */
  actors(objects: readonly StoredObject[], window?: Window): Promise<Map<number, Actor[]>>;
  /** The kept logs of these Pods by Pod id, oldest first. Those whose `pods/log` the caller may not get are left out. */
  crashLogs(pods: readonly StoredObject[], window?: Window): Promise<Map<number, CrashLog[]>>;
  /** The same logs as the objects in which they are stored, for a bundle. */
  crashLogObjects(pods: readonly StoredObject[]): Promise<StoredObject[]>;
  /** Spans for the whole source (type `*`) and for each scope of which the caller may see something. */
  coverage(window: Window): Promise<CoverageSpan[]>;
  /** Whether the caller would see an object of this name. Only then can its absence be called missing. */
  maySee(slot: Slot): Promise<boolean>;
  /** Versions stored after `seq`, in order of storing: for live streams, scans and exports. */
  versionsAfter(
    seq: number,
    filter: ObjectFilter & { window?: Window },
    limit: number,
  ): Promise<{ object: StoredObject; version: Version }[]>;
  countVersions(filter: ObjectFilter & { window?: Window }): Promise<number>;
}

/** Permits the objects that match all of its fields. `{}` permits everything. */
export interface Grant {
  readonly type?: TypeKey;
  readonly namespace?: string;
  readonly name?: string;
  /** Only objects created at or after this time, which shuts out an earlier namespace of the same name. */
  readonly createdSince?: number;
}

/** The grants that bear on a read, which it then applies before any limit or count. Throws if they cannot be verified. */
export type Visibility = (
  wanted: Pick<ObjectFilter, 'types' | 'exceptTypes' | 'namespaces' | 'names'>,
) => Promise<Grant[]>;

/** Small JSON values by space and key: sign-outs, agent tokens, a bundle's pins. */
export interface Records {
  get<T>(space: string, key: string): Promise<T | undefined>;
  /** With an operation's signal, it shares a round trip with that operation's readers. */
  list<T>(space: string, signal?: AbortSignal): Promise<Map<string, T>>;
}

export interface WritableRecords extends Records {
  /** `null` removes the record. */
  put(space: string, key: string, value: unknown): Promise<void>;
}

/** The read side of a store, before it is bound to anyone. Only the gate and its authorizer hold one. */
export interface ReadStore {
  sources(): Promise<Source[]>;
  /** Its reads stop once `signal` is aborted. Readers of one signal share their round trips. */
  reader(source: Source, visibility: Visibility, signal?: AbortSignal): Reader;
  /** The `seq` of the newest version. */
  head(): Promise<number>;
  readonly records: Records;
}
