// The objects that write the most versions, each with a rule that would quiet it.
import { collect, groupBy } from '@/lib/collections';
import { diffJson } from '@/lib/diff';
import { parseJson } from '@/lib/json';
import type { Output } from '@/lib/operations';
import { suggestRule } from '../filter/suggest';
import type { Backend, TypeTotals } from '../store/backend';
import { intactBodies } from '../store/documents';
import type { Lookups } from '../store/lookups';
import { objectsById } from '../store/queries/objects';
import { inOrder } from '../store/queries/versions';
import { Strings } from '../store/strings';
import { ALL_TIME, type ObjectRow } from '../store/tables';

/** For each source. */
export const NOISIEST = 8;
const SAMPLE = 20;

type Noisy = Output<'status'>['clusters'][number]['noisiest'][number];

/** The fields that changed in at least half of the object's latest versions. */
async function restlessPaths(lookups: Lookups, object: ObjectRow): Promise<string[]> {
  const sample = await lookups.versionRange({ objects: [object], window: ALL_TIME, newestFirst: true, limit: SAMPLE });
  const bodies = await intactBodies(lookups, sample.sort(inOrder));
  const documents = collect(bodies, (body) => (body === undefined ? [] : [parseJson(body)]));
  const paths = documents
    .slice(1)
    .flatMap((document, i) => diffJson(documents[i], document).map((change) => change.path));
  const ranked = [...groupBy(paths, (path) => path)].sort(([, a], [, b]) => b.length - a.length);
  return ranked.filter(([, times], i) => i === 0 || times.length * 2 >= documents.length - 1).map(([path]) => path);
}

const noisiestOf = (types: readonly TypeTotals[]) =>
  types
    .flatMap(({ noisiest }) => noisiest)
    .filter(([, versions]) => versions > 2)
    .sort(([a, few], [b, many]) => many - few || a - b)
    .slice(0, NOISIEST);

/** By source, the noisiest first. `totals` holds the types of each source. */
export async function noisiestObjects(
  backend: Backend,
  totals: readonly TypeTotals[][],
): Promise<Map<number, Noisy[]>> {
  // Lookups that are given the same signal share their round trips.
  const shared = { strings: new Strings(backend.db), signal: new AbortController().signal };
  const counts = new Map(totals.flatMap(noisiestOf));
  const objects = await objectsById(backend.db, counts.keys());
  const versionsOf = ({ id }: ObjectRow) => counts.get(id) ?? 0;
  const describe = async (object: ObjectRow): Promise<Noisy> => ({
    type: object.type,
    namespace: object.namespace || null,
    name: object.name,
    versions: versionsOf(object),
    rule: suggestRule(object, await restlessPaths(backend.lookups({ ...shared, source: object.source }), object)),
  });

  const found = new Map<number, Noisy[]>();
  objects.sort((a, b) => versionsOf(b) - versionsOf(a) || a.id - b.id);
  for (const [source, own] of groupBy(objects, (object) => object.source))
    found.set(source, await Promise.all(own.map(describe)));
  return found;
}
