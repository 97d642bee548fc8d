export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export const unique = <T>(items: Iterable<T>): T[] => [...new Set(items)];

/** `flatMap` for hot paths, where the built-in one is many times slower than a loop. */
export function collect<T, U>(items: Iterable<T>, listOf: (item: T) => readonly U[] | undefined): U[] {
  const all: U[] = [];
  for (const item of items) for (const one of listOf(item) ?? []) all.push(one);
  return all;
}

export function chunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));
}

/** By code unit, as the databases order text, so that pages agree with their queries. */
export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
