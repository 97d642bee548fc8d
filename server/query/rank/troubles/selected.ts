// `kubectl get all` leaves EndpointSlices out, and not every role may read them. The selector then stands in.
import type { StoredObject } from '../../../store/reader';
import type { Endpoints } from '../../graph/health';
import { resolve } from '../../graph/links';
import type { Scene } from '../../graph/scene';
import { holdsAt, OPEN } from './model';

/** How many Pods the selector matched, ready or not. Nothing unless the namespace's Pods are all in sight. */
export async function selectedCounts(scene: Scene, service: StoredObject): Promise<Endpoints[]> {
  const selectors = (await scene.edgesFrom([service])).filter(({ relation }) => relation === 'selects');
  const pods = selectors[0]?.target;
  if (!pods || !(await scene.reader.maySee(pods))) return [];
  if ((await scene.everything(pods.type, pods.namespace)).length === 0) return [];
  const turns = [
    ...selectors.map(({ from }) => ({ time: from, step: 0 })),
    ...(await resolve(scene, selectors)).flatMap(({ from, to }) => [
      { time: from, step: 1 },
      { time: to, step: -1 },
    ]),
  ];
  const counts = new Map<number, Endpoints>();
  let count = 0;
  for (const { time, step } of turns.filter(({ time }) => time !== OPEN).sort((a, b) => a.time - b.time)) {
    count += step;
    counts.set(time, { time, ready: count, total: count, portless: 0 });
  }
  return [...counts.values()].filter(({ time }) =>
    selectors.some(({ from, to }) => holdsAt({ from, to: to ?? OPEN }, time)),
  );
}
