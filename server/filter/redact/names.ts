// Whether a name says that its value is secret. Names are judged by their words, so TOKEN_TTL and tokenizer are not.

const words = (list: string) => new Set(list.split(/\s+/));

const PASSWORD =
  /(?:password|passwd|passphrase|passcode)s?$|(?<!by|com|sur|over|under|multi)pass$|pwd$|^(?:db|admin|root|bind)?ps?w$/;
const TOKEN = /token$|^(?:authorization|masterauth)$/;
const SECRET = /secret$/;
/** Secret in a setting. In an API field they mostly name something else. */
const SECRET_SETTINGS = words('auth cookie credential credentials creds salt pat pepper psk');
const FILE_NAME = /^[\w./-]+\.(?:pem|key|crt|json|ya?ml|txt|conf|toml|ini|properties|xml|sh|py)$/;
const KEY_FILE = /(?:\.(?:p12|pfx|jks|keystore|keytab|ppk)|^id_(?:rsa|dsa|ecdsa|ed25519)|^\.?(?:netrc|pgpass))$/;

const SECRET_KEYS = words(`api access secret private signing encryption session license licence master client auth
  account shared hmac jwt app application admin ssh unseal sec`);
const PLAIN_KEYS = words(`public pub partition cache routing sort primary foreign topology label annotation lock
  idempotency hash range shard object index prefix message group config map taint node selector tag id name row
  password username user site host leader election state metadata header field feature`);
const SECRET_SECRETS = words('client shared api app jwt hmac signing session cookie consumer oauth');
const SECRET_NAMES = words('existing pull tls cert certificate ca ssl k8s kubernetes external sealed');

/** A last word that makes the name one about a secret: where it is, how long it lasts, whether it is needed. */
const ABOUT = words(`file files filename path paths dir directory folder location mount volume name names namespace ref
  refs id ids arn url uri endpoint host port server address addr issuer audience audiences scope scopes ttl timeout
  expiry expiration expires lifetime duration interval period age seconds secs minutes hours days ms length len size
  count limit min max enabled enable disabled disable required type mode method methods kind format encoding algorithm
  alg policy provider backend store source driver engine strategy header prefix suffix field param env var version
  user username role region rotation regex pattern template selector label annotation command cmd helper manager
  service controller checksum sha sha256 stdin at time timestamp domain realm class config options uid link encryption`);

/**
 * `field`: secret wherever it stands. `setting`: secret as a variable, a flag or a key of a configuration.
 * `hint`: secret only if the value looks like one.
 */
export type Sensitivity = 'field' | 'setting' | 'hint' | 'none';

function keySensitivity(before = ''): Sensitivity {
  if (PLAIN_KEYS.has(before)) return 'none';
  return SECRET_KEYS.has(before) ? 'field' : 'hint';
}

function wordSensitivity(word: string, before: string | undefined): Sensitivity {
  if (word === 'key' || word === 'keys') return keySensitivity(before);
  if (SECRET_KEYS.has(/^(.+)keys?$/.exec(word)?.[1] ?? '')) return 'field';
  if (word === 'tokens' || word === 'secrets') return 'hint';
  if (word === 'pwd' && before === undefined) return 'none';
  if (word === 'pass' && /^(?:proxy|fastcgi|uwsgi|grpc|by)$/.test(before ?? '')) return 'none';
  if (PASSWORD.test(word) || TOKEN.test(word)) return 'field';
  if (!SECRET.test(word)) return SECRET_SETTINGS.has(word) || /password(?!less)/.test(word) ? 'setting' : 'none';
  const qualifier = word === 'secret' ? (before ?? '') : word.replace(SECRET, '');
  if (SECRET_NAMES.has(qualifier)) return 'none';
  return SECRET_SECRETS.has(qualifier) ? 'field' : 'setting';
}

function partsOf(name: string): string[] {
  const spaced = name.slice(name.lastIndexOf('/') + 1).replace(/([a-z\d])([A-Z])/g, '$1 $2');
  return spaced.toLowerCase().match(/[a-z][a-z\d]*/g) ?? [];
}

