import { instant } from '@/lib/fields';
import { type Slot, slotKey } from '@/lib/model';
import { isBodiless } from '../model/bodiless';
import type { Observation } from '../model/signal';
import type { BatchWriter } from '../store/batch-writer';
import type { StoredVersion } from '../store/queries/versions';
import { documentOf } from './derivation';
import { isDeletedLater, judgeImported, judgeLive, placeOf } from './novelty';
import { amongDumps, amongWitnesses, indexAt } from './placement';
import type { SourceState } from './source-state';
import { type Entry, type Track, trackOf } from './track';
import type { Occupants } from './tracks';

/** A deletion that was not seen but follows from something else. Its tombstone keeps the last known body. */
export interface Absence extends Slot {
  readonly kind: 'absent';
  readonly uid: string;
  readonly time: number;
  readonly notBefore?: number;
  readonly via: 'relist' | 'snapshot' | 'audit';
}

const RECENT_VERSIONS = 16;
/** The most by which the audit entry of a creation follows `creationTimestamp`, which is rounded down to the second. */
const CREATION_SLACK_MS = 5000;
/** The collector's clock is not the API server's. */
const CLOCK_SKEW_MS = 600_000;

const lastSeen = ({ row, entries }: Track) => entries.at(-1)?.version.time ?? row.seen;

/** Decides, for the observations of one batch, which object each belongs to and whether it is a new version. */
export class Intake {
  /** Observations that made no version because they changed only noise, by the rule that says so. */
  readonly noise = new Map<string, number>();

  constructor(
    private readonly state: SourceState,
    private readonly occupants: Occupants,
    private readonly writer: BatchWriter,
    /** Versions up to this `seq` were there before the import began. */
    private readonly earlierImports: number,
  ) {}

  observe(observation: Observation): void {
    const { deleted, via, resourceVersion } = observation;
    if (deleted && via === 'audit' && resourceVersion === '') {
      this.remove({ ...observation, kind: 'absent', via });
      return;
    }
    const found = isBodiless(observation) ? this.#findLiving(observation) : this.#find(observation);
    // An object that reappears, as after a restore from backup, gets a new row, after any other that held its name
    // since.
    const returned = this.state.source.kind === 'live' && !deleted && found?.entries.at(-1)?.version.deleted;
    const track = found && !returned ? found : this.#create(observation);
    const time = this.#timeOf(observation, track);
    if (!this.#isKnown(observation, time, track)) this.#add(observation, time, track);
    if (observation.type === 'Event' && track.recent.push(resourceVersion) > RECENT_VERSIONS) track.recent.shift();
  }

  remove(absence: Absence): void {
    const track = this.#find(absence);
    // If another object has taken its name, it was deleted before that. `closeOverlaps` records the earlier time.
    const succeeded = absence.via === 'relist' && this.occupants.get(slotKey(absence))?.at(-1) !== track;
    if (track && !succeeded) this.#addTombstone(track, absence);
  }

  /** Ends each object whose name another has taken, where its deletion was missed. */
  closeOverlaps(): void {
    for (const tracks of this.occupants.values()) {
      tracks.sort((a, b) => a.row.firstSeen - b.row.firstSeen || a.row.id - b.row.id);
      for (const [i, track] of tracks.entries()) {
        const successor = tracks[i + 1];
        const last = track.entries.at(-1)?.version;
        // A stretch that was loaded for a late import may end before the object does.
        if (
          !successor ||
          !last ||
          last.deleted ||
          last.time < track.row.seen ||
          (last.time > successor.row.firstSeen && this.state.source.kind !== 'live')
        )
          continue;
        const notBefore = successor.entries[0]?.version.notBefore ?? last.time;
        this.#addTombstone(track, { time: successor.row.firstSeen, notBefore, via: 'relist' });
      }
    }
  }

  #find(sighting: Observation | Absence): Track | undefined {
    const { uid, time } = sighting;
    const tracks = this.occupants.get(slotKey(sighting)) ?? [];
    if (uid === '') return tracks.findLast(({ row }) => row.firstSeen <= time) ?? tracks[0];
    return tracks.findLast(({ row }) => row.uid === uid) ?? tracks.find(({ row }) => row.uid === '');
  }

