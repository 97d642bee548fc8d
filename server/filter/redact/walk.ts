import { childPath } from '@/lib/diff';
import { list } from '@/lib/fields';
import { isExactNumber, isObject, type Json, type JsonObject, stringifyJson } from '@/lib/json';
import type { Decision } from '../decisions';
import { mapChildren } from '../paths';
import { redactArguments } from './arguments';
import type { Hide } from './detectors';
import { isCopy, parseEmbedded, printEmbedded } from './embedded';
import { sensitivity } from './names';
import { holdsSecretValues, VALUE_FIELDS, valuesOfSecret } from './secrets';
import {
  isSecretByContext,
  isSecretField,
  isSecretSetting,
  type MapEntry,
  nameOfValue,
  namesKeyOfSecret,
} from './settings';
import { isBareKey, mayHoldSecret, redactGenerated, redactText } from './text';
import { looksGenerated } from './values';

/** The API server allows 10,000 levels, which no recursive reader of the history would survive. */
const MAX_DEPTH = 200;
const ITEM = '[*]';
const MAX_REPEATABLE = 16;
/** How deeply texts are searched inside texts. A file in base64 may hold base64 again, as a kubeconfig does. */
const MAX_INNER = 3;

/** How the names in a part of the document are read. In `labels` they say nothing, and in `values` all is secret. */
type Zone = 'fields' | 'settings' | 'annotations' | 'labels' | 'values';

const ZONES = new Map<string, Zone>([
  ['stringData', 'values'],
  ['annotations', 'annotations'],
  ...['labels', 'matchLabels', 'selector', 'nodeSelector', 'openAPIV3Schema'].map((key) => [key, 'labels'] as const),
  ...['data', 'binaryData', 'env', 'environment', 'extraEnv', 'envVars', 'extraEnvVars', 'config'].map(
    (key) => [key, 'settings'] as const,
  ),
]);

/** Most strings of most objects stand in these fields, which hold identifiers and times. */
const INERT = new Set(
  `apiVersion kind name namespace uid resourceVersion generateName nodeName type creationTimestamp
  lastTransitionTime lastUpdateTime firstTimestamp lastTimestamp startedAt imagePullPolicy mountPath containerID
  terminationMessagePath fieldPath reportingComponent reportingInstance component`.split(/\s+/),
);

/** Faster than `sort` on the few keys, mostly in order, that an object has. */
function sortKeys(keys: string[]): string[] {
  if (keys.length > 32) return keys.sort();
  for (let i = 1; i < keys.length; i++) {
    const key = keys[i] as string;
    let at = i;
    for (; at > 0 && (keys[at - 1] as string) > key; at--) keys[at] = keys[at - 1] as string;
    keys[at] = key;
  }
  return keys;
}

function isNamedSecret(entry: MapEntry, zone: Zone): boolean {
  if (isSecretByContext(entry)) return true;
  const { key, value } = entry;
  if (sensitivity(key) === 'none' || namesKeyOfSecret(entry)) return false;
  return (zone === 'settings' ? isSecretSetting : isSecretField)(key, value);
}

/** One pass over one object, which copies it with its keys in order and its secrets redacted. */
export class ObjectRedactor {
  readonly #path: string[] = [];
  /** Where in the path the JSON text begins that is being walked, if any. Its keys keep their order. */
  #embeddedAt: number | undefined;
  /** Set while inside a Secret. */
  #secretValues: string[] | undefined;
  /** Secrets that were found by their names, and are long enough to be recognised elsewhere. */
  readonly #repeatable = new Set<string>();

  constructor(
    private readonly digest: (secret: string) => string,
    private readonly disabled: ReadonlySet<string>,
    private readonly decisions: Decision[],
  ) {}

  run(object: JsonObject): JsonObject {
    const copy = this.#object(object, 'fields');
    return this.#repeatable.size > 0 ? (this.#withoutRepeats(copy) as JsonObject) : copy;
  }