function judge(name: string): Sensitivity {
  if (KEY_FILE.test(name)) return 'setting';
  if (name.startsWith('checksum/')) return 'none';
  const parts = partsOf(name);
  const last = parts.at(-1) ?? '';
  if (/^(?:vault[_-])?(?:approle[_-])?secret[_-]id$/i.test(name)) return 'setting';
  if (ABOUT.has(last)) return 'none';
  const found = parts.map((part, i) => wordSensitivity(part.replace(/\d{1,4}$/, ''), parts[i - 1]));
  if (found.at(-1) === 'hint' && /(?:^|_)KEYS?$|[._]key$|_SECRETS$/.test(name)) return 'setting';
  if (found.at(-1) !== 'none') return found.at(-1) ?? 'none';
  // PASSWORD_PROD and SECRET_KEY_BASE are secret. AUTH_PLUGIN and passwordKey are not.
  const tells = (part: string, i: number) =>
    found[i] === 'field' || (found[i] === 'setting' && /^(?:secret|cred)/.test(part));
  // Of a file's name only the last word counts: token-rotation-alerts.yaml is read line by line.
  const telling = FILE_NAME.test(name) ? tells(parts.at(-2) ?? '', parts.length - 2) : parts.some(tells);
  if (!telling || last === 'key') return 'none';
  return /^(?:data|value|hash|base64|b64|pem)$/.test(last) && found.at(-2) === 'field' ? 'field' : 'setting';
}

const MAX_JUDGED = 20_000;
const MAX_NAME = 320;
const judged = new Map<string, Sensitivity>();

export function sensitivity(name: string): Sensitivity {
  let known = judged.get(name);
  if (known) return known;
  if (name.length > MAX_NAME) return judge(name.slice(-MAX_NAME));
  if (judged.size >= MAX_JUDGED) judged.clear();
  known = judge(name);
  judged.set(name, known);
  return known;
}

const SWITCH =
  /^(?:true|false|yes|no|on|off|none|null|nil|enabled|disabled|required|optional|bearer|basic|oidc|oauth2?|saml|ldap|jwt|anonymous|[01~]|\*+)$/i;
const REFERENCE = /^(?:\$\([^()]+\)|\$\{(?:env:)?[\w.]+(?::[-?]?)?\}|\$[A-Z_][A-Z_\d]*|\{\{[^{}]*\}\}|%\(\w+\)s)$/;
/** Where a secret is kept, in AWS or in Vault. */
const ADDRESS = /^(?:arn:aws[\w-]*:[\w:/.-]+|vault:[\w/.-]+#\w+)$/;
const FILE =
  /^(?:file:\/\/)?\/(?:etc|var|run|mnt|opt|home|usr|tmp|srv|root|app|data|config|vault|certs?|secrets?|tls|ssl)\/[\w./-]*$/;
const QUANTITY = /^\d{1,7}(?:\.\d+)?(?:ms|[smhd]|[KMG]i?)?$/;

/** Whether the value of a secret name is plainly not the secret: a switch, a reference to a variable, or a path. */
export function isHarmless(name: string, value: string): boolean {
  if (value === '' || [SWITCH, REFERENCE, ADDRESS, FILE].some((shape) => shape.test(value))) return true;
  if (/^(?:ssh-(?:rsa|ed25519)|ecdsa-sha2-\w+) [^\n]*\n?$/.test(value)) return true;
  if (/pass|pwd?$/i.test(name)) return QUANTITY.test(value) && !/(?:pass(?:word|wd|phrase)?|pwd?)\d*$/i.test(name);
  return FILE_NAME.test(value) || (QUANTITY.test(value) && !/(?:token|secret|key)$/i.test(name));
}

/** Long, of one piece, and with digits among its letters: no name that a person would choose. */
const looksRandom = (value: string) =>
  /^[\w+/=-]{20,}$/.test(value) && /\d/.test(value) && /[a-z\d+]{20}|^[\w+/]{32,}=*$/i.test(value);

/** Whether a value is secret, as that of a variable, a flag or a key of a configuration. */
export function isSecretSetting(name: string, value: string): boolean {
  const level = sensitivity(name);
  return level !== 'none' && (level !== 'hint' || looksRandom(value)) && !isHarmless(name, value);
}

/** Whether a value is secret, as that of an API field. One that ends in "secret" mostly holds a Secret's name. */
export function isSecretField(name: string, value: string): boolean {
  if (!isSecretSetting(name, value)) return false;
  if (sensitivity(name) === 'field' || name === name.toUpperCase() || looksRandom(value)) return true;
  return /secret$/i.test(name) && !/^[a-z\d./-]+$/.test(value);
}

/** Maps whose keys say what each secret is for, as in the values of a Helm chart. */
export const COLLECTIONS = words('secrets passwords tokens credentials apiKeys');

const NAMING = words('key secret description');

/** Whether an entry of such a map is secret. Outside `passwords`, one that could name a Secret is taken to. */
export function isSecretEntry(collection: string, key: string, value: string): boolean {
  const last = partsOf(key).at(-1) ?? '';
  if (ABOUT.has(last) || NAMING.has(last) || isHarmless(key, value) || value.includes('://')) return false;
  return collection === 'passwords' || looksRandom(value) || !/^[a-z\d./-]+$|^[A-Z_]+$|^[a-z_]+$/.test(value);
}
