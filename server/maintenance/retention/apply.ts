import { isDeepStrictEqual } from 'node:util';
import { formatTime } from '@/lib/time';
import type { WriteQueue } from '../../ingest/write-queue';
import type { Source } from '../../model/signal';
import { recordsIn, SPACES } from '../../store/queries/records';
import { describeThinning, type Thinning } from '../../store/queries/thinned';
import { log } from '../../system/log';
import { pruneByAge } from './age';
import { type Custody, claimOn, fleetClock, type RetentionClaim } from './custody';
import { fairLevel } from './fair-share';
import {
  knownVolume,
  LIMITS_KEY,
  maxAgeOf,
  restated,
  type StoredLimits,
  storedLimits,
  totalBytes,
  VOLUME_KEY,
} from './limits';
import { thin } from './thin';
import { measure } from './usage';

/** Sizes are estimates, so the store is measured again after each round. */
const MOST_ROUNDS = 5;
/** Thinning aims this far below a share, so that one round is mostly enough. */
const AIM = 0.95;
const NOTABLE_SKEW_MS = 3_600_000;

interface Kept {
  readonly source: Source;
  readonly claim: RetentionClaim;
  readonly limits: StoredLimits;
}

async function putIfChanged(queue: WriteQueue, space: string, key: string, value: object): Promise<void> {
  const stored = await recordsIn(queue.backend.db).get(space, key);
  if (!isDeepStrictEqual(stored, JSON.parse(JSON.stringify(value))))
    await queue.write(async (draft) => draft.put(space, key, value));
}

/** The sources in the server's custody. What their policies state now is stored with them. */
async function keptSources(queue: WriteQueue, custody: Custody): Promise<Kept[]> {
  const kept: Kept[] = [];
  for (const source of (await recordsIn(queue.backend.db).list<Source>(SPACES.sources)).values()) {
    const stored = await storedLimits(queue.backend, source);
    const claim = claimOn(source, stored, custody);
    if (!claim) continue;
    const limits = { ...restated(stored, claim.limits), fleet: claim.fleet };
    await putIfChanged(queue, SPACES.source(source.id), LIMITS_KEY, limits);
    kept.push({ source, claim, limits });
  }
  return kept;
}

/** History ages by the slower of two clocks, so that one that jumps ahead costs nothing. */
function horizonsOf(kept: Kept[], now: number, fleetTime: number): Map<number, number> {
  const horizons = new Map<number, number>();
  for (const { source, claim, limits } of kept) {
    const horizon = Math.min(now, claim.clock ?? fleetTime) - maxAgeOf(limits);
    if (source.from < Math.min(horizon, source.to)) horizons.set(source.id, horizon);
  }
  return horizons;
}

function report({ name }: Source, thinned: Thinning[]): void {
  const [noisiest] = thinned;
  if (!noisiest) return;
  const versions = thinned.reduce((sum, one) => sum + one.versions, 0);
  const where = noisiest.namespace ? `${noisiest.type} in ${noisiest.namespace}` : noisiest.type;
  log.warn(`The cluster "${name}" lost ${versions} versions, most of them of ${where}. ${describeThinning(noisiest)}.`);
}

/** Only the sources in custody count towards the total. False if there was nothing to thin. */
async function fitShares(queue: WriteQueue, kept: Kept[], total: number): Promise<boolean> {
  const capOf = ({ limits }: Kept) => Math.min(limits.stated.maxBytes ?? total, total);
  // History is deleted until the size falls, so rows that are already removed must not count.
  await queue.backend.awaitFreed?.();
  if ((await queue.backend.size()) <= Math.min(...kept.map(capOf))) return false;

  const { bySource, scale } = await measure(queue.backend);
  const bytesOf = ({ source }: Kept) => (bySource.get(source.id)?.bytes ?? 0) * scale;
  const level = fairLevel(
    kept.map((one) => ({ bytes: Math.min(bytesOf(one), capOf(one)), weight: 1 })),
    total,
  );
  let changed = false;
  for (const one of kept) {
    const [usage, share] = [bySource.get(one.source.id), Math.min(level, capOf(one))];
    if (!usage || bytesOf(one) <= share) continue;
    const thinned = await thin(queue, one.source.id, usage, (share * AIM) / scale);
    report(one.source, thinned);
    changed ||= thinned.length > 0;
  }
  return changed;
}

/** Applies the age limits, and then the size limit, to the sources that the server records or has retired. */
export async function applyRetention(queue: WriteQueue, custody: Custody, now: number): Promise<void> {
  const kept = await keptSources(queue, custody);
  const fleetTime = fleetClock(kept.map(({ claim }) => claim));
  // No cluster answers, so nothing grows, and nothing confirms the time.
  if (fleetTime === undefined) return;
  if (now - fleetTime > NOTABLE_SKEW_MS && !custody.hub)
    log.warn(
      `This machine's clock is ahead of the API server's (${formatTime(fleetTime)}). History ages by the latter.`,
    );

  if (await pruneByAge(queue, horizonsOf(kept, now, fleetTime))) await queue.compact({ erase: false });

  const volume = await knownVolume(queue.backend);
  if (volume) await putIfChanged(queue, SPACES.store, VOLUME_KEY, volume);
  const total = totalBytes(
    kept.map(({ limits }) => limits),
    volume,
  );
  for (let round = 0; round < MOST_ROUNDS && (await fitShares(queue, kept, total)); round++)
    await queue.compact({ erase: false });
}
