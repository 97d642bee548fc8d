// How the shared queries run on SQLite.
import type { Statement } from 'better-sqlite3';
import { Kysely, SqliteDialect, type SqliteStatement } from 'kysely';
import type { StringId, Tables } from '../tables';
import type { Connection } from './connection';

const adapted = new WeakMap<Statement, SqliteStatement>();

/** The driver builds a row as an array a third faster than as an object, even with the copy that is made here. */
function readingArrays(statement: Statement<unknown[], unknown[]>): SqliteStatement {
  const names = statement
    .raw()
    .columns()
    .map(({ name }) => name);
  const toRow = (values: unknown[]) => {
    const row: Record<string, unknown> = {};
    for (let i = 0; i < names.length; i++) row[names[i] as string] = values[i];
    return row;
  };
  const all: SqliteStatement['all'] = (parameters) => statement.all(parameters).map(toRow);
  return { reader: true, all, iterate: (parameters) => all(parameters).values(), run: (some) => statement.run(some) };
}

export function kyselyOn(connection: Connection): Kysely<Tables> {
  function prepare(sql: string): SqliteStatement {
    const statement = connection.prepare<unknown[]>(sql);
    if (!statement.reader) return statement;
    const reading = adapted.get(statement) ?? readingArrays(statement);
    adapted.set(statement, reading);
    return reading;
  }
  return new Kysely({ dialect: new SqliteDialect({ database: { prepare, close: () => connection.close() } }) });
}

const MOST_VALUES = 1000;
const VALUES_OF_KEY = `
  WITH RECURSIVE steps (value) AS (
    SELECT min(value) FROM facts WHERE key = @key AND value IS NOT NULL
    UNION ALL
    SELECT (SELECT min(value) FROM facts WHERE key = @key AND value > steps.value) FROM steps WHERE value IS NOT NULL
    LIMIT ${MOST_VALUES + 1}
  ) SELECT value FROM steps WHERE value IS NOT NULL`;

/** Steps through the index from one value to the next, which SQLite's planner does not do by itself. */
export function valuesOfFact(connection: Connection, key: StringId): StringId[] | undefined {
  const values = connection.prepare<StringId>(VALUES_OF_KEY).pluck().all({ key });
  return values.length > MOST_VALUES ? undefined : values;
}
