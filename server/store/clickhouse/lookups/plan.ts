// Which of the entries under a name are read ahead for a forecast, and so which questions they answer.
import type { Window } from '@/lib/model';
import type { Forecast } from '../../reader';
import { ALL_TIME } from '../../tables';
import { KINDS, REFERRERS, TIMELESS } from '../entries/model';
import { isOfKinds, type Kinds, ofKinds } from './entries';
import type { Statement } from './statement';

const HOUR_MS = 3_600_000;
/** Some objects change all day, so only this much of a window's versions and edits is read. */
const VERSIONS_MS = 2 * HOUR_MS;
/** The last one before that is searched for this far back, which is as far as a diagnosis usually looks for edits. */
const HORIZON_MS = 24 * HOUR_MS;

const IN_POD_PLACE = '/Pod/';
const VERSIONS_AND_EDITS = [KINDS.version, KINDS.edit];

export const asksForReferrers = (kinds: Kinds): boolean =>
  ('only' in kinds ? kinds.only : [kinds.prefix]).some((kind) => kind.startsWith(REFERRERS));

export class Plan {
  readonly window: Window;
  readonly versions: { readonly from: number; readonly horizon: number };
  /** Besides versions, edits and referrers. */
  readonly #kinds: { readonly pods: string[]; readonly others: string[] };
  /** The referrers that are read for the window alone. Without it, so are all references. */
  readonly #recentReferrers?: string[];
  /** All of a cluster may refer to a Node or a StorageClass, so the places that begin so are read without referrers. */
  readonly #clusterWide: string;

  /** `end` is how far the source's history reaches. */
  constructor({ window, facts, pastReferences }: Forecast, source: number, end: number) {
    // With nothing recorded after the window, the same read answers for the present.
    this.window = { from: window.from, to: window.to < end ? window.to : ALL_TIME.to };
    const from = Math.max(window.from, Math.min(window.to, end) - VERSIONS_MS);
    this.versions = { from, horizon: Math.min(from, end) - HORIZON_MS };

    const withFacts = (keys: readonly string[]) => [KINDS.object, KINDS.edge, ...keys.map(KINDS.fact)];
    this.#kinds = { pods: withFacts(facts.pods), others: withFacts(facts.others) };
    this.#recentReferrers = pastReferences?.exceptFrom.map(KINDS.referrer);
    this.#clusterWide = `${source}//`;
  }

  /** A test for the places under which the plan reads these kinds for all of the window. */
  answers(kinds: Kinds, window: Window): (place: string) => boolean {
    if (!this.#spans(kinds, window)) return () => false;
    if (asksForReferrers(kinds)) return (place) => !place.startsWith(this.#clusterWide);
    const areAmong = (read: string[]) => 'only' in kinds && kinds.only.every((kind) => read.includes(kind));
    const [ofPods, ofOthers] = [areAmong(this.#kinds.pods), areAmong(this.#kinds.others)];
    return (place) => (place.includes(IN_POD_PLACE) ? ofPods : ofOthers);
  }

  where(q: Statement): string {
    const isPod = `position(place, '${IN_POD_PLACE}') > 0`;
    return `(kind IN ${q.list(this.#kinds.pods)} AND ${isPod} OR kind IN ${q.list(this.#kinds.others)} AND NOT ${isPod}
      OR kind IN ${q.list(VERSIONS_AND_EDITS)} AND time >= ${q.value(this.versions.horizon)}
      OR ${ofKinds(q, { prefix: REFERRERS })} AND NOT startsWith(place, ${q.value(this.#clusterWide)}))`;
  }

  /** SQL for where the window of each kind starts. */
  from(q: Statement): string {
    const [except, cases] = [this.#recentReferrers, [] as (string | number)[]];
    if (except) cases.push(`kind = '${KINDS.edge}' OR ${ofKinds(q, { prefix: REFERRERS, except })}`, ALL_TIME.from);
    if (this.versions.from > this.window.from)
      cases.push(`kind IN ${q.list(VERSIONS_AND_EDITS)}`, q.value(this.versions.from));
    return cases.length > 0 ? `multiIf(${cases}, ${q.value(this.window.from)})` : q.value(this.window.from);
  }

  #spans(kinds: Kinds, { from, to }: Window): boolean {
    if (to > this.window.to) return false;
    if (from >= this.window.from || to === TIMELESS) return true;
    const recent = this.#recentReferrers;
    const isReference = asksForReferrers(kinds) || isOfKinds(kinds, KINDS.edge);
    return recent !== undefined && isReference && !recent.some((kind) => isOfKinds(kinds, kind));
  }
}
