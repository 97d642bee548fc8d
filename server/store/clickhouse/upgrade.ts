// From format 1 to format 2, which adds `entries`. Recording goes on meanwhile, and an upgrade that was cut off resumes.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Kysely } from 'kysely';
import { HindsightError, messageOf } from '@/lib/errors';
import { log } from '../../system/log';
import { recordsIn, SPACES } from '../queries/records';
import type { Tables } from '../tables';
import { type Connection, isDenied } from './connection';
import { ENTRY_SOURCES, insertEntries, objectColumnOf } from './entries/select';
import { rowsTable } from './layout';
import type { Stamp } from './revisions';
import { createTables, FORMAT, formatView, localTable, onCluster } from './schema';

/** The objects whose ids lie above `done`, up to `last`, have yet to get their entries. */
interface Backlog {
  readonly done: number;
  readonly last: number;
}

export interface UpgradeOptions {
  /** After this, the rest is done in the background. */
  readonly waitMs?: number;
  /** Recording waits for one step at a time. */
  readonly objectsPerStep?: number;
  readonly retryMs?: number;
}

const BACKLOG = { space: SPACES.store, key: 'upgrade' } as const;

const backlogOf = (db: Kysely<Tables>) => recordsIn(db).get<Backlog>(BACKLOG.space, BACKLOG.key);

/** Half of the entries would give wrong answers. */
export async function refuseUntilUpgraded(db: Kysely<Tables>, format: number): Promise<void> {
  const backlog = format === FORMAT ? await backlogOf(db) : undefined;
  if (format === FORMAT && !backlog) return;
  const state = backlog
    ? `is being upgraded to format ${FORMAT}, of which ${Math.floor((100 * backlog.done) / backlog.last)}% is done`
    : `needs an upgrade to format ${FORMAT}`;
  throw new HindsightError(
    'unavailable',
    `The store ${state}. "hindsight serve" does that by itself when it writes to the store.`,
  );
}

export class Upgrade {
  constructor(
    private readonly connection: Connection,
    private readonly db: Kysely<Tables>,
    private readonly commit: (write: (stamp: Stamp) => Promise<void>) => Promise<void>,
    private readonly closing: AbortSignal,
  ) {}

  async run(format: number, { waitMs = 10_000, ...pace }: UpgradeOptions = {}): Promise<void> {
    if (format < FORMAT) await this.#begin();
    const backlog = await backlogOf(this.db);
    if (!backlog) return;
    log.warn(`Upgrading the store to format ${FORMAT}. This happens once.`);
    await Promise.race([this.#workOff(backlog, pace), sleep(waitMs, undefined, { ref: false })]);
  }

  /** Each step may run again, and the older release can use the store until the last. */
  async #begin(): Promise<void> {
    const { connection } = this;
    const { target } = connection;
    await createTables(connection);
    const [objects] = await connection.rows<{ last: number }>(`SELECT max(id) AS last FROM ${rowsTable('objects')}`);
    await this.commit((stamp) => this.#save(stamp, { done: 0, last: objects?.last ?? 0 }));

    try {
      const edges = `${localTable(target, rowsTable('edges'))}${onCluster(target)}`;
      await connection.run(`ALTER TABLE ${edges} DROP PROJECTION IF EXISTS by_target`);
      await connection.run(`CREATE OR REPLACE VIEW ${formatView(target)}`);
    } catch (cause) {
      if (!isDenied(cause)) throw cause;
      throw new HindsightError(
        'unreadable',
        `The store needs an upgrade to format ${FORMAT}. For that, grant its user ALTER DROP PROJECTION, DROP VIEW and DROP TABLE on ${target.database}.*, and start again.`,
        { cause },
      );
    }
  }

  async #workOff(
    { done, last }: Backlog,
    { objectsPerStep = 20_000, retryMs = 10_000 }: UpgradeOptions,
  ): Promise<void> {
    for (let step = objectsPerStep; done < last && !this.closing.aborted; ) {
      const upTo = Math.min(last, done + step);
      try {
        await this.commit(async (stamp) => {
          await this.#insertEntries(stamp, done, upTo);
          await this.#save(stamp, { done: upTo, last });
        });
        done = upTo;
        step = Math.min(objectsPerStep, 2 * step);
      } catch (error) {
        // Objects with long histories may be too much for ClickHouse's memory at once.
        step = Math.ceil((upTo - done) / 2);
        if (!this.closing.aborted) log.warn(`The upgrade of the store was put off: ${messageOf(error)}`);
        await sleep(retryMs, undefined, { ref: false });
      }
    }
  }

  async #insertEntries(stamp: Stamp, above: number, upTo: number): Promise<void> {
    for (const table of ENTRY_SOURCES) {
      const object = objectColumnOf(table);
      const range = `${object} > {above:Int64} AND ${object} <= {upTo:Int64}`;
      const from = `${table} WHERE ${range}${table === 'versions' ? ' AND repeated = 0' : ''}`;
      await this.connection.run(insertEntries(table, from, 1), { ...stamp, above, upTo });
    }
  }

  /** A backlog that is empty is removed. */
  #save({ epoch, batch }: Stamp, backlog: Backlog): Promise<void> {
    const live = Number(backlog.done < backlog.last);
    const row = [epoch, batch, live, BACKLOG.space, BACKLOG.key, JSON.stringify(backlog)];
    return this.connection.insert(rowsTable('records'), ['epoch', 'batch', 'live', 'space', 'key', 'value'], [row]);
  }
}
