// Searches for edits, whatever their objects are called.
import type { EditWithVersion, ObjectScope, WithObjects } from '../../lookups';
import type { EditFilter } from '../../reader';
import { type EditRow, OBJECT_COLUMNS, type ObjectRow, type VersionRow } from '../../tables';
import { columnsOf } from '../layout';
import { joinedInScope, splitJoined } from './objects';
import type { Statement } from './statement';
import { NEWEST_FIRST, within } from './versions';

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
