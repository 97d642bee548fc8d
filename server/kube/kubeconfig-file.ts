import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { CORE_SCHEMA, loadAll, Type, YAMLException } from 'js-yaml';
import * as z from 'zod';
import { codeOf, HindsightError, messageOf } from '@/lib/errors';

const word = z.string().nullish();
const words = z.array(z.string()).nullish();
/** A name such as `2024` is a number to YAML. */
const name = z.union([z.string(), z.number().transform(String)]);

const cluster = z.object({
  server: word,
  'certificate-authority': word,
  'certificate-authority-data': word,
  'insecure-skip-tls-verify': z.boolean().nullish(),
  'tls-server-name': word,
  'proxy-url': word,
  extensions: z.array(z.object({ name, extension: z.unknown() })).nullish(),
});

const exec = z.object({
  apiVersion: word,
  command: z.string(),
  args: z.array(name).nullish(),
  env: z.array(z.object({ name, value: z.coerce.string() })).nullish(),
  installHint: word,
  interactiveMode: word,
  provideClusterInfo: z.boolean().nullish(),
});

const user = z.object({
  token: word,
  tokenFile: word,
  username: word,
  password: word,
  'client-certificate': word,
  'client-certificate-data': word,
  'client-key': word,
  'client-key-data': word,
  as: word,
  'as-uid': word,
  'as-groups': words,
  'as-user-extra': z.record(z.string(), z.array(z.string())).nullish(),
  'auth-provider': z.object({ name, config: z.record(z.string(), z.unknown()).nullish() }).nullish(),
  exec: exec.nullish(),
});

const context = z.object({ cluster: name.nullish(), user: name.nullish(), namespace: name.nullish() });

const kubeconfigFile = z.object({
  kind: z.literal('Config').nullish(),
  'current-context': name.nullish(),
  clusters: z.array(z.object({ name, cluster: cluster.nullish() })).nullish(),
  users: z.array(z.object({ name, user: user.nullish() })).nullish(),
  contexts: z.array(z.object({ name, context: context.nullish() })).nullish(),
});

export type ClusterEntry = z.infer<typeof cluster>;
export type UserEntry = z.infer<typeof user>;
export type ExecEntry = z.infer<typeof exec>;
export type ContextEntry = z.infer<typeof context>;
export type KubeconfigFile = z.infer<typeof kubeconfigFile>;

const broken = (path: string, cause: string) =>
  new HindsightError('unreadable', `The kubeconfig ${path} cannot be used: ${cause}.`);

/** Without timestamps, so that a context named for a date keeps its name. */
const schema = CORE_SCHEMA.extend({
  implicit: [new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (key) => key === '<<' })],
});

/** The parser's own messages quote the line, which may hold a token. */
function parseYaml(path: string, source: string): unknown {
  try {
    return loadAll(source, null, { schema, json: true })[0] ?? {};
  } catch (error) {
    const line = error instanceof YAMLException && error.mark ? `line ${error.mark.line + 1}` : 'it';
    throw broken(path, `${line} is not valid YAML`);
  }
}

function anchorPaths(file: KubeconfigFile, folder: string): void {
  const anchor = (path?: string | null) => path && resolve(folder, path);
  for (const { cluster } of file.clusters ?? []) {
    if (cluster) cluster['certificate-authority'] = anchor(cluster['certificate-authority']);
  }
  for (const { user } of file.users ?? []) {
    if (!user) continue;
    for (const key of ['tokenFile', 'client-certificate', 'client-key'] as const) user[key] = anchor(user[key]);
    if (user.exec && /[/\\]/.test(user.exec.command)) user.exec.command = resolve(folder, user.exec.command);
  }
}

function readSource(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw broken(path, codeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error));
  }
}

/** Every client of a fleet reads the same file, and parsing it costs far more than reading it. */
const parsed = new Map<string, { source: string; file: KubeconfigFile }>();

/** One file, with its relative paths made absolute. */
export function readKubeconfigFile(path: string): KubeconfigFile {
  const source = readSource(path);
  const known = parsed.get(path);
  if (known?.source === source) return known.file;
  const { data: file, error } = kubeconfigFile.safeParse(parseYaml(path, source));
  if (!file) {
    const [issue] = error.issues;
    throw broken(
      path,
      issue?.path.length ? `${z.core.toDotPath(issue.path)}: ${issue.message}` : 'it is not a mapping',
    );
  }
  anchorPaths(file, dirname(path));
  parsed.set(path, { source, file });
  return file;
}
