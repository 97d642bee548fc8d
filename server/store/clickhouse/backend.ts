import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { Kysely } from 'kysely';
import pLimit from 'p-limit';
import { unique } from '@/lib/collections';
import { HindsightError, messageOf } from '@/lib/errors';
import { log } from '../../system/log';
import type { Backend, Batch, BodyKey } from '../backend';
import type { Catalog, LookupContext, Lookups } from '../lookups';
import { inChunks } from '../queries/chunked';
import { Strings } from '../strings';
import type { Tables } from '../tables';
import { writeBatch } from './commit';
import { Connection, type Parameters } from './connection';
import { refuseUnfinishedCopy } from './copy';
import { clickHouseDialect } from './dialect';
import { entriesOf } from './entries/encode';
import type { StoredTables } from './layout';
import { Lease } from './lease';
import { clickHouseLookups } from './lookups';
import { CatalogCopy } from './lookups/catalog';
import { RoundTrips } from './lookups/round-trips';
import type { Send } from './lookups/statement';
import { WATERMARK_MS, Watermark } from './lookups/watermark';
import { awaitErasure, bytesOnDisk, damagedParts, objectBytes, volumeOf } from './parts';
import { Remover } from './removals';
import { catchUp, repair } from './repair';
import type { Stamp } from './revisions';
import { checkFormat, FORMAT, prepareSchema } from './schema';
import { parseTarget } from './target';
import { totalsByType } from './totals';
import { refuseUntilUpgraded, Upgrade, type UpgradeOptions } from './upgrade';

const READ_TIMEOUT_MS = 60_000;

/** Containers may share a host name, a process id and a path, so only chance tells them apart. */
export const newHolder = (): string => `${hostname()}, ${randomUUID()}`;

export interface ClickHouseOptions {
  /** Names this writer to others. No two live processes may share it. */
  readonly holder?: string;
  /** A writer that is known to have ended, whose lease need not be waited out. */
  readonly predecessor?: string;
  /** Only a copy may write to a store that a copy has half filled. */
  readonly copying?: boolean;
  readonly beatMs?: number;
  readonly repairMs?: number;
  /** How long repair waits for readers. */
  readonly graceMs?: number;
  readonly upgrade?: UpgradeOptions;
}

class ClickHouseBackend implements Backend {
  readonly name = 'ClickHouse';
  readonly db: Kysely<Tables>;
  readonly catalog: Catalog;
  readonly upgrade: Upgrade;
  readonly #inTurn = pLimit(1);
  readonly #oneRepair = pLimit(1);
  readonly #closing = new AbortController();
  readonly #watermark = new Watermark();
  readonly #trips = new WeakMap<AbortSignal, RoundTrips>();
  #repairTimer?: NodeJS.Timeout;
  #format?: number;
  #isUpgraded = false;
  #freeing = false;
  /** The texts that the writer puts into entries. */
  readonly #strings: Strings;

