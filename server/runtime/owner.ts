// How whoever owns the data folder finds the server that is running on it, and proves that they own it.
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';

const FILE = 'server.json';
const running = z.object({ address: z.string(), token: z.string() });

export function readRunningServer(data: string): z.infer<typeof running> | undefined {
  const file = join(data, FILE);
  try {
    return existsSync(file) ? running.parse(JSON.parse(readFileSync(file, 'utf8'))) : undefined;
  } catch {
    // A crash may cut the file short. The next start writes it again.
    return undefined;
  }
}

/** The token stays the same across restarts, so that an open console stays signed in. */
export function announceServer(data: string, address: string): string {
  const token = readRunningServer(data)?.token ?? randomBytes(32).toString('base64url');
  writeFileSync(join(data, FILE), JSON.stringify({ address, token }), { mode: 0o600 });
  return token;
}
