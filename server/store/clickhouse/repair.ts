// Deletes the rows that no reader can see any more. Answers are the same before, during and after it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from './connection';
import { layoutOf, rowsTable, TABLE_NAMES, type Table } from './layout';
import { REVISION, type Stamp } from './revisions';
import { localTable, onCluster } from './schema';

/** What had been committed at one moment, and the epoch that was writing. Earlier epochs can commit no more. */
interface Mark {
  readonly epoch: number;
  readonly commits: Stamp[];
}

async function markOf(connection: Connection, epoch: number): Promise<Mark> {
  const commits = await connection.rows<Stamp>('SELECT epoch, max(batch) AS batch FROM commits GROUP BY epoch');
  return { epoch, commits };
}

/** Literal values instead of a subquery, so that every replica deletes the same rows. */
function committedBy({ commits }: Mark): string {
  const all = [{ epoch: 0, batch: 0 }, ...commits];
  return `batch <= transform(epoch, [${all.map(({ epoch }) => epoch)}], [${all.map(({ batch }) => batch)}], toUInt64(0))`;
}

async function repairTable(connection: Connection, table: Table, mark: Mark): Promise<void> {
  const { target } = connection;
  const { key, rewritten = 'false' } = layoutOf(table);
  const local = localTable(target, rowsTable(table));
  const committed = committedBy(mark);
  const abandoned = `epoch < ${mark.epoch} AND NOT ${committed}`;
  const removal = `live = 0 AND ${committed}`;
  const [found] = await connection.rows<{ abandoned: number; removals: number; replaced: number }>(
    `SELECT countIf(${abandoned}) AS abandoned, countIf(${removal}) AS removals,
     (SELECT count() - uniqExact(${key}) FROM ${rowsTable(table)} WHERE ${rewritten}) AS replaced FROM ${rowsTable(table)}`,
  );
  const erase = (where: string) => connection.run(`ALTER TABLE ${local}${onCluster(target)} DELETE WHERE ${where}`);

  if (found?.abandoned) await erase(abandoned);
  if (found?.removals || found?.replaced) {
    // A replica that lacked a removal would keep the row, and show it again once the removal is gone.
    if (target.cluster) await connection.run(`SYSTEM SYNC REPLICA${onCluster(target)} ${local}`);
    const removed = `(${key}) IN (SELECT ${key} FROM ${local} WHERE ${removal})`;
    const suspect = found.removals ? `(${rewritten} OR ${removed})` : rewritten;
    const revisions = `SELECT ${key}, ${REVISION} AS revision, max(revision) OVER (PARTITION BY ${key}) AS newest
      FROM ${local} WHERE ${committed} AND ${suspect}`;
    const outdated = `(${key}, ${REVISION}) IN (SELECT ${key}, revision FROM (${revisions}) WHERE revision < newest)`;
    // The plain condition spares the partitions that it rules out.
    await erase(found.removals ? outdated : `${rewritten} AND ${outdated}`);
  }
  // Removals are deleted last: a mutation goes part by part, and a removed row would reappear without its removal.
  if (found?.removals) await erase(removal);
}

/** Once a replica that missed writes is back, waits until it has them, so that the writer reads nothing stale. */
export async function catchUp(connection: Connection): Promise<void> {
  const { target } = connection;
  if (!connection.missedWrites) return;
  const away = await connection.rows(
    `SELECT 1 FROM cluster('${target.cluster}', system.replicas)
     WHERE database = {database:String} AND active_replicas < total_replicas LIMIT 1`,
    { database: target.database },
  );
  if (away.length > 0) return;
  for (const table of [...TABLE_NAMES.map(rowsTable), 'commits', 'writers'])
    await connection.run(`SYSTEM SYNC REPLICA${onCluster(target)} ${localTable(target, table)} LIGHTWEIGHT`);
  connection.missedWrites = false;
}

/** For `graceMs`, a reader that knows an earlier commit still needs the rows that later ones replaced. */
export async function repair(
  connection: Connection,
  epoch: number,
  graceMs: number,
  signal: AbortSignal,
): Promise<void> {
  const mark = await markOf(connection, epoch);
  await sleep(graceMs, undefined, { signal });
  await Promise.all(TABLE_NAMES.map((table) => repairTable(connection, table, mark)));
}
