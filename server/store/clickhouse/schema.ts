import { HindsightError } from '@/lib/errors';
import { Connection, lacksStore } from './connection';
import { layoutOf, rowsTable, TABLE_NAMES, type Table } from './layout';
import { currentRows, STAMP_COLUMNS } from './revisions';
import type { ClickHouseTarget } from './target';

export const FORMAT = 2;

/** A commit must not outlive its rows in a power cut. With that, replaced parts need not linger, as a purge requires. */
const DURABLE = `fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1,
  old_parts_lifetime = 1, cleanup_delay_period = 2, cleanup_delay_period_random_add = 1, max_cleanup_delay_period = 3`;

interface Definition {
  readonly name: string;
  readonly columns: string[];
  /** Keeps the row with the highest value of this column. */
  readonly replacingBy?: string;
  readonly order: string;
  readonly partition?: string;
  readonly shard: string;
  readonly rowsPerMark?: number;
  readonly bytesPerBlock?: number;
}

const CONTROL: Definition[] = [
  { name: 'commits', columns: ['epoch UInt32', 'batch UInt64'], replacingBy: 'batch', order: 'epoch', shard: 'epoch' },
  {
    name: 'writers',
    columns: ['epoch UInt32', 'holder String', 'released UInt8', 'seen DateTime64(3) DEFAULT now64(3)'],
    replacingBy: 'seen',
    order: 'epoch, holder, released',
    shard: 'epoch',
  },
];

function definitionOf(table: Table): Definition {
  const { columns, key, alsoBy, partition, shard, rowsPerMark = 2048, bytesPerBlock } = layoutOf(table);
  const declared = Object.entries({ ...columns, ...STAMP_COLUMNS }).map(([name, type]) => `${name} ${type}`);
  if (table === 'bodies') declared.push('written Date DEFAULT today()');
  if (alsoBy) declared.push(`PROJECTION by_${alsoBy[0]} (SELECT * ORDER BY (${alsoBy.join(', ')}))`);
  return {
    name: rowsTable(table),
    columns: declared,
    order: key.join(', '),
    partition,
    shard,
    rowsPerMark,
    bytesPerBlock,
  };
}

export const onCluster = ({ cluster }: ClickHouseTarget): string => (cluster ? ` ON CLUSTER "${cluster}"` : '');

/** The MergeTree table itself. On a cluster, `name` is a Distributed table over one of these for each shard. */
export const localTable = ({ database, cluster }: ClickHouseTarget, name: string): string =>
  `"${database}".${name}${cluster ? '_local' : ''}`;

function createTable(target: ClickHouseTarget, definition: Definition): string[] {
  const { database, cluster } = target;
  const {
    name,
    columns,
    replacingBy,
    order,
    partition,
    shard,
    rowsPerMark = 8192,
    bytesPerBlock = 65_536,
  } = definition;
  const family = `${cluster ? 'Replicated' : ''}${replacingBy ? 'Replacing' : ''}MergeTree`;
  const replica = cluster ? [`'/clickhouse/tables/{shard}/${database}/${name}'`, "'{replica}'"] : [];
  const local = `CREATE TABLE IF NOT EXISTS ${localTable(target, name)}${onCluster(target)} (${columns.join(', ')})
    ENGINE = ${family}(${[...replica, ...(replacingBy ? [replacingBy] : [])].join(', ')})
    ${partition ? `PARTITION BY ${partition}` : ''} ORDER BY (${order})
    SETTINGS index_granularity = ${rowsPerMark}, min_compress_block_size = ${bytesPerBlock}, ${DURABLE}`;
  if (!cluster) return [local];
  const distributed = `CREATE TABLE IF NOT EXISTS "${database}".${name}${onCluster(target)} AS ${localTable(target, name)}
    ENGINE = Distributed('${cluster}', '${database}', '${name}_local', ${shard})`;
  return [local, distributed];
}

const view = (target: ClickHouseTarget, name: string, select: string) =>
  `"${target.database}".${name}${onCluster(target)} AS ${select}`;

/** Those that are missing. */
export async function createTables(connection: Connection): Promise<void> {
  const { target } = connection;
  const statements = [
    ...[...CONTROL, ...TABLE_NAMES.map(definitionOf)].flatMap((definition) => createTable(target, definition)),
    ...TABLE_NAMES.map(
      (table) => `CREATE VIEW IF NOT EXISTS ${view(target, table, currentRows(target.database, table))}`,
    ),
  ];
  for (const statement of statements) await connection.run(statement);
}

/** What follows `CREATE VIEW`. It is made last, so a store that has a format has all its tables. */
export const formatView = (target: ClickHouseTarget): string =>
  view(target, 'hindsight', `SELECT ${FORMAT} AS format, '${target.cluster ?? ''}' AS cluster`);

/** Returns the store's format. It only reads, so a store that it refuses is left untouched. */
export async function checkFormat(connection: Connection): Promise<number> {
  const { database, cluster = '' } = connection.target;
  const [made] = await connection.rows<{ format: number; cluster: string }>('SELECT format, cluster FROM hindsight');
  if (!made || made.format > FORMAT) {
    throw new HindsightError(
      'unreadable',
      `The database ${database} was written by a newer Hindsight (format ${made?.format}; this one reads ${FORMAT}). It was left untouched: upgrade Hindsight.`,
    );
  }
  if (made.cluster !== cluster) {
    const how = made.cluster ? `with ?cluster=${made.cluster}` : 'without a cluster';
    throw new HindsightError(
      'unreadable',
      `The store in the database ${database} was made ${how}. Open it the same way.`,
    );
  }
  return made.format;
}

async function createDatabase(target: ClickHouseTarget): Promise<void> {
  const server = new Connection({ ...target, database: 'system' });
  try {
    const { database } = target;
    // A user may have been given a database, and no right to create one.
    const found = await server.rows('SELECT 1 FROM system.databases WHERE name = {database:String}', { database });
    if (found.length === 0) await server.run(`CREATE DATABASE IF NOT EXISTS "${database}"${onCluster(target)}`);
  } finally {
    await server.close();
  }
}

async function refuseForeignTables(connection: Connection): Promise<void> {
  const { database, cluster } = connection.target;
  const tables = await connection.rows<{ name: string }>(
    'SELECT name FROM system.tables WHERE database = {database:String}',
    { database },
  );
  if (tables.length === 0 || tables.some(({ name }) => name === (cluster ? 'commits_local' : 'commits'))) return;
  throw new HindsightError(
    'unreadable',
    `The database ${database} holds tables that are not Hindsight's. Name an empty or a new one in the ClickHouse URL.`,
  );
}

/** Makes the store unless it exists, and returns its format. */
export async function prepareSchema(connection: Connection): Promise<number> {
  try {
    return await checkFormat(connection);
  } catch (error) {
    if (!lacksStore(error)) throw error;
    await createDatabase(connection.target);
    await refuseForeignTables(connection);
    await createTables(connection);
    await connection.run(`CREATE VIEW IF NOT EXISTS ${formatView(connection.target)}`);
    return FORMAT;
  }
}
