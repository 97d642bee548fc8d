import type { Buckets } from '@/lib/histogram';
import type { BucketCount } from '../../lookups';
import { bucketOf } from '../../queries/conditions';
import type { Statement, Step } from './statement';

export function countByBucket(q: Statement, rows: string, buckets: Buckets): Step<BucketCount> {
  const counts = `SELECT ${q.sql(bucketOf('time', buckets))} AS bucket, count() AS count FROM ${rows} GROUP BY bucket`;
  return q.step(['bucket', 'count'], `(${counts})`);
}
