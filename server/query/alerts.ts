// Alerts from Alertmanager. Each is kept with the object that its labels name, and is shown to whoever may see that.
import { hash } from 'node:crypto';
import type { TypeKey, Window } from '@/lib/model';
import type { Input } from '@/lib/operations';
import type { Alert } from '@/lib/operations/alert';
import { formatTime } from '@/lib/time';
import { AUTOSCALER, CRON_JOB, DAEMON_SET, DEPLOYMENT, INGRESS, JOB, STATEFUL_SET } from '../derive/kinds';
import type { Reader, Records, StoredObject, WritableRecords } from '../store/reader';
import type { Mark } from './marks';
import { refOf } from './subject';

type Posted = Input<'alerts'>['alerts'][number];

/** Annotations and other labels are not kept, since nothing redacts them. */
export interface StoredAlert {
  readonly name: string;
  readonly severity?: string;
  readonly object: number;
  readonly started: number;
  readonly resolved?: number;
  /** When it was last posted, and when that last told something new. */
  readonly received: number;
  readonly changed: number;
}

const SPACE = 'alerts';
const MOST_KEPT = 2000;
const LONGEST_LABEL = 200;
/** Alertmanager repeats a firing alert, by default every four hours. One that it no longer repeats is over. */
const SILENCE_MS = 25 * 3_600_000;

const WORKLOADS = [DEPLOYMENT, STATEFUL_SET, DAEMON_SET];

/** In order of preference, as kube-state-metrics, ingress controllers, meshes and applications label their series. */
const SUBJECT_LABELS: [label: string, types: TypeKey[]][] = [
  ['deployment', [DEPLOYMENT]],
  ['statefulset', [STATEFUL_SET]],
  ['daemonset', [DAEMON_SET]],
  ['cronjob', [CRON_JOB]],
  ['job_name', [JOB]],
  ['horizontalpodautoscaler', [AUTOSCALER]],
  ['persistentvolumeclaim', ['PersistentVolumeClaim']],
  ['workload', WORKLOADS],
  ['destination_service_name', ['Service']],
  ['service', ['Service']],
  ['ingress', [INGRESS]],
  ['pod', ['Pod']],
  ['app', ['Service', ...WORKLOADS]],
  ['job', ['Service']],
  ['node', ['Node']],
];

/** The `service`, `job` and `ingress` of these series name the exporter, not what is measured. */
const EXPORTERS = /kube-state-metrics|kubelet|node-exporter/;

function slotsNamedBy(labels: Posted['labels']) {
  // Prometheus renames a series' own label to `exported_…` when the target has one of that name.
  const label = (name: string) => labels[`exported_${name}`] || labels[name];
  const namespace = label('destination_service_namespace') ?? label('namespace') ?? label('kubernetes_namespace');
  const named = SUBJECT_LABELS.flatMap(([key, types]) => {
    const name = label(key);
    if (!name || (['service', 'job', 'app'].includes(key) && EXPORTERS.test(name))) return [];
    return types.map((type) => ({ type, name, namespace: type === 'Node' ? '' : namespace }));
  });
  return namespace ? [...named, { type: 'Namespace', name: namespace, namespace: '' }] : named;
}

async function findSubject(
  readers: readonly Reader[],
  { labels, startsAt }: Posted,
): Promise<StoredObject | undefined> {
  const inCluster = readers.filter(({ source }) => source.name === labels.cluster);
  const during = { from: Date.parse(startsAt) - 3_600_000, to: Number.MAX_SAFE_INTEGER };
  for (const { type, name, namespace } of slotsNamedBy(labels)) {
    const filter = {
      types: [type],
      names: [name],
      namespaces: namespace === undefined ? undefined : [namespace],
      during,
    };
    const found = await Promise.all(
      (inCluster.length > 0 ? inCluster : readers).map((reader) => reader.objects(filter)),
    );
    const places = new Set(found.flatMap((objects, i) => objects.map((object) => `${i} ${object.namespace}`)));
    // A name that exists in two clusters or namespaces is ambiguous.
    if (places.size > 1) return undefined;
    if (places.size === 1)
      return found
        .flat()
        .sort((a, b) => a.firstSeen - b.firstSeen)
        .at(-1);
  }
  return undefined;
}

const keyOf = ({ labels, startsAt }: Posted) =>
  hash('sha256', JSON.stringify([Object.entries(labels).sort(), Date.parse(startsAt)])).slice(0, 24);

/** Stores the alerts, and returns the names of the firing ones whose labels name no recorded object. */
export async function storeAlerts(
  records: WritableRecords,
  readers: readonly Reader[],
  posted: readonly Posted[],
  now: number,
) {
  const stored = await records.list<StoredAlert>(SPACE);
  const unplaced: string[] = [];
  for (const alert of posted) {
    const key = keyOf(alert);
    const known = stored.get(key);
    const name = (alert.labels.alertname ?? 'Alert').slice(0, LONGEST_LABEL);
    const object = known?.object ?? (await findSubject(readers, alert))?.id;
    if (object === undefined) {
      if (alert.status === 'firing') unplaced.push(name);
      continue;
    }
    // Alertmanager's clock may be ahead.
    const started = known?.started ?? Math.min(Date.parse(alert.startsAt), now);
    const ended = Math.max(started, Math.min(Date.parse(alert.endsAt ?? '') || now, now));
    const resolved = alert.status === 'resolved' ? (known?.resolved ?? ended) : undefined;
    const changed = known && known.resolved === resolved ? known.changed : Date.now();
    const severity = alert.labels.severity?.slice(0, LONGEST_LABEL);
    const record: StoredAlert = { name, severity, object, started, resolved, received: now, changed };
    stored.set(key, record);
    await records.put(SPACE, key, record);
  }

  const oldest = [...stored].sort(([, a], [, b]) => b.received - a.received).slice(MOST_KEPT);
  for (const [key] of oldest) await records.put(SPACE, key, null);
  return unplaced;
}

/** The alerts that fired during the window, oldest first. The caller must check that it may see each one's object. */
export async function alertsDuring(
  records: Records,
  { from, to }: Window,
  signal?: AbortSignal,
): Promise<StoredAlert[]> {
  const now = Date.now();
  return [...(await records.list<StoredAlert>(SPACE, signal)).values()]
    .map((alert) =>
      now - alert.received > SILENCE_MS ? { ...alert, resolved: alert.resolved ?? alert.received + SILENCE_MS } : alert,
    )
    .filter(({ started, resolved = to }) => started <= to && resolved >= from)
    .sort((a, b) => a.started - b.started);
}

export const presentAlert = (
  reader: Reader,
  object: StoredObject,
  { name, severity, started, resolved }: StoredAlert,
): Alert => ({
  name,
  severity,
  object: refOf(reader, object),
  started: formatTime(started),
  resolved: resolved === undefined ? null : formatTime(resolved),
});

/** For the lanes of the timeline. A lane exists only for an object that the caller may see. */
export const alertMarks = (alerts: readonly StoredAlert[], { from, to }: Window): Mark[] =>
  alerts
    .flatMap(({ object, name, started, resolved }): Mark[] => [
      { object, time: started, kind: 'warning', label: `Alert ${name} fired` },
      ...(resolved === undefined
        ? []
        : [{ object, time: resolved, kind: 'event' as const, label: `Alert ${name} resolved` }]),
    ])
    .filter(({ time }) => time >= from && time <= to);
