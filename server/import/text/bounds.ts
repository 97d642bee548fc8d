import type { Json } from '@/lib/json';
import { inMiB, LIMITS } from '../limits';

export const TOO_DEEP = `nested more than ${LIMITS.nesting} levels deep, the limit`;
export const TOO_LARGE = `an object is larger than ${inMiB(LIMITS.objectBytes)}, the limit`;

export function isTooDeep(value: unknown, room: number = LIMITS.nesting): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (room === 0) return true;
  if (Array.isArray(value)) {
    for (const item of value) if (isTooDeep(item, room - 1)) return true;
  } else {
    for (const key in value) if (isTooDeep((value as Record<string, unknown>)[key], room - 1)) return true;
  }
  return false;
}

/** Whether the value, with every alias spelt out, takes more than `most` characters. Stops as soon as it knows. */
export function expandsBeyond(root: Json, most: number): boolean {
  const pending: unknown[] = [root];
  let size = 0;
  while (pending.length > 0 && size <= most) {
    const value = pending.pop();
    if (typeof value === 'string') size += value.length;
    if (typeof value !== 'object' || value === null) continue;
    for (const [key, child] of Object.entries(value)) {
      size += Array.isArray(value) ? 1 : key.length + 1;
      pending.push(child);
    }
  }
  return size > most;
}
