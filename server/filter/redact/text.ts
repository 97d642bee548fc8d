// Secrets that show by their shape, wherever in a text they stand. Every pattern here runs in linear time.
import { LRUCache } from 'lru-cache';
import { redactAssignments } from './assignments';
import type { Detector, Hide } from './detectors';
import { COLLECTIONS, isHarmless, isSecretEntry, isSecretSetting, sensitivity } from './names';

/** Nearly every string fails this one test, and is looked at no further. */
const SUSPECT =
  /@|pass|pw|secret|token|key|cred|auth|bearer|basic |cookie|salt|_pat|eyJ|LS0t|gh[opsur]_|glpat|xox|k_live|sk-|AIza|hvs\.|hooks|sig=|curl |etcdctl |mysql|mariadb|redis-cli|login |sqlcmd|identified|kind: /i;
const SHORTEST = 8;

export const isSuspect = (text: string): boolean => text.length >= SHORTEST && SUSPECT.test(text);

const TOKENS = [
  /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}/,
  /gh[opsur]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}/,
  /xox[abeprs]-[\w-]{10,}|[sr]k_live_\w{16,}|sk-(?:proj|ant)-[\w-]{20,}|AIza[\w-]{35}|hvs\.[\w-]{24,}/,
];

/** In each pattern the first group is kept and the second is the secret. */
const SHAPES: readonly (readonly [Detector, RegExp])[] = [
  [
    'private-keys',
    /()(-----BEGIN [A-Z\d ]{0,32}PRIVATE KEY[A-Z ]{0,8}-----[\s\S]*?(?:-----END [A-Z\d ]{1,48}-----|$))/g,
  ],
  [
    'url-passwords',
    /(:\/\/[^\s:/"']{0,256}:)(?!\d{1,5}[/,?])((?:[^\s"'@:]|:(?!\/\/)){1,1024}(?:@[^\s"'@/,]{0,256}(?=@)){0,8})(?=@(?!sha\d+:))/g,
  ],
  ['url-passwords', /(:\/\/)([\w-]{20,256})(?=@(?!sha\d+:))/g],
  ['url-passwords', /((?<![^\s="'])[\w.-]{1,64}:)([^\s"']{1,256}?)(?=@(?:tcp|unix)\()/g],
  ['url-passwords', /(jdbc:oracle:\w{1,8}:\w{1,128}\/)([^\s@]{1,256})(?=@)/g],
  ['url-passwords', /([?&]sig=|hooks\.slack\.com\/services\/|discord\.com\/api\/webhooks\/)([\w%/+=-]{8,})/g],
  ['known-tokens', new RegExp(`(?<![\\w-])()(${TOKENS.map((token) => token.source).join('|')})`, 'g')],
  [
    'known-tokens',
    /(authorization["']?[:= ] ?["']?(?:bearer|basic|token) |\bbearer (?=[a-z]{0,32}[\d_-]))([\w.~+/=-]{8,})/gi,
  ],
  ['known-tokens', /^(Basic )(?=.[a-z]{0,64}[A-Z\d=])([A-Za-z\d+/]{8,}={0,2})$/g],
  ['secret-names', /(\bstats auth [^\s:]{1,128}:|\binsecure-password )(\S+)/g],
  ['secret-names', /(\b(?:password|identified (?:with \w{1,64} )?by) ')([^'\n]{1,256})(?=')/gi],
  ['secret-arguments', /(\b(?:mysql|mariadb)[a-z-]{0,8} [^\n|;&]{0,256}?(?<= )-p["']?)([^\s"']+)/g],
  [
    'secret-arguments',
    /(\b(?:redis-cli [^\n|;&]{0,256}?(?<= )-a|(?:sshpass|login) [^\n|;&]{0,256}?(?<= )-p|sqlcmd [^\n|;&]{0,256}?(?<= )-P) ["']?)([^\s"']+)/g,
  ],
  [
    'secret-arguments',
    /(\b(?:curl|etcdctl) [^\n|;&]{0,256}?(?<= )(?:-[uU]|--(?:proxy-)?user)[ =]?["']?[^\s:]{0,128}:)([^\s"']+)/g,
  ],
  // A key given as the user, with no password.
  ['secret-arguments', /(\bcurl [^\n|;&]{0,256}?(?<= )(?:-u|--user)[ =]?["']?)([^\s:"']{1,256})(?=:(?:[\s"']|$))/g],
];

const ENCODED_PEM = /(?<![\w+/])LS0tLS1CRUdJTi[\w+/=]+/g;
/** A name and a value side by side, in YAML, XML, JSON and PHP. The groups are what is kept, the name and the value. */
const PAIRS = [
  /(\bname: ["']?([\w.-]{1,128})["']?\r?\n[ \t]{0,64}value: ["']?)([^\r\n]*?)(?=["']?\r?$)/gm,
  /(\b(?:name|key)="([\w.-]{1,128})"\s{1,64}value=")([^"]*)/g,
  /(<name>([\w.-]{1,128})<\/name>\s{0,64}<value>)([^<]*)/g,
  /("name": ?"([\w.-]{1,128})",\s{0,64}"value": ?")([^"]*)/g,
  /(\bdefine\( ?["'](\w{1,128})["'],\s{0,64}["'])([^"'\n]*)/g,
];
const SECRET_MANIFEST = /^[ \t-]{0,64}kind: ["']?Secret["']?\r?$/m;
const DATA_BLOCK = /^( {0,64})(?:data|stringData):(?: \{[^\n]*|\r?\n(?:\1 [^\n]*\n?|\r?\n)+)/gm;

/** The values of Secrets in an embedded YAML manifest. Lines that are not `key: value` continue a value. */
function redactManifests(text: string, hide: Hide): string {
  const redactBlock = (block: string) =>
    block.replace(/^( *(?:[\w.-]+:(?: +|$))?)(\S[^\r\n]*)?/gm, (line, kept: string, value?: string) =>
      value && !/^[|>][+-]?$/.test(value) ? kept + hide('secret-values', value) : line,
    );
  return text
    .split(/^(?=---\s)/m)
    .map((document) => (SECRET_MANIFEST.test(document) ? document.replace(DATA_BLOCK, redactBlock) : document))
    .join('');
}

const COLLECTION_BLOCK = new RegExp(
  `^( {0,64})(${[...COLLECTIONS].join('|')}):\\r?\\n( +)[\\w.-]+:.*(?:\\r?\\n\\3.*)*`,
  'gm',
);

/** The entries of a map such as `secrets:` in embedded YAML. What is nested more deeply goes by its own name. */
function redactCollections(text: string, hide: Hide): string {
  return text.replace(COLLECTION_BLOCK, (block, _, collection: string, indent: string) =>
    block.replace(
      /^( +)([\w.-]+)(: +["']?)([^\s"'|>{[&*#][^\r\n]*?)(?=["']?\r?$)/gm,
      (line, own, key, between, value) =>
        own === indent && sensitivity(key) === 'none' && isSecretEntry(collection, key, value)
          ? own + key + between + hide('secret-names', value)
          : line,
    ),
  );
}

function scan(text: string, hide: Hide, shell: boolean): string {
  let result = text.includes('Secret') ? redactManifests(text, hide) : text;
  for (const [detector, shape] of SHAPES) {
    result = result.replace(shape, (whole, kept: string, secret: string) =>
      isHarmless('password', secret) ? whole : kept + hide(detector, secret),
    );
  }
  result = result.replace(ENCODED_PEM, (encoded) =>
    Buffer.from(encoded, 'base64').includes('PRIVATE KEY') ? hide('private-keys', encoded) : encoded,
  );
  for (const pair of PAIRS) {
    result = result.replace(pair, (whole, kept: string, name: string, value: string) =>
      isSecretSetting(name, value) ? kept + hide('secret-names', value) : whole,
    );
  }
  return redactAssignments(redactCollections(result, hide), hide, shell);
}

const MAX_REMEMBERED = 256;
/** Short texts that hold no secret. The same paths and messages come again in every version of every Pod. */
const clean = new LRUCache<string, true>({ max: 4096 });

export function redactText(text: string, hide: Hide, shell = false): string {
  if (shell || text.length > MAX_REMEMBERED) return scan(text, hide, shell);
  if (clean.has(text)) return text;
  let found = false;
  const noting: Hide = (detector, secret) => {
    found = true;
    return hide(detector, secret);
  };
  const redacted = scan(text, noting, shell);
  if (!found) clean.set(text, true);
  return redacted;
}
