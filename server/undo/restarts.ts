// Which workloads need new Pods once a change has been taken back.
import { groupBy, unique } from '@/lib/collections';
import { childPath, isWithin } from '@/lib/diff';
import { texts } from '@/lib/fields';
import { slotKey } from '@/lib/model';
import { DAEMON_SET, DEPLOYMENT, STATEFUL_SET } from '../derive/kinds';
import { distinct } from '../query/graph/window-cache';
import { ownedBy, workloadsOf } from '../query/owned';
import { windowAround } from '../query/steps';
import { endOf, instantWindow } from '../query/subject';
import type { Edge, Reader } from '../store/reader';
import { type RecordedChange, type StaleWorkload, slotOf, type Undoable } from './model';

const RESTARTABLE = [DEPLOYMENT, STATEFUL_SET, DAEMON_SET];
/** They write into a Pod when it is admitted. */
const MUTATORS = /^(LimitRange$|Mutating)/;
/** The writes of one release lie this close together. */
const SAME_RELEASE_MS = 60_000;
const MOST_EDITS = 5000;

/** Pods that miss a ConfigMap or Secret start by themselves once it is back. A new ServiceAccount voids their tokens. */
function isHeldByPods({ object, action }: Undoable): boolean {
  const { type } = slotOf(object);
  return type === 'ServiceAccount'
    ? action !== 'created'
    : ['ConfigMap', 'Secret'].includes(type) && action !== 'deleted';
}

function reads({ relation, detail }: Edge, { cause, changes }: RecordedChange): boolean {
  if (relation !== 'config') return relation === 'service-account';
  const keys = texts(detail, 'keys');
  const readsAll = keys.length === 0 || texts(detail, 'via').some((via) => via !== 'env');
  const touches = (path: string) =>
    ['data', 'binaryData'].some((map) =>
      readsAll ? isWithin(path, map) : keys.some((key) => path === childPath(map, key)),
    );
  return cause.action === 'created' || changes.some(({ path }) => touches(path));
}

/** For each change of what writes into new Pods, the workloads of the Pods that it broke. */
async function mutatedWorkloads(reader: Reader, changes: readonly RecordedChange[]) {
  const mutators = changes.filter(({ after }) => MUTATORS.test(after.object.type));
  const podsOf = ({ cause }: RecordedChange) =>
    (cause.path ?? []).map(({ object }) => slotOf(object)).filter(({ type }) => type === 'Pod');
  const { from } = windowAround(mutators.map(({ after }) => after.version));
  const owners = await workloadsOf(reader, mutators.flatMap(podsOf), { from, to: endOf(reader) });

  const staleOf = (change: RecordedChange): StaleWorkload[] =>
    podsOf(change)
      .flatMap((pod) => owners.get(slotKey(pod)) ?? [])
      .filter(({ type }) => RESTARTABLE.includes(type))
      .map((workload) => ({ workload, rolledWithIt: false }));
  return new Map(mutators.map((change) => [change.cause, staleOf(change)]));
}

/** Finding the Pods that hold an object follows three levels of references. */
export async function readHoldersAhead(reader: Reader, causes: readonly Undoable[]): Promise<void> {
  const namespaces = unique(causes.filter(isHeldByPods).map(({ object }) => slotOf(object).namespace));
  const forecast = { window: instantWindow(endOf(reader)), facts: { pods: [], others: [] } };
  if (namespaces.length > 0) await reader.readAhead(forecast, namespaces);
}

/** The workloads that name these causes' objects, with their Pods' restarts and their own rollouts since. */
export async function loadHolders(reader: Reader, causes: readonly Undoable[]) {
  const held = causes.filter(isHeldByPods);
  const now = instantWindow(endOf(reader));
  const targets = held.map(({ object }) => slotOf(object));
  const namespaces = unique(targets.map(({ namespace }) => namespace));
  const edges = await reader.edgesTo(targets, now, { types: RESTARTABLE, namespaces });
  const workloads = distinct(edges.map(({ object }) => object));

  const { from, to } = windowAround(held.map(({ time }) => ({ time: Date.parse(time) })));
  const around = { from: from - SAME_RELEASE_MS, to: to + SAME_RELEASE_MS };
  const [owned, edits] = await Promise.all([
    ownedBy(reader, workloads, now),
    reader.edits({ objects: workloads, window: around }, MOST_EDITS),
  ]);
  const podsOf = (id: number) => (owned.get(id) ?? []).filter(({ type }) => type === 'Pod');
  const pods = workloads.flatMap(({ id }) => podsOf(id));
  return { edges, edits, podsOf, restarts: await reader.facts(pods, { from, to: now.to }, ['restarts']) };
}

type Holders = Awaited<ReturnType<typeof loadHolders>>;

/** For each change's cause, the workloads that have started a container since, and so hold what it gave them. */
export async function staleWorkloads(reader: Reader, changes: readonly RecordedChange[], holders: Holders) {
  const { edges, edits, podsOf, restarts } = holders;
  const stale = await mutatedWorkloads(reader, changes);
  const held = changes.filter(({ cause }) => isHeldByPods(cause));
  const rollouts = groupBy(
    edits.filter((edit) => edit.changes.some(({ path }) => isWithin(path, 'spec.template'))),
    ({ object }) => object.id,
  );

  const byTarget = groupBy(edges, ({ target }) => slotKey(target));
  for (const change of held) {
    const { object, version } = change.after;
    const since = version.notBefore ?? version.time;
    const holdsIt = (id: number) =>
      version.deleted ||
      podsOf(id).some((pod) => pod.firstSeen >= since || restarts.get(pod.id)?.some(({ time }) => time >= since));
    const rolledWithIt = (id: number) =>
      (rollouts.get(id) ?? []).some(
        ({ time, manager }) => manager === version.manager && Math.abs(time - version.time) <= SAME_RELEASE_MS,
      );
    const readers = (byTarget.get(slotKey(object)) ?? []).filter(
      (edge) => reads(edge, change) && holdsIt(edge.object.id),
    );
    stale.set(
      change.cause,
      distinct(readers.map((edge) => edge.object)).map((workload) => ({
        workload,
        rolledWithIt: rolledWithIt(workload.id),
      })),
    );
  }
  return stale;
}
