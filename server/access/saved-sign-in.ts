import { hash } from 'node:crypto';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import envPaths from 'env-paths';
import * as z from 'zod';
import { codeOf, HindsightError } from '@/lib/errors';
import { checkToken } from './token';

const saved = z.object({
  version: z.literal(1),
  server: z.string(),
  token: z.string(),
  cluster: z.string().optional(),
});

/** A bearer token for one Hindsight, and for a Kubernetes token the cluster that it is for. */
export type SignIn = Pick<z.infer<typeof saved>, 'token' | 'cluster'>;

/** One file for each origin, so that a sign-in is only ever sent to the server that it was made for. */
function fileOf(server: string): string {
  const name = hash('sha256', new URL(server).origin).slice(0, 16);
  return join(envPaths('hindsight', { suffix: '' }).config, 'sign-ins', `${name}.json`);
}

export async function saveSignIn(server: string, signIn: SignIn): Promise<void> {
  const file = fileOf(server);
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFile(file, JSON.stringify({ version: 1, server, ...signIn }), { mode: 0o600 });
}

export async function readSignIn(server: string): Promise<SignIn | undefined> {
  const file = fileOf(server);
  try {
    return saved.parse(JSON.parse(await readFile(file, 'utf8')));
  } catch (cause) {
    if (codeOf(cause) === 'ENOENT') return undefined;
    throw new HindsightError('unreadable', `Cannot read the sign-in in ${file}. Run "hindsight login" again.`, {
      cause,
    });
  }
}

export const forgetSignIn = (server: string): Promise<void> => rm(fileOf(server), { force: true });

export function headersOf({ token, cluster }: SignIn): Record<string, string> {
  checkToken(token);
  return { authorization: `Bearer ${token}`, ...(cluster && { 'hindsight-cluster': encodeURIComponent(cluster) }) };
}

/** For a command that asks `server`: its `--token`, for its one `--cluster`, or else what `hindsight login` saved. */
export async function signInHeaders(server: string, token?: string, clusters?: readonly string[]) {
  const signIn = token
    ? { token, cluster: clusters?.length === 1 ? clusters[0] : undefined }
    : await readSignIn(server);
  return signIn ? headersOf(signIn) : {};
}
