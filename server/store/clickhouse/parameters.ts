import { chunks } from '@/lib/collections';
import type { Parameters } from './connection';

/** ClickHouse takes 1,000 fields of 128 KB in a request, and a character may need four bytes once it is escaped. */
const FIELD_CHARACTERS = 30_000;
const LONE_VALUES = 300;
const PACK = { values: 50, characters: FIELD_CHARACTERS / 50 - 4 };

/** ClickHouse refuses the escape of a lone surrogate. SQLite stores the same replacement character. */
export const wellFormed = (value: unknown): unknown =>
  typeof value === 'string' ? value.replace(/\p{Surrogate}/gu, '\ufffd') : value;

function typeOf(value: unknown): string {
  if (typeof value === 'string') return 'String';
  if (typeof value === 'number') return Number.isSafeInteger(value) ? 'Int64' : 'Float64';
  if (typeof value === 'boolean') return 'Bool';
  if (value === null) return 'Nullable(Nothing)';
  throw new TypeError(`Cannot bind a ${typeof value}`);
}

const lengthOf = (value: unknown) => String(value).length + 4;

/** A value that is too long for any field gets a group to itself. */
function runsThatFit(values: readonly unknown[]): unknown[][] {
  const runs: unknown[][] = [];
  let room = 0;
  for (const value of values) {
    if (lengthOf(value) > room) {
      runs.push([]);
      room = FIELD_CHARACTERS;
    }
    runs.at(-1)?.push(value);
    room -= lengthOf(value);
  }
  return runs.length > 0 ? runs : [[]];
}

/** Binds values, and gives the expression that stands for each. No value ever becomes part of the statement. */
export class QueryParameters {
  readonly parameters: Parameters = {};
  readonly #known = new Map<unknown, string>();
  readonly #lists = new Map<string, string>();
  readonly #packs = new Map<string, { field: string; values: unknown[] }>();
  #fields = 0;

  value(value: unknown): string {
    const expression = this.#known.get(value) ?? this.#bind(value);
    this.#known.set(value, expression);
    return expression;
  }

  /** The right side of `IN`, for values of one type. */
  list(values: readonly unknown[]): string {
    const key = JSON.stringify(values);
    const expression = this.#lists.get(key) ?? this.#bindList(values);
    this.#lists.set(key, expression);
    return expression;
  }

  #bindList(values: readonly unknown[]): string {
    const type = `Array(${typeOf(values[0] ?? '')})`;
    const arrays = runsThatFit(values).map((run) =>
      lengthOf(run[0]) > FIELD_CHARACTERS ? `[${this.value(run[0])}]` : this.#field(run, type),
    );
    return arrays.length > 1 ? `arrayConcat(${arrays.join(', ')})` : arrays.join();
  }

  #bind(value: unknown): string {
    if (typeof value === 'string' && value.length > FIELD_CHARACTERS) {
      const pieces = chunks([...value], FIELD_CHARACTERS).map((piece) => this.#field(piece.join(''), 'String'));
      return `concat(${pieces.join(', ')})`;
    }
    const alone = this.#fields < LONE_VALUES || lengthOf(value) > PACK.characters;
    return alone ? this.#field(value, typeOf(value)) : this.#pack(value);
  }

  /** Values beyond the first few hundred share fields. */
  #pack(value: unknown): string {
    const type = typeOf(value);
    let pack = this.#packs.get(type);
    if (!pack || pack.values.length >= PACK.values) {
      const values: unknown[] = [];
      pack = { values, field: this.#field(values, `Array(${type})`) };
      this.#packs.set(type, pack);
    }
    return `${pack.field}[${pack.values.push(value)}]`;
  }

  #field(value: unknown, type: string): string {
    const name = `p${++this.#fields}`;
    this.parameters[name] = value;
    return `{${name}:${type}}`;
  }
}
