/** Repair waits longer than this before it deletes a row that a later batch has replaced. */
export const WATERMARK_MS = 500;

/** Which batches are committed. A statement that is told so has one table less to read. */
export class Watermark {
  /** The last batch of each epoch, from epoch 1. */
  readonly #batches: number[] = [];
  #asOf = Number.NEGATIVE_INFINITY;
  #dropped = Number.NEGATIVE_INFINITY;

  recent(): readonly number[] | undefined {
    const isRecent = this.#asOf > this.#dropped && performance.now() - this.#asOf < WATERMARK_MS;
    return isRecent && this.#batches.length > 0 ? this.#batches : undefined;
  }

  /** The next statement finds out anew, also if an earlier one is still under way. */
  drop(): void {
    this.#dropped = performance.now();
  }

  async renew(read: () => Promise<Record<number, number>>): Promise<void> {
    const asked = performance.now();
    for (const [epoch, batch] of Object.entries(await read())) {
      const at = Number(epoch) - 1;
      while (this.#batches.length <= at) this.#batches.push(0);
      this.#batches[at] = Math.max(this.#batches[at] ?? 0, batch);
    }
    this.#asOf = Math.max(this.#asOf, asked);
  }
}
