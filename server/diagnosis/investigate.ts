// The investigation of one named object.
import { unique } from '@/lib/collections';
import type { Window } from '@/lib/model';
import type { Reader, StoredObject } from '../store/reader';
import type { Diagnosis } from './assess/model';
import { Diagnoser, historyOf, type Survey, survey } from './diagnose';
import { earliestOf } from './evidence/differences';
import { type Finding, findingOf, healthy, writesIn } from './explain/findings';
import { attribute } from './explain/writes';
import { OPEN } from './history/intervals';
import { Detector } from './incidents/detector';
import type { Episode } from './incidents/episodes';
import { partsOf } from './incidents/parts';
import { GRACE, RELAPSE_MS } from './symptoms/model';
import { isBatch } from './symptoms/workload';

interface Found {
  readonly survey: Survey;
  readonly episode: Episode;
}

/** The one that somebody who asks about the window most likely means: the latest that goes on, else the longest. */
function foremost(found: readonly Found[]): Found | undefined {
  const length = ({ episode }: Found) => episode.to - episode.from;
  const open = found.filter(({ episode }) => episode.to === OPEN);
  // A route or an operator's resource only repeats what its parts tell better.
  const telling = open.filter(({ episode }) => episode.leading.failure !== 'reported');
  return telling.at(-1) ?? open.at(-1) ?? found.toSorted((a, b) => length(a) - length(b)).at(-1);
}

/** Leaves out what came after the user's mark. */
function upTo(diagnosis: Diagnosis, mark: number): Diagnosis {
  const isEarly = ({ candidate }: Diagnosis['causes'][number]) => earliestOf(candidate.origin ?? candidate) <= mark;
  const claimed = diagnosis.claimed.filter(isEarly);
  const confidence = claimed.length === 1 && diagnosis.confidence === 'ambiguous' ? 'likely' : diagnosis.confidence;
  return {
    ...diagnosis,
    claimed,
    confidence,
    causes: diagnosis.causes.filter(isEarly),
    ruledOut: diagnosis.ruledOut.filter(isEarly),
  };
}

/**
 * The mark is the onset. Symptoms around it tell only how the subject failed: those under way then, those that a change
 * just before it went on to cause, or those that had just ended.
 */
async function atMark(
  surveys: readonly Survey[],
  found: readonly Found[],
  mark: number,
): Promise<Diagnosis | undefined> {
  const diagnoser = new Diagnoser();
  const diagnose = ({ survey: { detector, application }, episode }: Found, until?: number) =>
    diagnoser.diagnose(detector, application, episode, until);
  const current = found.findLast(({ episode }) => episode.from <= mark && mark <= episode.to);
  if (current && mark - current.episode.from <= 2 * RELAPSE_MS) return upTo(await diagnose(current, mark), mark);

  const next = found.find(({ episode }) => episode.from > mark);
  const followed = next && upTo(await diagnose(next), mark);
  const cause = followed?.claimed[0]?.candidate;
  if (next && cause && (mark - cause.time <= RELAPSE_MS || next.episode.from - mark <= GRACE.unknown)) return followed;
  const previous = found.findLast(({ episode }) => episode.to < mark && mark - episode.to <= RELAPSE_MS);
  if (previous && !current) return upTo(await diagnose(previous, mark), mark);

  const unseen = await Promise.all(
    surveys.map(({ detector, application }) => diagnoser.diagnose(detector, application, undefined, mark)),
  );
  const [best] = unseen
    .map((one) => upTo(one, mark))
    .sort((a, b) => (b.causes[0]?.points ?? 0) - (a.causes[0]?.points ?? 0));
  return current && !best?.claimed.length ? upTo(await diagnose(current, mark), mark) : best;
}

function wellBeing(surveys: readonly Survey[], time: number): string {
  const workloads = new Set(surveys.flatMap(({ application }) => application.workloads).filter((one) => !isBatch(one)));
  const ready = [...workloads].reduce((sum, { serving }) => sum + serving.at(time), 0);
  return ready > 0 ? `${ready} ${ready === 1 ? 'replica is' : 'replicas are'} ready` : '';
}

const withMark = ({ from, to }: Window, mark?: number): Window => ({
  from: mark === undefined ? from : Math.min(from, mark - RELAPSE_MS),
  to,
});

/** The subject is then found in what its investigation reads anyway. How long that takes tells of the namespace's size. */
export async function readAheadOf(reader: Reader, namespace: string | undefined, window: Window, mark?: number) {
  if (namespace && (await reader.maySee({ type: 'Pod', namespace, name: '*' })))
    await historyOf(reader, withMark(window, mark), 0).readAhead([namespace]);
}

export async function investigate(
  reader: Reader,
  subject: StoredObject,
  window: Window,
  mark?: number,
): Promise<Finding> {
  const asked = withMark(window, mark);
  const history = historyOf(
    reader,
    asked,
    subject.created !== null && subject.created < subject.firstSeen - GRACE.traffic ? subject.firstSeen : 0,
  );
  const parts = await partsOf(history, history.own(subject));
  const detector = new Detector(
    history,
    ({ id }) => id === subject.id || parts.some(({ object }) => object.id === id && object.type === 'Service'),
  );
  const surveys = await survey(detector, [subject, ...unique(parts.map(({ object }) => object))], asked);
  const isOwn = ({ application: { subject: own }, from }: Episode) =>
    own.id === subject.id || parts.some(({ object, until }) => object.id === own.id && from < until);
  const found = surveys
    .flatMap((one) => one.episodes.filter(isOwn).map((episode) => ({ survey: one, episode })))
    .sort((a, b) => a.episode.from - b.episode.from);

  const chosen = foremost(found);
  const diagnosis =
    mark === undefined
      ? chosen && (await new Diagnoser().diagnose(chosen.survey.detector, chosen.survey.application, chosen.episode))
      : await atMark(surveys, found, mark);
  if (!diagnosis)
    return healthy(
      surveys.some(({ isSettling }) => isSettling),
      wellBeing(surveys, history.window.to),
    );
  const finding = findingOf(diagnosis, await attribute(diagnosis.evidence.history, writesIn(diagnosis)), mark);
  return {
    ...finding,
    settling: diagnosis.evidence.episode?.to !== OPEN && surveys.some(({ isSettling }) => isSettling),
  };
}
