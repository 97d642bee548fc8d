// Which alerts belong to an incident.
import type { Window } from '@/lib/model';
import type { Alert } from '@/lib/operations/alert';
import type { Ref } from '@/lib/operations/shapes';
import type { Reader } from '../store/reader';
import { presentAlert, type StoredAlert } from './alerts';
import { WindowCache } from './graph/window-cache';
import { namesOf, objectsOf } from './incident-members';

/** An alert may fire this long after the trouble that it reports has ended, as its rule averages and waits. */
export const ALERT_LAG_MS = 10 * 60_000;

interface Trouble {
  readonly subject: Ref | null;
  readonly affected?: readonly Ref[];
  readonly onset: string | null;
  readonly recovered: string | null;
}

/** Whether they overlap in time, and share an object or a workload. An alert about a namespace concerns all in it. */
export function concerns(
  { subject, onset, recovered }: Trouble,
  members: readonly string[],
  alert: Alert,
  names: readonly string[],
) {
  const inTime =
    (recovered === null || Date.parse(recovered) + ALERT_LAG_MS >= Date.parse(alert.started)) &&
    (alert.resolved === null || onset === null || onset <= alert.resolved);
  const inNamespace = alert.object.kind === 'Namespace' && subject?.namespace === alert.object.name;
  return inTime && (inNamespace || members.some((name) => names.includes(name)));
}

/** The answer, with those of the window's alerts that concern its subject or one of its incidents. */
export async function withAlerts<Answer extends Trouble & { readonly incidents: readonly Trouble[] }>(
  stored: readonly StoredAlert[],
  { readers, window }: { readers: readonly Reader[]; window: Window },
  answer: Answer,
): Promise<Answer> {
  const found = new Map<Trouble, Alert[]>();
  for (const reader of stored.length > 0 ? readers : []) {
    const cache = new WindowCache(reader, window);
    const visible = new Map(
      (await reader.objectsById(stored.map(({ object }) => object))).map((object) => [object.id, object]),
    );
    const alerts = [];
    for (const one of stored) {
      const object = visible.get(one.object);
      if (object) alerts.push({ alert: presentAlert(reader, object, one), names: await namesOf(cache, [object]) });
    }

    for (const trouble of alerts.length > 0 ? [answer, ...answer.incidents] : []) {
      if (trouble.subject?.cluster !== reader.source.name) continue;
      const members = await namesOf(cache, await objectsOf(cache, [trouble.subject, ...(trouble.affected ?? [])]));
      const own = alerts.filter(({ alert, names }) => concerns(trouble, members, alert, names));
      if (own.length > 0)
        found.set(
          trouble,
          own.map(({ alert }) => alert),
        );
    }
  }
  const attach = <One extends Trouble>(one: One): One => ({ ...one, alerts: found.get(one) });
  return { ...attach(answer), incidents: answer.incidents.map(attach) };
}
