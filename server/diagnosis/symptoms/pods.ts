// Tells a Pod's failures from the upsets of starting, moving and stopping.
import { collect, groupBy, unique } from '@/lib/collections';
import { DAEMON_SET } from '../../derive/kinds';
import type { History } from '../history/history';
import {
  beganAt,
  earliest,
  intervalsOf,
  latest,
  lengthOf,
  OPEN,
  overlaps,
  type Period,
  rowsOf,
  timeOf,
} from '../history/intervals';
import { EXITS, type Failure, failureOf } from './failures';
import { GRACE, MINUTE_MS, RELAPSE_MS, type Symptom } from './model';
import { isLeaving, outagesOf } from './nodes';
import { budgetOf, excuseOf, isStartStage, leastBudget, type Start, usualStart } from './starts';
import { isBatch, loadNodes, nodeOf, type Replica, type Workload, wantedAt } from './workload';

/** Something that may be a symptom. A `stage` makes it a wait, which is judged against a budget. */
interface Sign extends Symptom {
  readonly replica: Replica;
}

interface Pace {
  readonly usual?: number;
  /** Added to what is still open, since the window's end may be later than it seems. */
  readonly doubt: number;
}

/** Replicas that wait alike are judged by what this many of them say. */
const SAMPLES = 3;
const FLAPS = 3;
/** The kubelet waits 10 s before it tries again, and then 20 s. */
const TWO_BACK_OFFS_MS = 30_000;
/** A lone dump is dated by the newest time that its objects state, and was taken somewhat later. */
const DUMP_DOUBT_MS = MINUTE_MS;
/** The kubelet stops Pods in these ways when their Node shuts down, and their owners replace them. */
const SHUTDOWNS = /^(Terminated|NodeShutdown|NodeAffinity|ContainerStatusUnknown|Unknown)$/;
const RETRIED: readonly Failure[] = [...EXITS, 'evicted', 'unready', 'node-lost'];

function signsOf(history: History, workload: Workload, replica: Replica): Sign[] {
  const { pod: object, life } = replica;
  const sign = (what: string, { from, to }: Period, seen: number): Sign => {
    const failure = failureOf(what) ?? 'crash';
    return { object, workload, replica, what, failure, seen, from, to: Math.max(from, Math.min(to, life.to)) };
  };
  const errors = intervalsOf(history, object, 'symptom')
    .filter(({ value }) => !SHUTDOWNS.test(value))
    .map((one) => ({ ...sign(one.value, one, one.seen), stage: isStartStage(one.value) ? one.value : undefined }));
  const exits = rowsOf(history, object, 'exit').flatMap((row) => {
    const from = Math.min(timeOf(history, object, row), row.time < history.window.from ? (row.at ?? OPEN) : OPEN);
    const isShown = errors.some((error) => error.from <= row.time && (row.at ?? 0) <= error.to);
    // Every cluster has Pods that restarted at some time and have run well since.
    const isOld = (row.at ?? 0) < Math.max(row.time - RELAPSE_MS, history.window.from);
    if (row.value === null || SHUTDOWNS.test(row.value) || isShown || isOld) return [];
    const repeats = row.about === 'repeated';
    return repeats || row.time > object.firstSeen ? { ...sign(row.value, { from, to: from }, row.time), repeats } : [];
  });
  const waits = intervalsOf(history, object, 'stage')
    .filter(({ value }) => isStartStage(value))
    .map((one) => {
      const from = one.seen === object.firstSeen && one.value !== 'Starting' ? life.from : one.from;
      return {
        ...sign(one.value === 'Starting' ? 'NotReady' : 'NotStarted', { ...one, from }, one.seen),
        stage: one.value,
        ...(one.value === 'Scheduling' && { failure: 'placement' as const }),
      };
    });
  return [...errors, ...exits, ...waits];
}

const hadServed = ({ replica, from }: Sign) => replica.ready.some((period) => period.from < from);
const cameRight = ({ replica, to }: Sign) => replica.succeeded || replica.ready.some((period) => period.from >= to);

function costsReplica(history: History, workload: Workload, { from, to }: Period): boolean {
  const last = Math.min(to - 1, history.window.to);
  const had = Math.max(workload.serving.at(from - GRACE.probe), workload.serving.at(from - GRACE.traffic));
  return workload.serving.at(last) < Math.min(had, wantedAt(history, workload, last) ?? had);
}

/** A Node's agents fail or wait whenever the Node itself is not there, and the Node's own symptom tells of that. */
function followsNode(history: History, sign: Sign): boolean {
  const node = nodeOf(history, sign.object);
  if (!node) return sign.to !== OPEN;
  const joined = beganAt(history, node);
  const isJoining = !hadServed(sign) && sign.replica.life.from < joined + MINUTE_MS;
  if (isJoining && Math.min(sign.to, history.window.to) < joined + GRACE.unknown) return true;
  return isLeaving(history, node, sign.from) || outagesOf(history, node).some((outage) => overlaps(outage, sign));
}

