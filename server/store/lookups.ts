// The reads behind a Reader, as each database answers them. They give rows, in no order unless one is stated.
// A lookup returns only what its window needs, and on ClickHouse it takes one round trip however many objects it names.
import type { Buckets } from '@/lib/histogram';
import type { Slot, TypeKey, Window } from '@/lib/model';
import type { BodyKey } from './backend';
import type { EdgeSpan } from './queries/edges';
import type {
  EditFilter,
  FactFilter,
  FactRow,
  Forecast,
  Grant,
  ObjectFilter,
  ObjectPage,
  Records,
  StoredObject,
  VersionRange,
} from './reader';
import type { Strings } from './strings';
import type { ActorRow, EditRow, FactTableRow, ObjectRow, Origin, RecordRow, VersionRow } from './tables';

/** The objects of a source that match the filter and that the grants permit. */
export interface ObjectScope {
  readonly source: number;
  readonly filter: ObjectFilter;
  readonly grants: readonly Grant[];
}

/** Rows with the objects that they belong to. A row whose object is not among them is out of scope. */
export interface WithObjects<Row> {
  readonly rows: Row[];
  readonly objects: ObjectRow[];
}

/** Versions, each with the text of its body unless that is lost. */
export type WithBodies = { version: VersionRow; body: string | undefined }[];

export type EditWithVersion = EditRow & Pick<VersionRow, 'manager' | 'resourceVersion' | 'notBefore'>;

export interface BucketCount {
  readonly bucket: number;
  readonly count: number;
}

export interface Lookups {
  /** As `Reader.readAhead`. `end` is how far the source's history reaches. */
  readAhead(forecast: Forecast, namespaces: readonly string[], end: number): Promise<void>;
  /** In order of type, namespace, name and id. */
  objects(scope: ObjectScope, page?: ObjectPage): Promise<ObjectRow[]>;
  /** As `objects`, with the version of each that was in force at that time. */
  objectsAt(scope: ObjectScope, page: ObjectPage, time: number): Promise<{ objects: ObjectRow[]; found: WithBodies }>;
  objectsInSlots(scope: ObjectScope, slots: readonly Slot[]): Promise<ObjectRow[]>;
  objectsById(ids: readonly number[]): Promise<ObjectRow[]>;
  countObjects(scope: ObjectScope): Promise<{ type: TypeKey; namespace: string; count: number }[]>;

  /** The versions inside the window, and each object's last before it. */
  versionsDuring(objects: readonly number[], window: Window): Promise<VersionRow[]>;
  /** For each moment, the object's last version at or before it, if it has one. */
  versionsAt(moments: readonly Origin[]): Promise<VersionRow[]>;
  /** The same, with their bodies. */
  bodiesAt(moments: readonly Origin[]): Promise<WithBodies>;
  versionsBySeq(seqs: readonly number[]): Promise<VersionRow[]>;
  /** The first versions in the range's order. */
  versionRange(range: VersionRange): Promise<VersionRow[]>;
  /** The first versions in order of `seq`. */
  versionsStored(scope: ObjectScope, seqs: SeqRange, window: Window): Promise<WithObjects<VersionRow>>;
  countVersions(scope: ObjectScope, window: Window): Promise<number>;
  /** In the order asked. */
  bodies(keys: readonly BodyKey[]): Promise<(string | undefined)[]>;

  /** The rows inside the window, and those that were in force at its start. */
  factsDuring(objects: readonly StoredObject[], window: Window, keys?: readonly string[]): Promise<FactRow[]>;
  /** The newest transitions inside the filter's window. */
  findFacts(scope: ObjectScope, filter: FactFilter, limit: number): Promise<WithObjects<FactTableRow>>;
  /** The objects of which the fact held in the window, with when it last became so. */
  withFact(scope: ObjectScope, filter: FactFilter): Promise<WithObjects<{ object: number; time: number }>>;
  countFacts(scope: ObjectScope, filter: FactFilter, buckets: Buckets): Promise<BucketCount[]>;

  /** The references that reach into the window. */
  edgesFrom(objects: readonly StoredObject[], window: Window): Promise<EdgeSpan<string>[]>;
  edgesTo(scope: ObjectScope, targets: readonly Slot[], window: Window): Promise<WithObjects<EdgeSpan<string>>>;

  /** The newest edits. For a filter that holds its objects, these need not be returned. */
  edits(scope: ObjectScope, filter: EditFilter, limit: number): Promise<WithObjects<EditWithVersion>>;
  countEdits(scope: ObjectScope, filter: EditFilter, buckets: Buckets): Promise<BucketCount[]>;
  actors(slots: readonly Slot[], window: Window): Promise<ActorRow[]>;
  /** Of any source, in order of key. */
  records(space: string): Promise<Omit<RecordRow, 'space'>[]>;
}

export interface SeqRange {
  readonly above: number;
  readonly upTo: number;
  readonly limit: number;
}

/** What the lookups of one reader need. Those that are given the same signal share their round trips. */
export interface LookupContext {
  readonly source: number;
  readonly strings: Strings;
  readonly signal?: AbortSignal;
}

/** The records that every operation starts from: the sources, the counters, and each source's own. */
export interface Catalog extends Records {
  refresh(): Promise<void>;
}
