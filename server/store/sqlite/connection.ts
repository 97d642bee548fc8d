import Sqlite, { type Database, type Statement } from 'better-sqlite3';
import { LRUCache } from 'lru-cache';
import { codeOf, HindsightError, messageOf } from '@/lib/errors';
import { formatOf, MIGRATIONS, migrate } from './schema';

export const BUSY_MS = 10_000;

/** A database whose statements are compiled once. */
export class Connection {
  readonly #statements = new LRUCache<string, Statement<unknown[]>>({ max: 500 });

  constructor(readonly db: Database) {}

  prepare<Row = unknown>(sql: string): Statement<unknown[], Row> {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.db.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement as Statement<unknown[], Row>;
  }

  close(): void {
    this.db.close();
  }
}

function prepareToWrite(db: Database): void {
  // Takes effect only in a file that has no table yet.
  db.pragma('auto_vacuum = INCREMENTAL');
  db.pragma('journal_mode = WAL');
  // A power cut may lose the last batches. Their offsets go with them, so the watches bring them again.
  db.pragma('synchronous = NORMAL');
  db.pragma('wal_autocheckpoint = 8000');
  db.pragma(`journal_size_limit = ${64 << 20}`);
  db.pragma('cache_size = -65536');
  migrate(db);
}

export function connect(file: string, mode: 'read' | 'write'): Connection {
  let db: Database | undefined;
  try {
    db = new Sqlite(file, { fileMustExist: mode === 'read', timeout: BUSY_MS });
    // A reader that is first to open an older store upgrades it. A read-only handle would leave its WAL files behind.
    if (formatOf(db) < MIGRATIONS.length || mode === 'write') prepareToWrite(db);
    if (mode === 'read') db.pragma('query_only = ON');
    return new Connection(db);
  } catch (cause) {
    db?.close();
    if (cause instanceof HindsightError) throw cause;
    throw new HindsightError('unreadable', `Cannot open the store ${file}: ${messageOf(cause)}.`, { cause });
  }
}

/** Holds an operating-system lock on the file until the result is called or the process dies, however it dies. */
export function lock(file: string): () => void {
  const db = new Sqlite(file, { timeout: 0 });
  try {
    db.pragma('journal_mode = MEMORY');
    db.exec('BEGIN EXCLUSIVE');
  } catch (cause) {
    db.close();
    if (codeOf(cause) !== 'SQLITE_BUSY') throw cause;
    throw new HindsightError(
      'conflict',
      `Another Hindsight is writing to this store (it holds ${file}). Stop it, or choose another folder with --data.`,
    );
  }
  return () => db.close();
}