async function outwaited(history: History, workload: Workload, waits: Sign[], { usual, doubt }: Pace): Promise<Sign[]> {
  const spent = (sign: Sign) => lengthOf(history, sign) + (sign.stage === 'Unschedulable' ? doubt : 0);
  // How long a program takes to start says nothing of how long a workload that is down may go without a Node.
  const paceOf = (sign: Sign) =>
    sign.stage === 'Unschedulable' && !cameRight(sign) && workload.serving.at(sign.from + GRACE.retry) === 0
      ? undefined
      : usual;
  const long = waits.filter((sign) => spent(sign) >= leastBudget(paceOf(sign))).sort((a, b) => spent(b) - spent(a));
  const pods = unique(long.map(({ object }) => object));
  const judged = [...groupBy(long, ({ stage = '' }) => stage)].map(async ([stage, alike]) => {
    const reading = alike.slice(0, SAMPLES).map(async ({ object, from, to }) => {
      // With its Events known, their bodies come in the same round as the Pod's.
      await history.eventEdges.load([object]);
      const [events, [document]] = await Promise.all([
        history.eventsOf(object, to),
        history.loadDocuments([{ object, time: to - 1 }]),
      ]);
      const isObserved = document && document.version.time > object.firstSeen;
      return { events, pod: document?.body, lastStep: isObserved ? document.version.time - from : 0 };
    });
    const [samples] = await Promise.all([Promise.all(reading), loadNodes(history, pods)]);

    return alike.filter((sign, i) => {
      const node = nodeOf(history, sign.object);
      const isShort = costsReplica(history, workload, sign);
      const start: Start = {
        ...(samples[i] ?? samples[0] ?? { events: [], lastStep: 0 }),
        usual: paceOf(sign),
        onNewNode: node !== undefined && beganAt(history, node) > sign.replica.life.from - GRACE.probe,
        onLostNode: node !== undefined && outagesOf(history, node).some((outage) => overlaps(outage, sign)),
        costsReplica: isShort,
        isDown: isShort && workload.serving.at(Math.min(sign.to - 1, history.window.to)) === 0,
      };
      const budget = budgetOf(stage, start);
      return spent(sign) >= (cameRight(sign) ? Math.max(budget, excuseOf(stage, start)) : budget);
    });
  });
  return (await Promise.all(judged)).flat();
}

/** The signs of one Pod and one kind that count. */
function persistent(history: History, workload: Workload, alike: Sign[], { usual, doubt }: Pace): Sign[] {
  const spent = (sign: Sign) => lengthOf(history, sign) + (sign.to === OPEN ? doubt : 0);
  // A container that has been started again may look merely slow until it next ends.
  const early = alike.filter((sign) => !hadServed(sign));
  const stumbling = latest(early.map(({ to }) => to)) - earliest(early.map(({ from }) => from));

  return alike.filter((sign, i) => {
    const { failure = 'crash', from } = sign;
    if (failure === 'unready' || failure === 'node-lost') {
      const near = alike
        .slice(Math.max(0, i - FLAPS + 1), i + FLAPS)
        .filter((one) => Math.abs(one.from - from) < 4 * RELAPSE_MS);
      const lost = near.length >= FLAPS ? near.reduce((sum, one) => sum + spent(one), 0) : spent(sign);
      const isLast = workload.serving.at(Math.min(from + GRACE.outage, history.window.to)) === 0;
      return lost >= (isLast ? GRACE.outage : failure === 'unready' ? GRACE.probe : GRACE.retry);
    }
    if (failure === 'evicted' || failure === 'memory' || (EXITS.includes(failure) && hadServed(sign))) return true;
    // Many programs exit once or twice until what they need is up, and a pull is tried again.
    const twoTries =
      failure === 'crash' ? TWO_BACK_OFFS_MS + 2 * (usual ?? 0) : Math.max(TWO_BACK_OFFS_MS, leastBudget(usual));
    if (cameRight(sign) && sign.from < sign.to) return (hadServed(sign) ? spent(sign) : stumbling) >= twoTries;
    return failure !== 'image' || spent(sign) >= GRACE.traffic;
  });
}

/** `isSettling`: a Pod is starting, or has just failed, and that does not count yet. */
export async function podSymptoms(history: History, workload: Workload) {
  const { source } = history.reader;
  const pace = { usual: usualStart(workload), doubt: source.from === source.to ? DUMP_DOUBT_MS : 0 };
  const signs = collect(workload.replicas, (replica) => signsOf(history, workload, replica))
    // A Job retries its Pods, and says itself when it gives up.
    .filter(
      ({ failure = 'crash', stage }) => !isBatch(workload) || (stage !== 'Starting' && !RETRIED.includes(failure)),
    );
  const kinds = groupBy(signs, ({ object, failure, stage }) => (stage ? 'wait' : `${object.id} ${failure}`));
  const waits = kinds.get('wait') ?? [];
  kinds.delete('wait');

  const isAgent = workload.object.type === DAEMON_SET;
  const errors = collect(kinds.values(), (alike) => persistent(history, workload, alike, pace));
  const [late] = await Promise.all([
    outwaited(history, workload, waits, pace),
    isAgent && loadNodes(history, unique(errors.map(({ object }) => object))),
  ]);
  const symptoms: Symptom[] = [...errors, ...late].filter((sign) => !(isAgent && followsNode(history, sign)));
  return { symptoms, isSettling: signs.some(({ to }) => to === OPEN) };
}
