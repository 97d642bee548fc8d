// Which stored objects a purge takes.
import { chunks } from '@/lib/collections';
import type { Slot } from '@/lib/model';
import { CRASH_LOG } from '../model/crash-log';
import type { PurgeTarget } from '../model/maintenance';
import type { Backend } from '../store/backend';
import { allOf, matching } from '../store/queries/conditions';
import { decodeEdges } from '../store/queries/edges';
import { listObjects } from '../store/queries/objects';
import type { StoredObject } from '../store/reader';
import { Strings } from '../store/strings';
import { ALL_TIME } from '../store/tables';

export interface PurgeScope {
  /** What the target names. A namespace takes its Namespace with it. */
  readonly named: StoredObject[];
  /** What those ever owned, directly or not, nearest first. A ReplicaSet and a Pod hold copies of their template. */
  readonly owned: StoredObject[];
  /** The Events about all of these, which quote them, and the crash logs of the Pods. */
  readonly attached: StoredObject[];
}

const SLOTS_AT_ONCE = 1000;

const only = (value: string | undefined) => (value === undefined ? undefined : [value]);

function findNamed({ db }: Backend, source: number, { namespace, type, name }: PurgeTarget): Promise<StoredObject[]> {
  return listObjects(
    db,
    allOf(matching(source, { types: only(type), namespaces: only(namespace), names: only(name) })),
  );
}

/** With `earlier`, it also finds what has come since to the objects of that scope, which may be gone by now. */
export async function purgeScope(
  backend: Backend,
  source: number,
  target: PurgeTarget,
  earlier?: PurgeScope,
): Promise<PurgeScope> {
  const named = await findNamed(backend, source, target);
  if (target.type === undefined) {
    const name = target.namespace;
    const namespace = name === undefined ? [] : await findNamed(backend, source, { type: 'Namespace', name });
    return { named: [...named, ...namespace], owned: [], attached: [] };
  }

  const lookups = backend.lookups({ source, strings: new Strings(backend.db) });
  const everything = { source, filter: {}, grants: [{}] };
  const scope: PurgeScope = { named, owned: [], attached: [] };
  const taken = new Set(named.map(({ id }) => id));
  const take = (object: StoredObject, into: StoredObject[]) => {
    if (!taken.has(object.id)) into.push(object);
    taken.add(object.id);
  };

  let owners: Slot[] = [...named, ...(earlier?.named ?? []), ...(earlier?.owned ?? [])];
  while (owners.length > 0) {
    const known = scope.owned.length;
    for (const some of chunks(owners, SLOTS_AT_ONCE)) {
      const { rows, objects } = await lookups.edgesTo(everything, some, ALL_TIME);
      for (const { object, relation } of decodeEdges(rows, objects)) {
        if (object.type === 'Event') take(object, scope.attached);
        else if (relation === 'owner') take(object, scope.owned);
      }

      const logs = some.filter(({ type }) => type === 'Pod').map((pod) => ({ ...pod, type: CRASH_LOG }));
      for (const log of logs.length > 0 ? await lookups.objectsInSlots(everything, logs) : [])
        take(log, scope.attached);
    }
    owners = scope.owned.slice(known);
  }
  return scope;
}
