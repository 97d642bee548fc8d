// Searches for facts, whatever their objects are called.
import type { Lookups, ObjectScope } from '../../lookups';
import { keepInScope } from '../../queries/in-scope';
import type { FactFilter } from '../../reader';
import { ALL_TIME, type FactTableRow } from '../../tables';
import { columnsOf } from '../layout';
import { countByBucket } from './buckets';
import { byKey, firstJoined, joinedInScope, objectsWithIds, splitJoined } from './objects';
import type { RoundTrips } from './round-trips';
import type { Statement, Step } from './statement';
import { NEWEST_FIRST, within } from './versions';

interface Search {
  readonly scope: ObjectScope;
  readonly filter: FactFilter;
}

const ofKey = (q: Statement, { key, about }: FactFilter) =>
  `key = ${q.idOf(key)}${about === undefined ? '' : ` AND about = ${q.idOf(about)}`}`;

const ofValues = (q: Statement, { values }: FactFilter) =>
  values ? `value IN [${['0', ...values.map(q.idOf)]}]` : 'value IS NOT NULL';

const transitions = (q: Statement, scope: ObjectScope, filter: FactFilter) =>
  joinedInScope(q, scope, 'facts', `${ofKey(q, filter)} AND ${within(q, filter.window)}`, ofValues(q, filter));

/** It may also find objects that are out of scope. */
function holders(q: Statement, { scope, filter }: Search): Step<{ object: number; time: number }> {
  const { since = ALL_TIME.from, window } = filter;
  // With no `since` this sorts all the past of a key, so other objects' rows are dropped first.
  const owners =
    filter.since === undefined ? ` AND object GLOBAL IN (SELECT id FROM ${q.written('objects', byKey(q, scope))})` : '';
  const rows = q.current('facts', `${ofKey(q, filter)} AND ${within(q, { from: since, to: window.to })}${owners}`);
  const lastBefore = `LIMIT 1 BY object, about, if(time < ${q.value(window.from)}, 0, seq)`;
  return q.step(
    ['object', 'time'],
    `(SELECT * FROM ${rows} ORDER BY ${NEWEST_FIRST} ${lastBefore}) WHERE ${ofValues(q, filter)}`,
  );
}

function holdersWithObjects(q: Statement, searches: Search[]) {
  const steps = new Map(searches.map((search) => [search, holders(q, search)]));
  const ids = `arrayConcat(${[...steps.values()].map((step) => step.values('object'))})`;
  const objects = objectsWithIds(q, ids);
  return () => ({ steps, objects: objects.rows() });
}

export const factSearches = (trips: RoundTrips): Pick<Lookups, 'findFacts' | 'withFact' | 'countFacts'> => ({
  findFacts: (scope, filter, limit) =>
    trips.ask((q) => {
      const step = firstJoined<FactTableRow>(q, columnsOf('facts'), transitions(q, scope, filter), NEWEST_FIRST, limit);
      return () => splitJoined<FactTableRow>(step.rows());
    }),
  async withFact(scope, filter) {
    const search = { scope, filter };
    const { steps, objects } = await trips.gather('holders', search, holdersWithObjects);
    return { rows: steps.get(search)?.rows() ?? [], objects: keepInScope(scope, objects) };
  },
  countFacts: (scope, filter, buckets) =>
    trips.ask((q) => countByBucket(q, transitions(q, scope, filter), buckets).rows),
});
