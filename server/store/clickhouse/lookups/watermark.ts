/** Repair waits this long before it deletes a row that a later batch has replaced, so a watermark holds no longer. */
export const WATERMARK_MS = 10_000;

/** Which batches were committed at some moment. */
export interface Committed {
  /** The last batch of each epoch, from epoch 1. */
  readonly batches: readonly number[];
  /** By `performance.now()`. */
  readonly asOf: number;
}

/** The newest `Committed` that was read. A statement that is told it has one table less to read. */
export class Watermark {
  #known?: Committed;
  #dropped = Number.NEGATIVE_INFINITY;

  constructor(private readonly reuseMs = 500) {}

  recent(): Committed | undefined {
    const asOf = this.#known?.asOf ?? this.#dropped;
    return asOf > this.#dropped && performance.now() - asOf < this.reuseMs ? this.#known : undefined;
  }

  /** The next statement finds out anew, also if an earlier one is still under way. */
  drop(): void {
    this.#dropped = performance.now();
  }

  /** A copy that stays where it is. */
  pinned(): Watermark {
    const copy = new Watermark(WATERMARK_MS);
    copy.#known = this.recent();
    return copy;
  }

  async renew(read: () => Promise<Record<number, number>>): Promise<void> {
    const asked = performance.now();
    const byEpoch = await read();
    const { batches: known = [], asOf = asked } = this.#known ?? {};
    const length = Object.keys(byEpoch).reduce((most, epoch) => Math.max(most, Number(epoch)), known.length || 1);
    const batches = Array.from({ length }, (_, i) => Math.max(known[i] ?? 0, byEpoch[i + 1] ?? 0));
    this.#known = { batches, asOf: Math.max(asOf, asked) };
  }
}
