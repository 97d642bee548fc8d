import type { Health, Window } from './model';
import type { Histogram } from './operations/shapes';
import { formatTime } from './time';

export interface Buckets {
  readonly start: number;
  readonly step: number;
}

const MOST_BUCKETS = 120;
const STEPS_MS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200].map(
  (seconds) => seconds * 1000,
);
const DAY_MS = 86_400_000;

/** Round steps from a round start, so that the bars hold still while the window slides. */
export function bucketsOf({ from, to }: Window): Buckets {
  const least = (to - from) / MOST_BUCKETS;
  const step = STEPS_MS.find((one) => one >= least) ?? Math.ceil(least / DAY_MS) * DAY_MS;
  return { start: Math.floor(from / step) * step, step };
}

export type Counts = Iterable<readonly [bucket: number, count: number]>;

export function histogramOf(window: Window, changes: Counts[], trouble: Counts[]): Histogram {
  const { start, step } = bucketsOf(window);
  const sum = (series: Counts[]) => {
    const totals = Array.from({ length: Math.floor((window.to - start) / step) + 1 }, () => 0);
    for (const counts of series)
      for (const [bucket, count] of counts) if (bucket in totals) totals[bucket] = (totals[bucket] ?? 0) + count;
    return totals;
  };
  return { start: formatTime(start), stepMs: step, changes: sum(changes), trouble: sum(trouble) };
}

interface Activity {
  readonly spans: readonly { health: Health; from: number }[];
  readonly marks: readonly { kind: string; time: number; deliberate?: boolean }[];
}

/** The bars above a timeline. The console counts again when it zooms in. */
export function histogramOfLanes(window: Window, lanes: readonly Activity[]): Histogram {
  const { start, step } = bucketsOf(window);
  const counted = (times: number[]) => [times.map((time) => [Math.floor((time - start) / step), 1] as const)];
  const marks = lanes.flatMap((lane) => lane.marks);
  const failures = lanes.flatMap(({ spans }) =>
    spans.filter(({ health, from }) => health === 'degraded' && from > window.from),
  );
  return histogramOf(
    window,
    counted(marks.filter(({ deliberate }) => deliberate).map(({ time }) => time)),
    counted([
      ...failures.map(({ from }) => from),
      ...marks.filter(({ kind }) => kind === 'warning').map(({ time }) => time),
    ]),
  );
}
