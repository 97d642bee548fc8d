import type { Kysely } from 'kysely';
import { HindsightError } from '@/lib/errors';
import type { Slot, Window } from '@/lib/model';
import type { Catalog, LookupContext, Lookups } from './lookups';
import type { RecordRow, Tables } from './tables';

/** Bodies are addressed within their object: they hold its uid, so no two objects would share one. */
export interface BodyKey {
  readonly object: number;
  readonly hash: string;
}

export interface Body {
  readonly hash: string;
  readonly text: string;
}

/** The new bodies of one object, oldest first. Any of them may be stored already. */
export interface BodyChain {
  readonly object: number;
  readonly type: string;
  /** The stored body that they follow. */
  readonly previous?: Body;
  readonly bodies: Body[];
}

/** Applied before the batch's rows are added. */
export interface Removals {
  /** The facts, edges and edits of an object inside a window, which the batch brings anew. */
  readonly derived: (Window & { object: number })[];
  /** An object's versions up to `time`, but for `seq`, and the bodies that only they used. */
  readonly before: { object: number; time: number; seq: number }[];
  /** Single versions, and the bodies that only they used. */
  readonly versions: { object: number; seq: number }[];
  /** Objects, with every row and body of theirs. */
  readonly objects: number[];
  /** The rows of `actors` and of `coverage` that match every given column, and are older than `before`. */
  readonly actors: (Partial<Slot> & { source: number; before?: number })[];
  readonly coverage: { source: number; namespace?: string }[];
  readonly records: Omit<RecordRow, 'value'>[];
}

export interface Batch {
  readonly rows: { readonly [T in keyof Tables]: Tables[T][] };
  readonly bodies: BodyChain[];
  readonly removals: Removals;
}

/** The disk that a store is on. */
export interface Volume {
  readonly size: number;
  /** How large the store could grow, beside what else is there now. */
  readonly room: number;
}

export interface TypeTotals {
  readonly source: number;
  readonly type: string;
  readonly objects: number;
  readonly versions: number;
  /** Of the bodies, as they are stored. */
  readonly bytes: number;
  /** The objects with the most versions, in no order. */
  readonly noisiest: [id: number, versions: number][];
}

/** A smaller batch may fit, and so may one that can draw on the store's reserve. */
export class DiskFull extends HindsightError {
  constructor(message: string, options?: ErrorOptions) {
    super('unavailable', message, options);
  }
}

/** What differs between databases. Everything else is written once, against `db`. */
export interface Backend {
  readonly name: string;
  readonly db: Kysely<Tables>;
  /** In the order asked. A body that is absent or cannot be decoded is `undefined`. */
  bodies(keys: readonly BodyKey[]): Promise<(string | undefined)[]>;
  /** The reads of one reader. */
  lookups(context: LookupContext): Lookups;
  readonly catalog: Catalog;
  /**
   * Readers see all of the batch or none of it. When the disk is full or the database is away it throws
   * `unavailable`, and the same batch is given again later. With `reserve`, it may use the space that is held back from
   * recording so that a full store can still delete.
   */
  commit(batch: Batch, options?: { reserve: boolean }): Promise<void>;
  /** Settles whether a commit that failed took effect. The writer calls it before it reads for the next one. */
  recover?(): Promise<void>;
  /** Drops strings that no row uses and gives free space back. With `erase`, nothing removed stays in any file. */
  compact(options: { erase: boolean }): Promise<void>;
  /** Where `compact` frees space in the background, waits until `size` shows it. That may take many seconds. */
  awaitFreed?(): Promise<void>;
  /** Bytes on disk. */
  size(): Promise<number>;
  /** Nothing, where the database does not tell. */
  volume(): Promise<Volume | undefined>;
  /** Stored bytes of the bodies of each object in a range of ids, ends included. */
  objectBytes(first: number, last: number): Promise<{ object: number; bytes: number }[]>;
  /** What each source holds of each type, with that many of its noisiest objects. It reads whole tables, once. */
  totals(noisiest: number): Promise<TypeTotals[]>;
  /** Damage that the database itself can detect, in words. */
  check(): Promise<string[]>;
  /** Copies the store into an empty folder while it runs. */
  backup(folder: string): Promise<void>;
  close(): Promise<void>;
}
