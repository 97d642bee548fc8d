import { chunks } from '@/lib/collections';
import { type Send, Statement } from './statement';
import { WATERMARK_MS, type Watermark } from './watermark';

/** Adds its steps to a statement, and returns how to read its result once that is answered. */
export type Lookup<T> = (statement: Statement) => () => T;

interface Waiting {
  readonly lookup: Lookup<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** A statement's steps run one after another, so more lookups than this go side by side in several. */
const LOOKUPS_PER_STATEMENT = 24;
/** It leaves the last statement time to finish. */
const PIN_MS = 0.8 * WATERMARK_MS;

/** Sends the lookups that one operation starts in one turn of the event loop as one statement. */
export class RoundTrips {
  readonly #waiting: Waiting[] = [];
  readonly #gathering = new Map<unknown, { items: unknown[]; result: Promise<unknown> }>();
  #pin?: { watermark: Watermark; until: number };

  constructor(
    private readonly send: Send,
    private readonly watermark: Watermark,
    private readonly signal?: AbortSignal,
  ) {}

  /** For some seconds, all statements see the same batches. An operation does this only once. */
  pin(): void {
    this.#pin ??= { watermark: this.watermark.pinned(), until: performance.now() + PIN_MS };
  }

  get isPinned(): boolean {
    return performance.now() < (this.#pin?.until ?? 0);
  }

  ask<T>(lookup: Lookup<T>): Promise<T> {
    if (this.#waiting.length === 0) setImmediate(() => this.#flush());
    return new Promise((resolve, reject) => this.#waiting.push({ lookup, resolve, reject }));
  }

  /** Those who give the same key in one turn share one lookup, and each gets the result for all their items. */
  gather<Item, T>(key: unknown, item: Item, lookup: (statement: Statement, items: Item[]) => () => T): Promise<T> {
    const items: Item[] = [];
    const group = this.#gathering.get(key) ?? { items, result: this.ask((statement) => lookup(statement, items)) };
    this.#gathering.set(key, group);
    group.items.push(item);
    return group.result as Promise<T>;
  }

  #flush(): void {
    this.#gathering.clear();
    for (const together of chunks(this.#waiting.splice(0), LOOKUPS_PER_STATEMENT)) {
      this.#run(together).catch((error) => {
        for (const { reject } of together) reject(error);
      });
    }
  }

  async #run(together: Waiting[]): Promise<void> {
    this.signal?.throwIfAborted();
    const statement = new Statement();
    const results = together.map(({ lookup }) => lookup(statement));

    await statement.run(this.send, (this.isPinned && this.#pin?.watermark) || this.watermark, this.signal);
    for (const [i, { resolve }] of together.entries()) resolve(results[i]?.());
  }
}
