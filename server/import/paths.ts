// Turns paths into one stream of bytes, so that a local store and a server take an import alike.
import { constants, createReadStream, type Stats } from 'node:fs';
import { access, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { getSystemErrorMap } from 'node:util';
import { pack } from 'tar-stream';
import { messageOf } from '@/lib/errors';
import { type Bytes, type InputFile, readWhole } from './bytes';
import { nothingUsable, type Skipped } from './skipped';

export interface OpenedPaths extends InputFile {
  /** Unknown for a pipe. */
  readonly size?: number;
  readonly unreadable: Skipped[];
}

/** A pipe has no `stats`. */
interface Found {
  readonly path: string;
  readonly stats?: Stats;
}

export const STDIN = '-';
const nameOf = ({ path }: Found) => (path === STDIN ? 'stdin' : path.replaceAll('\\', '/'));
const openPipe = ({ path }: Found): Bytes => (path === STDIN ? process.stdin : createReadStream(path));

function skippedFor(file: string, error: unknown): Skipped {
  const reason = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1];
  return { file, reason: reason ?? messageOf(error) };
}

async function* find(path: string, unreadable: Skipped[], given: boolean): AsyncGenerator<Found> {
  if (given && path === STDIN) return yield { path };
  try {
    const stats = await stat(path);
    await access(path, constants.R_OK);
    if (stats.isFile()) yield { path, stats };
    else if (!stats.isDirectory()) yield* given ? [{ path }] : [];
    else {
      const entries = await readdir(path, { withFileTypes: true });
      for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
        const child = join(path, entry.name);
        // A link to a folder may lead in a circle.
        const linksToFolder = entry.isSymbolicLink() && (await stat(child).catch(() => undefined))?.isDirectory();
        if (entry.name !== '.git' && !linksToFolder) yield* find(child, unreadable, false);
      }
    }
  } catch (error) {
    unreadable.push(skippedFor(path, error));
  }
}

/** A tar states each size first, so a log that is still growing is read as far as it reached when it was found. */
async function contentOf(file: Found): Promise<{ size: number; bytes: Bytes | Buffer[] }> {
  const size = file.stats?.size;
  if (size !== undefined) return { size, bytes: size > 0 ? createReadStream(file.path, { end: size - 1 }) : [] };
  const whole = await readWhole(openPipe(file), 'A pipe that is given beside other paths');
  return { size: whole.length, bytes: [whole] };
}

async function* asTar(files: Found[]): Bytes {
  const archive = pack();
  const fill = async () => {
    for (const file of files) {
      const { size, bytes } = await contentOf(file);
      await pipeline(bytes, archive.entry({ name: nameOf(file), size, mtime: file.stats?.mtime }));
    }
    archive.finalize();
  };
  fill().catch((error) => archive.destroy(error));
  yield* archive as Bytes;
}

/** Files, folders, pipes, and `-` for standard input. Fails only if none can be read. */
export async function openPaths(paths: readonly string[]): Promise<OpenedPaths> {
  const [files, unreadable]: [Found[], Skipped[]] = [[], []];
  for (const path of paths) for await (const file of find(path, unreadable, true)) files.push(file);
  const [first] = files;
  if (!first) throw nothingUsable(unreadable);
  if (files.length === 1 && !first.stats) return { name: nameOf(first), stream: openPipe(first), unreadable };
  const size = files.reduce((sum, { stats }) => sum + (stats?.size ?? 0), 0);
  return { name: '', stream: asTar(files), size, unreadable };
}
