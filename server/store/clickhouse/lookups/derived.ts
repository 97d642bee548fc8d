// Searches for facts and edits, whatever their objects are called.
import type { Buckets } from '@/lib/histogram';
import type { Window } from '@/lib/model';
import type { BucketCount, EditWithVersion, ObjectScope, WithObjects } from '../../lookups';
import { bucketOf } from '../../queries/conditions';
import type { Transitions } from '../../queries/facts';
import type { EditFilter } from '../../reader';
import {
  ALL_TIME,
  type EditRow,
  type FactTableRow,
  OBJECT_COLUMNS,
  type ObjectRow,
  type VersionRow,
} from '../../tables';
import { columnsOf } from '../layout';
import { byKey, firstJoined, joinedInScope, splitJoined } from './objects';
import type { Statement, Step } from './statement';
import { NEWEST_FIRST, within } from './versions';

/** A search for facts, with its texts as ids. */
export interface FactSearch extends Transitions {
  readonly scope: ObjectScope;
  readonly window: Window;
  readonly since?: number;
}

const ofKey = (q: Statement, { key, about }: FactSearch) =>
  `key = ${q.value(key)}${about === undefined ? '' : ` AND about = ${q.value(about)}`}`;

const ofValues = (q: Statement, { values }: FactSearch) =>
  values ? `value IN ${q.list([0, ...values])}` : 'value IS NOT NULL';

export const transitions = (q: Statement, search: FactSearch) =>
  joinedInScope(q, search.scope, 'facts', `${ofKey(q, search)} AND ${within(q, search.window)}`, ofValues(q, search));

export function findFacts(q: Statement, search: FactSearch, limit: number) {
  const step = firstJoined<FactTableRow>(q, columnsOf('facts'), transitions(q, search), NEWEST_FIRST, limit);
  return () => splitJoined<FactTableRow>(step.rows());
}

/** It may also find objects that are out of scope. */
export function withFact(q: Statement, search: FactSearch): Step<{ object: number; time: number }> {
  const { since = ALL_TIME.from, window, scope } = search;
  // With no `since` this sorts all the past of a key, so other objects' rows are dropped first.
  const owners =
    search.since === undefined ? ` AND object GLOBAL IN (SELECT id FROM ${q.written('objects', byKey(q, scope))})` : '';
  const rows = q.current('facts', `${ofKey(q, search)} AND ${within(q, { from: since, to: window.to })}${owners}`);
  const lastBefore = `LIMIT 1 BY object, about, if(time < ${q.value(window.from)}, 0, seq)`;
  return q.step(
    ['object', 'time'],
    `(SELECT * FROM ${rows} ORDER BY ${NEWEST_FIRST} ${lastBefore}) WHERE ${ofValues(q, search)}`,
  );
}

/** Named objects have been chosen already, so only a search joins the table of objects. */
export function matchingEdits(q: Statement, scope: ObjectScope, { window, objects, echoes }: EditFilter): string {
  const also = echoes ? '' : 'echo = 0';
  if (!objects) return joinedInScope(q, scope, 'edits', within(q, window), also);
  return q.current('edits', `${within(q, window)} AND object IN ${q.list(objects.map(({ id }) => id))}`, also);
}

export function findEdits(q: Statement, scope: ObjectScope, filter: EditFilter, limit: number) {
  const columns = [...columnsOf('edits'), ...(filter.objects ? [] : OBJECT_COLUMNS)];
  const newest = `(SELECT * FROM ${matchingEdits(q, scope, filter)} ORDER BY ${NEWEST_FIRST} LIMIT ${q.value(limit)})`;
  const edits = q.step<EditRow & ObjectRow>(columns, newest);
  const versions = q.step<Pick<VersionRow, 'seq' | 'manager' | 'resourceVersion' | 'notBefore'>>(
    ['seq', 'manager', 'resourceVersion', 'notBefore'],
    q.current('versions', `seq IN ${edits.values('seq')}`),
  );

  return (): WithObjects<EditWithVersion> => {
    const bySeq = new Map(versions.rows().map((version) => [version.seq, version]));
    const rows = edits.rows().flatMap((edit) => {
      const version = bySeq.get(edit.seq);
      return version ? [{ ...edit, ...version }] : [];
    });
    return filter.objects ? { rows, objects: [] } : splitJoined<EditWithVersion>(rows);
  };
}

export function countByBucket(q: Statement, rows: string, buckets: Buckets): Step<BucketCount> {
  const counts = `SELECT ${q.sql(bucketOf('time', buckets))} AS bucket, count() AS count FROM ${rows} GROUP BY bucket`;
  return q.step(['bucket', 'count'], `(${counts})`);
}