  /** A bodiless write names no uid. After a deletion, it is about the next object of that name. */
  #findLiving(observation: Observation): Track | undefined {
    const found = this.#find(observation);
    const { time, uid } = observation;
    if (uid !== '' || !found?.entries[indexAt(found.entries, time)]?.version.deleted) return found;
    return this.occupants.get(slotKey(observation))?.find(({ row }) => row.firstSeen >= time);
  }

  #create(observation: Observation): Track {
    const { type, namespace, name, uid, apiVersion } = observation;
    const earlier = this.occupants.get(slotKey(observation)) ?? [];
    const time =
      this.state.source.kind === 'live' ? Math.max(observation.time, ...earlier.map(lastSeen)) : observation.time;
    const id = this.writer.next('object');
    const track = trackOf({
      id,
      source: this.state.source.id,
      type,
      namespace,
      name,
      uid,
      apiVersion,
      created: null,
      firstSeen: time,
      deletedAt: null,
      head: 0,
      seen: time,
    });
    earlier.push(track);
    return track;
  }

  #timeOf(observation: Observation, track: Track): number {
    // A collector delivers in order, even when its clock steps back.
    if (this.state.source.kind === 'live') return Math.max(observation.time, lastSeen(track));
    if (observation.via === 'snapshot') return amongDumps(observation, track.entries);
    return this.state.audited ? amongWitnesses(observation, track.entries) : observation.time;
  }

  #isKnown(observation: Observation, time: number, track: Track): boolean {
    const place = placeOf(observation, time, track, this.earlierImports);
    const verdict = this.state.source.kind === 'live' ? judgeLive(place) : judgeImported(place);
    const rule = verdict === 'noise' && observation.gist?.rule;
    if (rule) this.noise.set(rule, (this.noise.get(rule) ?? 0) + 1);
    return verdict !== 'new';
  }

  #insert(track: Track, entry: Entry): void {
    track.entries.splice(indexAt(track.entries, entry.version.time) + 1, 0, entry);
    track.row.firstSeen = Math.min(track.row.firstSeen, entry.version.time);
  }

  /** Whether an object that is seen for the first time is too old to have just been created: after a purge, say. */
  #predates(entry: Entry, via: Observation['via']): boolean {
    if (via !== 'audit' && this.state.source.kind !== 'live') return false;
    const since = entry.version.notBefore ?? entry.version.time;
    const created = instant(documentOf(entry), 'metadata', 'creationTimestamp') ?? since;
    return created < since - (via === 'audit' ? CREATION_SLACK_MS : CLOCK_SKEW_MS);
  }

  #add(observation: Observation, time: number, track: Track): void {
    const { via, notBefore, managedFields, manager, pastWrites } = observation;
    const version: StoredVersion = {
      seq: this.writer.next('seq'),
      object: track.row.id,
      time,
      resourceVersion: observation.resourceVersion,
      hash: observation.hash,
      gist: observation.gist?.hash ?? null,
      deleted: observation.deleted,
      baseline: via === 'baseline',
      snapshot: via === 'snapshot',
      repeated: false,
      notBefore: notBefore === undefined ? null : Math.min(notBefore, time),
      manager: null,
      filtering: observation.filtering,
      pastWrites: [],
    };
    const entry: Entry = {
      version,
      body: observation.body,
      document: observation.object,
      fresh: { managedFields, manager, pastWrites },
      stale: true,
    };
    if (indexAt(track.entries, time) < 0 && this.#predates(entry, via)) entry.version = { ...version, baseline: true };
    track.row.uid ||= observation.uid;
    if (time >= track.row.seen) track.row.apiVersion = observation.apiVersion;
    this.#insert(track, entry);
  }

  #addTombstone(track: Track, { via, notBefore, ...absence }: Pick<Absence, 'time' | 'notBefore' | 'via'>): void {
    const time = this.state.source.kind === 'live' ? Math.max(absence.time, lastSeen(track)) : absence.time;
    const at = indexAt(track.entries, time);
    const last = track.entries[at];
    if (!last || last.version.deleted || (via === 'audit' && isDeletedLater(track.entries, at))) return;
    const version: StoredVersion = {
      ...last.version,
      seq: this.writer.next('seq'),
      time,
      resourceVersion: via === 'audit' ? '' : last.version.resourceVersion,
      deleted: true,
      baseline: false,
      snapshot: via === 'snapshot',
      repeated: false,
      notBefore: via === 'audit' ? null : Math.max(Math.min(notBefore ?? 0, time), last.version.time),
    };
    this.#insert(track, { version, body: last.body, document: last.document, fresh: {}, stale: true });
  }
}
