import { collect, compareText } from '@/lib/collections';
import { parseJson, stringifyJson } from '@/lib/json';
import { parseSlotKey, type Window } from '@/lib/model';
import type { Reference } from '../../derive/model';
import type { Edge, StoredObject } from '../reader';
import type { Strings } from '../strings';
import type { EdgeRow, Origin } from '../tables';
import { inOrder } from './versions';

type Via = [Reference['relation'], Reference['path'], Reference['uid'] | null, Reference['detail'] | null];

/** All of a reference but its target. Pods of one template share it, so it is stored once. */
export function encodeVia({ relation, path, uid, detail }: Reference): string {
  return stringifyJson([relation, path, uid ?? null, detail ?? null] satisfies Via);
}

/** A row of `edges`, with ids or with their texts. */
export interface EdgeChange<Text> extends Origin {
  target: Text;
  via: Text;
  delta: 1 | -1;
}

export interface EdgeSpan<Text> extends Pick<EdgeChange<Text>, 'object' | 'target' | 'via'> {
  from: number;
  to: number | null;
}

/** Pairs assertions with their retractions, and keeps the spans that reach into the window. */
export function toSpans<Text>(rows: EdgeChange<Text>[], window: Window): EdgeSpan<Text>[] {
  const open = new Map<string, EdgeSpan<Text>>();
  const spans: EdgeSpan<Text>[] = [];
  for (const { object, target, via, time, delta } of rows.sort(inOrder)) {
    const key = `${object} ${target} ${via}`;
    const span = open.get(key);
    if (delta < 0 && span) span.to = time;
    else if (delta > 0) {
      const asserted = { object, target, via, from: time, to: null };
      open.set(key, asserted);
      spans.push(asserted);
    }
  }
  return spans.filter((span) => span.to === null || span.to > window.from);
}

export async function spansWithTexts(strings: Strings, rows: EdgeRow[], window: Window): Promise<EdgeSpan<string>[]> {
  const spans = toSpans(rows, window);
  const text = await strings.texts(collect(spans, (span) => [span.target, span.via]));
  return spans.map(({ object, target, via, from, to }) => ({ object, target: text(target), via: text(via), from, to }));
}

/** Spans of objects other than the `owners` are left out. */
export function decodeEdges(spans: EdgeSpan<string>[], owners: readonly StoredObject[]): Edge[] {
  const objects = new Map(owners.map((object) => [object.id, object]));
  const vias = new Map<string, Via>();
  // By text, so that the order does not depend on what else the store holds.
  spans.sort(
    (a, b) => a.object - b.object || a.from - b.from || compareText(a.target, b.target) || compareText(a.via, b.via),
  );
  return collect(spans, (span) => {
    const object = objects.get(span.object);
    if (!object) return undefined;
    const via = vias.get(span.via) ?? (parseJson(span.via) as Via);
    vias.set(span.via, via);
    const [relation, path, uid, detail] = via;
    const target = parseSlotKey(span.target);
    return [
      {
        object,
        relation,
        path,
        target,
        uid: uid ?? undefined,
        detail: detail ?? undefined,
        from: span.from,
        to: span.to,
      },
    ];
  });
}
