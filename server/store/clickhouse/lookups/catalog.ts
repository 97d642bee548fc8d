import pLimit from 'p-limit';
import { groupBy } from '@/lib/collections';
import type { Catalog } from '../../lookups';
import { SPACES } from '../../queries/records';
import type { RecordRow } from '../../tables';
import type { Stamp } from '../revisions';
import { RoundTrips } from './round-trips';
import type { Send } from './statement';
import type { Watermark } from './watermark';

type Revision = RecordRow & Stamp;

const IN_CATALOG = `(space IN ('${SPACES.store}', '${SPACES.sources}') OR startsWith(space, 'source/'))`;
const inOrder = (a: Stamp, b: Stamp) => a.epoch - b.epoch || a.batch - b.batch;

/** A copy of the catalog, which one round trip brings up to date. Only values that have changed are sent again. */
export class CatalogCopy implements Catalog {
  #spaces?: Map<string, Revision[]>;
  /** The newest revision in the copy. Every batch has one, since it writes the counters. */
  #newest: Stamp = { epoch: 0, batch: 0 };
  #next?: Promise<void>;
  readonly #inTurn = pLimit(1);
  readonly #trips: RoundTrips;

  constructor(
    send: Send,
    private readonly watermark: Watermark,
  ) {
    this.#trips = new RoundTrips(send, watermark);
  }

  /** Callers share the next reading that has not been sent yet. */
  refresh(): Promise<void> {
    this.#next ??= this.#inTurn(() => this.#read());
    return this.#next;
  }

  async #read(): Promise<void> {
    const [known, since] = [this.#spaces, this.#newest];
    const rows = await this.#trips.ask((q) => {
      this.#next = undefined;
      this.watermark.drop();
      const changed = `if((epoch, batch) > (${q.value(since.epoch)}, ${q.value(since.batch)}), value, '') as value`;
      return q.step<Revision>(['space', 'key', 'epoch', 'batch', changed], q.current('records', IN_CATALOG)).rows;
    });

    const { epoch, batch } = rows.toSorted(inOrder).at(-1) ?? since;
    for (const row of rows) row.value ||= known?.get(row.space)?.find(({ key }) => key === row.key)?.value ?? 'null';
    this.#spaces = groupBy(rows, ({ space }) => space);
    this.#newest = { epoch, batch };
  }

  async get<T>(space: string, key: string): Promise<T | undefined> {
    const row = (await this.#rows(space)).find((row) => row.key === key);
    return row && JSON.parse(row.value);
  }

  async list<T>(space: string): Promise<Map<string, T>> {
    return new Map((await this.#rows(space)).map(({ key, value }) => [key, JSON.parse(value)]));
  }

  async #rows(space: string): Promise<Revision[]> {
    if (!this.#spaces) await this.refresh();
    return this.#spaces?.get(space) ?? [];
  }
}
