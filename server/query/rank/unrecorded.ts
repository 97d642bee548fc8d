import type { Window } from '@/lib/model';
import type { Gap } from '@/lib/operations/shapes';
import { formatTime } from '@/lib/time';
import type { Frame } from '../frame';
import type { Finding } from './present';

/** A gap with the window's very ends is the past that a lone dump remembers. */
function swallows(gap: Gap, { from, to }: Window): boolean {
  const [start, end] = [Date.parse(gap.from), Date.parse(gap.to)];
  return gap.type === '*' && gap.namespace === null && start <= from && end >= to && (start < from || end > to);
}

/** Where nobody was looking, the lack of trouble is no sign of health. */
export function unlessUnrecorded<F extends Finding>(finding: F, { readers, window }: Frame, gaps: readonly Gap[]): F {
  const sources = readers.map(({ source }) => source);
  const isBlind = sources.every(({ name }) => gaps.some((gap) => gap.cluster === name && swallows(gap, window)));
  const [first] = sources;
  if (finding.verdict !== 'healthy' || !first || !isBlind) return finding;
  const held = `The history of ${first.name} runs from ${formatTime(first.from)} to ${formatTime(first.to)}.`;
  const summary = `Nothing was recorded in this window.${sources.length === 1 ? ` ${held}` : ''}`;
  return { ...finding, verdict: 'no-cause-found', summary };
}
