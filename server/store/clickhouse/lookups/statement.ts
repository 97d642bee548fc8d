// One statement that answers many lookups. Each step is a scalar subquery that packs its rows into an array. ClickHouse
// runs it once and takes the array as a constant, so a later step can look up what an earlier one found, by index and
// on any shard. Most of the time goes on planning, some milliseconds for each table that is read.
import type { Expression } from 'kysely';
import type { Parameters } from '../connection';
import { compileExpression } from '../dialect';
import { layoutOf, rowsTable, type Table } from '../layout';
import { QueryParameters } from '../parameters';
import { WATERMARK_MS, type Watermark } from './watermark';

export type Send = (sql: string, parameters: Parameters, signal?: AbortSignal) => Promise<unknown[]>;

/** The rows that one step finds. */
export interface Step<Row> {
  /** An SQL array of this column's values. */
  values(column: keyof Row & string): string;
  /** Only once the statement has been answered. */
  rows(): Row[];
}

export class Statement {
  readonly #bindings = new QueryParameters();
  /** The name of each step, by its SQL. Lookups that need the same step share it. */
  readonly #steps = new Map<string, string>();
  readonly #texts = new Set<string>();
  #answer: Record<string, unknown> = {};
  #needsCommits = false;

  value = (value: unknown): string => this.#bindings.value(value);
  list = (values: readonly unknown[]): string => this.#bindings.list(values);
  sql = (expression: Expression<unknown>): string => compileExpression(expression, this.#bindings);

  /** The id of an interned text. No text has the id 0, so one that was never stored matches nothing. */
  idOf = (text: string): string => {
    this.#texts.add(text);
    return `ids[${this.value(text)}]`;
  };

  /** Committed rows, with any revisions and removals among them. */
  written(table: Table, where: string): string {
    this.#needsCommits = true;
    return `${rowsTable(table)} AS ${table} WHERE ${where} AND batch <= committed[epoch]`;
  }

  /**
   * What the table's view shows, for a third of the planning. `where` may only test what all revisions of a row
   * share, which is its key; `also` tests the rest.
   */
  current(table: Table, where: string, also = ''): string {
    const newest = `ORDER BY epoch DESC, batch DESC, live DESC LIMIT 1 BY ${layoutOf(table).key}`;
    return `(SELECT * FROM ${this.written(table, where)} ${newest}) AS ${table} WHERE live${also && ` AND ${also}`}`;
  }

  /** A column is a name, or `expression as name`. */
  step<Row>(columns: readonly string[], from: string): Step<Row> {
    const parts = columns.map((column) => column.split(' as '));
    const names = parts.map((part) => part.at(-1) as string);
    const select = `SELECT groupArray(tuple(${parts.map(([expression]) => expression)})) FROM ${from}`;
    const step = this.#steps.get(select) ?? `step${this.#steps.size + 1}`;
    this.#steps.set(select, step);

    return {
      values: (column) => `${step}.${names.indexOf(column) + 1}`,
      rows: () =>
        (this.#answer[step] as unknown[][]).map((values) => {
          const row: Record<string, unknown> = {};
          for (let i = 0; i < names.length; i++) row[names[i] as string] = values[i];
          return row as Row;
        }),
    };
  }

  #idsStep(): [select: string, name: string][] {
    if (this.#texts.size === 0) return [];
    return [
      [`SELECT maxMap(map(text, id)) FROM ${this.current('strings', `text IN ${this.list([...this.#texts])}`)}`, 'ids'],
    ];
  }

  async run(send: Send, watermark: Watermark, signal?: AbortSignal): Promise<void> {
    const steps = [...this.#idsStep(), ...this.#steps].map(([select, name]) => `, (${select}) AS ${name}`);
    const ask = async (committed: string) => {
      // `committed` is selected first, so that it is read before any table is.
      const sql = `WITH ${committed} AS committed ${steps.join('\n')} SELECT committed, ${[...this.#steps.values()]}`;
      const [answer] = await send(sql, this.#bindings.parameters, signal);
      this.#answer = answer as Record<string, unknown>;
    };
    if (!this.#needsCommits) return ask('0');

    const known = watermark.recent();
    if (known) await ask(this.list(known.batches));
    // After a longer wait, repair may have deleted rows that the statement needed.
    if (known && performance.now() - known.asOf < WATERMARK_MS) return;
    await watermark.renew(async () => {
      await ask('(SELECT maxMap(map(epoch, batch)) FROM commits)');
      return this.#answer.committed as Record<number, number>;
    });
  }
}
