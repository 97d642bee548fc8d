import { record } from '@/lib/fields';
import { type Slot, slotKey, type Window } from '@/lib/model';
import { formatSelector, toSelector } from '@/lib/selector';
import { type Influence, influenceOf } from '../../derive';
import type { Edge, Reader, StoredObject } from '../../store/reader';
import type { Dangling } from './dangling';
import { type HealthSpan, spansOf } from './health';
import { isRule, matchNames, matchRules } from './resolve';
import { walk } from './walk';
import { distinct, type ResolvedEdge, WindowCache } from './window-cache';

export type { HealthSpan } from './health';

export interface GraphNode {
  readonly id: string;
  /** For a selector that matches nothing, the name is the selector. */
  readonly slot: Slot;
  readonly object?: StoredObject;
  readonly presence: 'present' | Dangling['presence'];
  /** Empty unless it is present. */
  readonly spans: HealthSpan[];
  /** The id of its controlling owner, if that is among the nodes. */
  readonly owner?: string;
  /** The name of a Pod's Node. */
  readonly node?: string;
}

export interface GraphEdge {
  readonly source: string;
  readonly target: string;
  readonly relation: string;
  readonly path: string;
  readonly influence: Influence;
  readonly from: number;
  readonly to: number | null;
}

export interface Neighbourhood {
  readonly nodes: GraphNode[];
  readonly edges: GraphEdge[];
  readonly truncated: boolean;
}

export interface Extent {
  /** 0 gives the subjects alone. The default reaches from a Service to its autoscaler. */
  readonly depth?: number;
  readonly budget?: number;
  /** Objects to show wherever the walk ends. */
  readonly include?: readonly StoredObject[];
}

function absentSlot({ target, detail }: Edge): Slot {
  const selector = formatSelector(toSelector(record(detail, 'selector')));
  return selector ? { ...target, name: selector } : target;
}

const absentId = ({ edge, presence }: Dangling) => `${presence}:${slotKey(absentSlot(edge))}`;

function toEdge({ edge, from, to }: ResolvedEdge | Dangling, target: string, window: Window): GraphEdge {
  const { object, relation, path } = edge;
  return {
    source: String(object.id),
    target,
    relation,
    path,
    influence: influenceOf(relation),
    from,
    to: to > window.to ? null : to,
  };
}

/** One edge for as long as two nodes stood in one relation, through however many fields. */
function merged(edges: GraphEdge[]): GraphEdge[] {
  const latest = new Map<string, number>();
  const result: GraphEdge[] = [];
  for (const edge of edges.toSorted((a, b) => a.from - b.from)) {
    const key = `${edge.source} ${edge.target} ${edge.relation}`;
    const index = latest.get(key) ?? -1;
    const earlier = result[index];
    if (!earlier || (earlier.to !== null && earlier.to < edge.from)) latest.set(key, result.push(edge) - 1);
    else if (earlier.to !== null)
      result[index] = { ...earlier, to: edge.to === null ? null : Math.max(earlier.to, edge.to) };
  }
  return result;
}

/** The objects that are worth drawing around the subjects, with every relation among them. */
export async function neighbourhood(
  reader: Reader,
  subjects: readonly StoredObject[],
  window: Window,
  { depth = 4, budget = 400, include = [] }: Extent = {},
): Promise<Neighbourhood> {
  const cache = new WindowCache(reader, window);
  await cache.readAhead(subjects);
  const {
    objects: walked,
    dangling,
    truncated,
  } = await walk(
    cache,
    subjects.map((subject) => cache.own(subject)),
    depth,
    budget,
  );
  const objects = distinct([...walked, ...include]);
  const declared = await cache.edgesFrom(objects);
  const rules = declared.filter((edge) => isRule(edge) && edge.relation !== 'placement');
  const links = [...matchNames(cache, declared, objects), ...(await matchRules(cache, rules, objects))];
  const spans = await spansOf(cache, objects);
  const owners = new Map(
    links.filter(({ edge }) => edge.detail?.controller).map((link) => [link.edge.object.id, String(link.target.id)]),
  );
  const hosts = new Map(
    declared.filter((edge) => edge.relation === 'node').map((edge) => [edge.object.id, edge.target.name]),
  );
  const absent = new Map(dangling.map((one) => [absentId(one), one]));
  return {
    nodes: [
      ...objects.map((object): GraphNode => {
        const { id } = object;
        return {
          id: String(id),
          slot: object,
          object,
          presence: 'present',
          spans: spans.get(id) ?? [],
          owner: owners.get(id),
          node: hosts.get(id),
        };
      }),
      ...[...absent].map(([id, { edge, presence }]) => ({ id, slot: absentSlot(edge), presence, spans: [] })),
    ],
    edges: merged([
      ...links.map((link) => toEdge(link, String(link.target.id), window)),
      ...dangling.map((one) => toEdge(one, absentId(one), window)),
    ]),
    truncated,
  };
}

/** By object id. For one moment, give a window with equal ends. */
export function healthSpans(
  reader: Reader,
  objects: readonly StoredObject[],
  window: Window,
): Promise<Map<number, HealthSpan[]>> {
  return spansOf(new WindowCache(reader, window), objects);
}
