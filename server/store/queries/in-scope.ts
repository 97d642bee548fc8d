// The conditions of `conditions.ts`, for objects that have been read already.
import { groupBy } from '@/lib/collections';
import type { ObjectScope } from '../lookups';
import type { Grant, ObjectFilter } from '../reader';
import type { ObjectRow } from '../tables';

export const agrees = (granted: string | undefined, value: string): boolean =>
  granted === undefined || granted === value;

/** As the databases do it. */
const lower = (text: string) => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

function matches({ types, exceptTypes = [], namespaces, names, nameContains, during }: ObjectFilter) {
  const [ofTypes, inNamespaces, ofNames] = [types, namespaces, names].map((values) => values && new Set(values));
  const part = nameContains?.toLowerCase();
  return ({ type, namespace, name, firstSeen, deletedAt }: ObjectRow) =>
    (ofTypes?.has(type) ?? true) &&
    (inNamespaces?.has(namespace) ?? true) &&
    (ofNames?.has(name) ?? true) &&
    !exceptTypes.includes(type) &&
    (!part || lower(name).includes(part) || namespace === nameContains) &&
    (!during || (firstSeen <= during.to && (deletedAt === null || deletedAt > during.from)));
}

function permits(grants: readonly Grant[]) {
  const byNamespace = groupBy(grants, ({ namespace }) => namespace);
  return (object: ObjectRow) => {
    const applies = ({ type, name, createdSince }: Grant) =>
      agrees(type, object.type) &&
      agrees(name, object.name) &&
      (createdSince === undefined || (object.created ?? 0) >= createdSince);
    return [undefined, object.namespace].some((namespace) => byNamespace.get(namespace)?.some(applies));
  };
}

export function keepInScope({ source, filter, grants }: ObjectScope, objects: readonly ObjectRow[]): ObjectRow[] {
  const [isWanted, isPermitted] = [matches(filter), permits(grants)];
  return objects.filter((object) => object.source === source && isWanted(object) && isPermitted(object));
}