  #object(object: JsonObject, zone: Zone): JsonObject {
    const outer = this.#secretValues;
    if (object.kind !== undefined && holdsSecretValues(object)) this.#secretValues = valuesOfSecret(object);
    const keys = this.#embeddedAt === undefined ? sortKeys(Object.keys(object)) : Object.keys(object);
    const copy: JsonObject = {};
    for (const key of keys) {
      const value = object[key];
      if (value === undefined) continue;
      if (typeof value === 'string' && zone === 'fields' && INERT.has(key)) {
        copy[key] = value;
        continue;
      }
      this.#path.push(key);
      const walked = this.#value(object, key, value, zone);
      this.#path.pop();
      if (key === '__proto__') Object.defineProperty(copy, key, { value: walked, enumerable: true });
      else copy[key] = walked;
    }
    this.#secretValues = outer;
    return copy;
  }

  #value(owner: JsonObject, key: string, value: Json, zone: Zone): Json {
    if (value === null) return value;
    const isSecret = zone === 'values' || (this.#secretValues !== undefined && VALUE_FIELDS.includes(key));
    if (typeof value !== 'object' || isExactNumber(value)) {
      if (isSecret) return value === '' ? value : this.#hide('secret-values', String(value));
      return typeof value === 'boolean' ? value : this.#scalar(owner, key, value, zone);
    }
    if (this.#path.length > MAX_DEPTH) {
      this.decisions.push({ rule: 'depth-limit', action: 'removed', path: this.#path[0] ?? '' });
      return '(nested too deeply)';
    }
    if (zone === 'values') return this.#hide('secret-values', stringifyJson(this.#value(owner, '', value, 'labels')));
    const inner = isSecret ? 'values' : zone === 'labels' && key !== 'stringData' ? zone : (ZONES.get(key) ?? zone);
    return Array.isArray(value) ? this.#list(owner, key, value, inner) : this.#object(value, inner);
  }

  #list(owner: JsonObject, key: string, items: Json[], zone: Zone): Json[] {
    this.#path.push(ITEM);
    const isCommand = typeof items[0] === 'string' && (items.length > 1 || key === 'args');
    const checked = isCommand
      ? redactArguments(items, key === 'args' ? list(owner, 'command') : [], this.#hide)
      : items;
    // The entries of a list such as `env` are objects of the API again.
    const inner = zone === 'settings' && this.#embeddedAt === undefined ? 'fields' : zone;
    const copy = checked.map((item) => this.#value(owner, isObject(item) ? ITEM : key, item, inner));
    this.#path.pop();
    return copy;
  }

  #scalar(owner: JsonObject, key: string, value: Json, zone: Zone): Json {
    const entry: MapEntry = { key, value: String(value), parent: this.#parent(), sibling: (other) => owner[other] };
    if (zone !== 'labels' && !this.disabled.has('secret-names') && isNamedSecret(entry, zone)) {
      if (this.#repeatable.size < MAX_REPEATABLE && looksGenerated(entry.value)) this.#repeatable.add(entry.value);
      return this.#hide('secret-names', entry.value);
    }
    if (typeof value !== 'string') return value;
    if (zone === 'annotations') return this.#annotation(key, value);
    if (zone === 'labels' && key === 'description') return value;

    if (key === 'literals' && this.#path.includes('secretGenerator')) {
      return value.replace(/(?<==).+/s, (literal) => this.#hide('secret-values', literal));
    }
    const name = key === 'value' ? nameOfValue(entry) : key;
    const isSetting = key === 'value' || (zone === 'settings' && entry.parent !== 'binaryData');
    if (isSetting && isBareKey(name, value)) return this.#hide('known-tokens', value);
    return redactGenerated(this.#text(name, value), this.#hide, name);
  }

  /** The key of the map that is being walked, or of the list that holds it. */
  #parent(): string {
    let keys = 0;
    for (let i = this.#path.length - 1; i >= 0; i--) {
      if (this.#path[i] !== ITEM && ++keys === 2) return this.#path[i] ?? '';
    }
    return '';
  }

  #text(name: string, text: string, depth = 0): string {
    if (!mayHoldSecret(text, name)) return text;
    const redactInner = (inner: string, innerName: string) =>
      depth < MAX_INNER ? this.#text(innerName, inner, depth + 1) : inner;
    return this.#embedded(text) ?? redactText(text, this.#hide, name, redactInner);
  }

  #annotation(key: string, value: string): string {
    const copy = isCopy(key);
    const walked = copy || this.#secretValues ? this.#embedded(value) : undefined;
    if (this.#secretValues?.some((secret) => (walked ?? value).includes(secret)) && !(copy && walked)) {
      return this.#hide('secret-values', value);
    }
    if (walked !== undefined) return walked;
    if (copy && this.#secretValues) return this.#hide('secret-values', value);
    if (copy && /^[\w+/=]{64,}$/.test(value)) return this.#hide('opaque-copies', value);
    return this.#text(key, value);
  }

  /** A generated secret that one field names is as secret in a URL or a command beside it. */
  #withoutRepeats(value: Json): Json {
    if (typeof value === 'string') {
      const hideOne = (text: string, secret: string) =>
        text === secret ? text : text.replaceAll(secret, () => this.#hide('secret-names', secret));
      return [...this.#repeatable].reduce(hideOne, value);
    }
    const edit = (child: Json, key: string | number) => {
      if (typeof child === 'string' && INERT.has(String(key))) return child;
      this.#path.push(typeof key === 'number' ? ITEM : key);
      const edited = this.#withoutRepeats(child);
      this.#path.pop();
      return edited;
    };
    return mapChildren(value, edit) ?? value;
  }

  /** Text that is JSON, such as a last-applied annotation or a file in a ConfigMap, is walked like the object. */
  #embedded(text: string): string | undefined {
    const parsed = parseEmbedded(text);
    if (parsed === undefined) return undefined;
    const outer = this.#embeddedAt;
    this.#embeddedAt ??= this.#path.length;
    const isManifest = isObject(parsed) && (parsed.kind ?? parsed.spec) !== undefined;
    const walked = this.#value({}, '', parsed, isManifest ? 'fields' : 'settings');
    this.#embeddedAt = outer;
    return printEmbedded(text, parsed, walked);
  }

  readonly #hide: Hide = (rule, secret) => {
    if (rule !== 'secret-values' && this.disabled.has(rule)) return secret;
    const steps = this.#path.slice(0, this.#embeddedAt);
    // One decision covers all the keys of a Secret, so that Secrets share their `Filtering`.
    const kept = rule === 'secret-values' && VALUE_FIELDS.includes(steps.at(-2) ?? '') ? steps.slice(0, -1) : steps;
    const path = kept.reduce((parent, key) => (key === ITEM ? parent + key : childPath(parent, key)), '');
    this.decisions.push({ rule, action: 'redacted', path });
    return this.digest(secret);
  };
}
