import type { Kysely } from 'kysely';
import { unique } from '@/lib/collections';
import type { Buckets } from '@/lib/histogram';
import { parseJson } from '@/lib/json';
import type { Change } from '@/lib/model';
import type { Edit, EditFilter } from '../reader';
import type { Strings } from '../strings';
import type { Tables } from '../tables';
import { inChunks } from './chunked';
import { bucketOf, type Condition } from './conditions';
import { withObjects } from './objects';

type Db = Kysely<Tables>;

function matchingEdits(db: Db, where: Condition, { window, echoes }: EditFilter, objects?: number[]) {
  const query = db
    .selectFrom('edits')
    .crossJoin('objects')
    .whereRef('objects.id', '=', 'edits.object')
    .where('edits.time', '>=', window.from)
    .where('edits.time', '<=', window.to)
    .where(where);
  const wanted = echoes ? ([0, 1] as const) : ([0] as const);
  // With objects named, the addition keeps the planner on their own rows and off the index by time.
  return objects
    ? query.where('edits.object', 'in', objects).where((eb) => eb(eb('edits.echo', '+', 0), 'in', wanted))
    : query.where('edits.echo', 'in', wanted);
}

function eachPart<Row>({ objects }: EditFilter, query: (some?: number[]) => Promise<Row[]>): Promise<Row[]> {
  return objects ? inChunks(unique(objects.map((object) => object.id)), query) : query();
}

export async function findEdits(
  db: Db,
  strings: Strings,
  where: Condition,
  filter: EditFilter,
  limit: number,
): Promise<Edit[]> {
  const found = await eachPart(filter, (some) =>
    matchingEdits(db, where, filter, some)
      .selectAll('edits')
      .orderBy('edits.time', 'desc')
      .orderBy('edits.seq', 'desc')
      .limit(limit)
      .execute(),
  );
  const rows = found.sort((a, b) => b.time - a.time || b.seq - a.seq).slice(0, limit);
  const seqs = rows.map((row) => row.seq);
  const origins = await inChunks(seqs, (some) =>
    db
      .selectFrom('versions')
      .select(['seq', 'manager', 'resourceVersion', 'notBefore'])
      .where('seq', 'in', some)
      .execute(),
  );
  const versions = new Map(origins.map((row) => [row.seq, row]));
  const text = await strings.texts(origins.map((version) => version.manager));
  return (await withObjects(db, rows, filter.objects)).map(([object, { seq, time, action, echo, changes }]) => {
    const { manager, resourceVersion = '', notBefore = null } = versions.get(seq) ?? {};
    const decoded = parseJson(changes) as [Change['path'], Change['before'], Change['after']][];
    return {
      object,
      seq,
      time,
      action,
      echo: echo === 1,
      resourceVersion,
      notBefore,
      manager: manager == null ? null : text(manager),
      changes: decoded.map(([path, before, after]) => ({ path, before, after })),
    };
  });
}

export async function countEdits(db: Db, where: Condition, filter: EditFilter, buckets: Buckets) {
  const rows = await eachPart(filter, (some) =>
    matchingEdits(db, where, filter, some)
      .select((eb) => [bucketOf('edits.time', buckets).as('bucket'), eb.fn.countAll<number>().as('count')])
      .groupBy('bucket')
      .execute(),
  );
  const counts = new Map<number, number>();
  for (const { bucket, count } of rows) counts.set(bucket, (counts.get(bucket) ?? 0) + count);
  return counts;
}
