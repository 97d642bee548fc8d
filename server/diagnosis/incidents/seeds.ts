// With no subject: narrows a cluster down to the objects that are worth a look.
import { unique } from '@/lib/collections';
import type { Window } from '@/lib/model';
import { AUTOSCALER, CRON_JOB, DISRUPTION_BUDGET, ENDPOINT_SLICE, JOB, REPLICA_SET } from '../../derive/kinds';
import { keyOfType } from '../../kube/types';
import type { FactFilter, StoredObject } from '../../store/reader';
import { type History, inOrder } from '../history/history';
import { intervalsOf, lengthOf, OPEN } from '../history/intervals';
import { GRACE, MINUTE_MS } from '../symptoms/model';
import { servicesOf } from '../symptoms/selectors';
import { topOf, WORKLOADS } from '../symptoms/workload';
import { type Detector, memoized } from './detector';

const ROUTERS = /^(Service|Ingress|\w*Route\w*|HTTPProxy|VirtualService)$/;
/** What a Service goes by, and where a DaemonSet runs. */
const REWIRING = /\.(ports|labels|nodeSelector|nodeAffinity|affinity$)/;
const STARTING = ['Scheduling', 'Creating', 'Initializing', 'Starting'];
const ALL = Number.MAX_SAFE_INTEGER;
/** Jobs and endpoints turn all day, so those that have not stirred for this long are not searched for. */
const STIRRED_MS = 24 * 60 * MINUTE_MS;
/** What these report is no lost ability, or is told better by the Pods that it concerns. */
const SECOND_HAND = ['Pod', AUTOSCALER, DISRUPTION_BUDGET];

/** Workloads that were unfinished for longer than any grace, or still are. */
async function unfinished(history: History, workloads: StoredObject[]): Promise<StoredObject[]> {
  await history.facts.load(workloads);
  return workloads.filter((workload) =>
    intervalsOf(history, workload, 'health').some(
      (one) => one.value === 'progressing' && (one.to === OPEN || lengthOf(history, one) >= GRACE.traffic),
    ),
  );
}

/** Services and routes that were written, and workloads that were deleted or got other ports. */
async function rewired({ reader }: History, window: Window, namespaces?: string[]): Promise<StoredObject[]> {
  const routers = (await reader.types()).filter(({ kind }) => ROUTERS.test(kind)).map(keyOfType);
  const edits = await reader.edits({ namespaces, types: [...routers, ...WORKLOADS], window, echoes: true }, ALL);
  return edits
    .filter(({ object, action, changes }) => {
      if (WORKLOADS.includes(object.type))
        return action === 'deleted' || changes.some(({ path }) => REWIRING.test(path));
      return action !== 'edited' || changes.some(({ path }) => path.startsWith('spec'));
    })
    .map(({ object }) => object);
}

/** In a dump, no fact shows what contradicts what, and `kubectl get all` leaves the EndpointSlices out. */
async function everything(history: History, namespaces?: string[]): Promise<StoredObject[]> {
  const { reader, window } = history;
  const { kind, from, to } = reader.source;
  if (kind === 'live' || (from !== to && (await reader.objects({ types: [ENDPOINT_SLICE] }, { limit: 1 })).length > 0))
    return [];
  const routers = (await reader.types()).filter((type) => ROUTERS.test(type.kind)).map(keyOfType);
  return reader.objects({ types: [...routers, ...WORKLOADS], namespaces, during: window });
}

/** Objects that may be part of an incident in the window. Most are not. */
async function seedsOf(history: History, asked: Window, namespaces?: string[]): Promise<StoredObject[]> {
  const { reader } = history;
  const window = { from: Math.min(asked.from, history.window.to), to: history.window.to };
  const holding = async (filter: Omit<FactFilter, 'window'>) =>
    (await reader.withFact({ namespaces, window, ...filter }, ALL)).map((object) => history.own(object));
  const turned = async (filter: Omit<FactFilter, 'window'>) =>
    (await reader.findFacts({ namespaces, window: history.window, ...filter }, ALL)).map(({ object }) => object);
  const since = window.from - STIRRED_MS;
  const [workloads, runs, ...found] = await Promise.all([
    holding({ key: 'health', values: ['progressing'], types: WORKLOADS }),
    holding({ key: 'health', values: ['progressing'], types: [JOB, REPLICA_SET], since }),
    holding({ key: 'symptom', types: ['Pod'] }),
    holding({ key: 'health', values: ['degraded'], exceptTypes: SECOND_HAND, since }),
    holding({ key: 'endpoints', values: ['0'], about: 'ready', types: [ENDPOINT_SLICE], since }),
    // A Pod with no workload of a known kind above it shows only in itself that it is still starting.
    reader.withFact(
      { namespaces, key: 'stage', values: STARTING, types: ['Pod'], window: { from: window.to, to: window.to }, since },
      ALL,
    ),
    turned({ key: 'exit', types: ['Pod'] }),
    turned({ key: 'health', values: ['suspended'], types: WORKLOADS }),
    rewired(history, history.window, namespaces),
    everything(history, namespaces),
  ]);
  const seeds = found.flat().map((object) => history.own(object));
  const [slow] = await Promise.all([
    unfinished(history, [...workloads, ...runs]),
    history.namespaces.load(seeds.map(({ namespace }) => namespace)),
  ]);
  return unique([...seeds, ...slow]).sort(inOrder);
}

/** The Services in front of each seed or, where there is none, its workload. */
export async function subjectsOf(
  detector: Detector,
  window: Window,
  namespace?: string,
  around?: readonly StoredObject[],
): Promise<StoredObject[]> {
  const { history } = detector;
  const seeds =
    around?.map((object) => history.own(object)) ??
    (await seedsOf(history, window, namespace === undefined ? undefined : [namespace]));
  const frontsOf = memoized(async (top: StoredObject) => {
    const services = await servicesOf(history, await detector.workload(top));
    return services.length > 0 ? services : [top];
  });
  const subjects = seeds.map(async (seed) => {
    await history.namespaces.load([seed.namespace]);
    if (seed.type === ENDPOINT_SLICE) {
      const edges = (await history.references.load([seed])).filter(({ relation }) => relation === 'endpoints-of');
      return (await history.occupants.load(edges.map(({ target }) => target))).slice(-1);
    }
    const top = await topOf(history, seed);
    if (top === seed && ![...WORKLOADS, 'Pod'].includes(top.type)) return [top];
    return top.type === CRON_JOB || top.type === JOB ? [top] : frontsOf(top);
  });
  return unique((await Promise.all(subjects)).flat());
}