  constructor(
    private readonly connection: Connection,
    private readonly lease?: Lease,
    private readonly graceMs = WATERMARK_MS,
  ) {
    this.db = new Kysely({ dialect: clickHouseDialect(this.#select) });
    this.#strings = new Strings(this.db);
    this.catalog = new CatalogCopy(this.#select, this.#watermark);
    this.upgrade = new Upgrade(connection, this.db, this.#commit, this.#closing.signal);
  }

  #select = async <Row>(query: string, parameters: Parameters, signal?: AbortSignal): Promise<Row[]> => {
    // Checked on first use, not on opening: a console may start before ClickHouse, or before the writer has made the
    // tables.
    this.#format ??= await checkFormat(this.connection);
    return this.connection.rows(query, parameters, signal);
  };

  /** For lookups, which need `entries`. */
  #selectUpgraded: Send = async (query, parameters, signal) => {
    if (!this.#isUpgraded) {
      if (this.#format !== FORMAT) this.#format = await checkFormat(this.connection);
      await refuseUntilUpgraded(this.db, this.#format);
    }
    this.#isUpgraded = true;
    return this.connection.rows(query, parameters, signal);
  };

  lookups(context: LookupContext): Lookups {
    const { signal } = context;
    const trips = (signal && this.#trips.get(signal)) ?? new RoundTrips(this.#selectUpgraded, this.#watermark, signal);
    if (signal) this.#trips.set(signal, trips);
    return clickHouseLookups(trips, this.catalog, context);
  }

  get #lease(): Lease {
    if (!this.lease) throw new Error('The store is open for reading only');
    return this.lease;
  }

  async bodies(keys: readonly BodyKey[]) {
    const rows = await inChunks(keys, (some) =>
      this.db
        .withTables<Pick<StoredTables, 'bodies'>>()
        .selectFrom('bodies')
        .selectAll()
        .where('object', 'in', unique(some.map((key) => key.object)))
        .where('hash', 'in', unique(some.map((key) => key.hash)))
        .execute(),
    );
    const texts = new Map(rows.map(({ object, hash, text }) => [`${object}/${hash}`, text]));
    return keys.map(({ object, hash }) => texts.get(`${object}/${hash}`));
  }

  async commit(batch: Batch) {
    await this.#commit(async (stamp) => {
      const entries = await entriesOf(this.db, this.#strings, batch.rows);
      await writeBatch(this.connection, stamp, batch, entries);
    });
    // Only now, since the ids of a batch that fails are given out again.
    this.#strings.remember(batch.rows.strings);
  }

  #commit = (write: (stamp: Stamp) => Promise<void>) =>
    this.#inTurn(() => this.#lease.commit(write).finally(() => this.#watermark.drop()));

  recover() {
    return this.#inTurn(async () => {
      await this.#lease.recover();
      await catchUp(this.connection);
    });
  }

  async compact({ erase }: { erase: boolean }) {
    await this.#commit((stamp) => new Remover(this.connection, stamp).unusedStrings());
    // Recording waits for this call, so only a purge waits for the files to be rewritten.
    if (erase) {
      await this.#repair();
      await awaitErasure(this.connection);
    } else {
      this.#freeing = true;
      this.#repairInBackground();
    }
  }

  #repair(): Promise<void> {
    return this.#oneRepair(() => repair(this.connection, this.#lease.epoch, this.graceMs, this.#closing.signal));
  }

  #repairInBackground(): void {
    if (this.#oneRepair.pendingCount > 0) return;
    this.#repair().catch((error) => {
      if (!this.#closing.signal.aborted) log.warn(`Repair of the store was put off: ${messageOf(error)}`);
    });
  }

  repairEvery(ms: number): void {
    this.#repairTimer = setInterval(() => this.#repairInBackground(), ms).unref();
  }

  async awaitFreed() {
    if (this.#freeing) await this.#repair();
    this.#freeing = false;
  }

  size() {
    return bytesOnDisk(this.connection);
  }

  volume() {
    // A user may have no right to read `system.disks`.
    return volumeOf(this.connection).catch(() => undefined);
  }

  objectBytes(first: number, last: number) {
    return objectBytes(this.connection, first, last);
  }

  totals(noisiest: number) {
    return totalsByType(this.connection, noisiest);
  }

  check() {
    return damagedParts(this.connection);
  }

  async backup() {
    const { database } = this.connection.target;
    throw new HindsightError(
      'invalid',
      `Back up a ClickHouse store with ClickHouse's own BACKUP DATABASE ${database}.`,
    );
  }

  async close() {
    clearInterval(this.#repairTimer);
    this.#closing.abort();
    await this.#inTurn(async () => this.lease?.release());
    this.#oneRepair.clearQueue();
    await this.connection.close();
  }
}

/**
 * For reading, it sends nothing until the first read. For writing, it makes the database and its tables where they are
 * missing, and keeps every other writer out.
 */
export async function openClickHouse(
  url: string,
  mode: 'read' | 'write',
  options: ClickHouseOptions = {},
): Promise<Backend> {
  const { holder = newHolder(), predecessor, beatMs, repairMs = 600_000, copying } = options;
  if (mode === 'read') return new ClickHouseBackend(new Connection(parseTarget(url), READ_TIMEOUT_MS));
  const connection = new Connection(parseTarget(url));
  const lease = new Lease(connection, holder, beatMs);
  const backend = new ClickHouseBackend(connection, lease, options.graceMs);
  try {
    const format = await prepareSchema(connection);
    if (!copying) await refuseUnfinishedCopy(backend);
    await lease.acquire(predecessor);
    await backend.upgrade.run(format, options.upgrade);
  } catch (error) {
    if (lease.epoch > 0) await lease.release();
    await connection.close();
    throw error;
  }
  backend.repairEvery(repairMs);
  return backend;
}
