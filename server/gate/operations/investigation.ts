import { HindsightError } from '@/lib/errors';
import type { Window } from '@/lib/model';
import type { Input } from '@/lib/operations';
import type { investigationOperations } from '@/lib/operations/investigation';
import { formatTime, parseTime } from '@/lib/time';
import { CRON_JOB, DAEMON_SET, DEPLOYMENT, JOB, STATEFUL_SET } from '../../derive/kinds';
import { healthy, investigate, overview, readAheadOf, unlessUnrecorded } from '../../diagnosis';
import { alertsDuring } from '../../query/alerts';
import { type Frame, frameOf } from '../../query/frame';
import { withAlerts } from '../../query/incident-alerts';
import { findSubject, namingOf, occupantAt, refOf } from '../../query/subject';
import { withUndo } from '../../undo';
import type { Handlers } from '../context';

/** An onset outside the default window moves the window. One outside a window that the caller gave is an error. */
function around(window: Window, onset: number | undefined, input: { from?: string; to?: string }): Window {
  if (onset === undefined) return window;
  if ((input.from !== undefined && onset < window.from) || onset > window.to) {
    const ends = `${formatTime(window.from)} to ${formatTime(window.to)}`;
    throw new HindsightError('invalid', `The onset (${formatTime(onset)}) lies outside the window (${ends}).`);
  }
  return { from: Math.min(window.from, onset), to: window.to };
}

async function examine({ readers, window }: Frame, input: Input<'investigate'>, onset: number | undefined) {
  const naming = namingOf(input);
  if (!naming) return { ...(await overview(readers, window, input.namespace, onset)), subject: null };
  const [only, ...others] = readers;
  if (only && others.length === 0) await readAheadOf(only, naming.namespace, window, onset);
  const found = await findSubject(readers, naming, window);
  const object = occupantAt(found, window.to);
  const subject = refOf(found.reader, object ?? found.slot);
  if (found.slot.type === 'Namespace')
    return { ...(await overview([found.reader], window, naming.name, onset)), subject };
  const finding = object ? await investigate(found.reader, object, window, onset) : healthy(false);
  return { ...finding, subject, incidents: [] };
}

const WORKLOADS = ['Pod', 'Service', DEPLOYMENT, STATEFUL_SET, DAEMON_SET, CRON_JOB, JOB];

const HIDDEN = {
  verdict: 'no-cause-found',
  summary:
    'You may see no workload here. So Hindsight cannot tell you whether there is trouble. Choose a namespace in which you may list Pods, or ask for that right.',
} as const;

const OUTDATED = {
  verdict: 'no-cause-found',
  summary:
    'The history has yet to be indexed for this release. So Hindsight cannot tell whether there is trouble. A server does that by itself, and so does "hindsight rebuild".',
} as const;

async function seesNoWorkload({ readers, window }: Frame, { namespace }: Input<'investigate'>): Promise<boolean> {
  const filter = { types: WORKLOADS, namespaces: namespace === undefined ? undefined : [namespace], during: window };
  const found = await Promise.all(readers.map((reader) => reader.objects(filter, { limit: 1 })));
  return found.flat().length === 0;
}

export const investigationHandlers: Handlers<typeof investigationOperations> = {
  investigate: {
    async run({ select, services, signal }, input) {
      const selection = await select(input.cluster);
      const onset = input.onset === undefined ? undefined : parseTime(input.onset, Date.now());
      const asked = await frameOf(selection.readers, input, namingOf(input));
      const frame = { ...asked, window: around(asked.window, onset, input) };
      const [examined, alerts] = await Promise.all([
        examine(frame, input, onset),
        alertsDuring(services.records, frame.window, signal),
      ]);
      const finding = await unlessUnrecorded(examined, frame);
      const coverage = await selection.coverage(frame.window, frame.readers);
      const isHidden =
        coverage.partial && finding.verdict === 'healthy' && !input.name && (await seesNoWorkload(frame, input));
      const isOutdated = finding.verdict === 'healthy' && (await services.awaitsRebuild());
      const judged = { ...finding, ...(isHidden ? HIDDEN : isOutdated ? OUTDATED : {}) };
      const answer = await withUndo(frame.readers, judged, frame.window.to);
      return {
        ...(await withAlerts(alerts, frame, answer)),
        from: formatTime(frame.window.from),
        to: formatTime(frame.window.to),
        coverage,
      };
    },
  },
};
