import { pipeline, type Transform } from 'node:stream';
import { HindsightError } from '@/lib/errors';
import { inMiB, LIMITS } from './limits';

const PROGRESS_MS = 250;

export type Bytes = AsyncIterable<Uint8Array>;

export interface InputFile {
  /** A path, for messages and for telling which dump the file belongs to. Never opened or written. */
  readonly name: string;
  readonly stream: Bytes;
  readonly modified?: number;
}

/** The first `length` bytes or more, and a stream that still begins with them. */
export async function peek(source: Bytes, length: number): Promise<{ head: Buffer; stream: Bytes }> {
  const iterator = source[Symbol.asyncIterator]();
  const chunks: Uint8Array[] = [];
  for (let size = 0; size < length; ) {
    const next = await iterator.next();
    if (next.done) break;
    chunks.push(next.value);
    size += next.value.length;
  }
  const head = Buffer.concat(chunks);
  async function* whole() {
    try {
      yield head;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return { head, stream: whole() };
}

/** A failure on either side reaches whoever reads the result. */
export function through<T extends Transform>(source: Bytes, transform: T): T {
  pipeline(source, transform as Transform, () => {});
  return transform;
}

export async function readWhole(source: Bytes, what: string): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of source) {
    size += chunk.length;
    if (size > LIMITS.bufferedBytes) {
      throw new HindsightError('too-large', `${what} may hold at most ${inMiB(LIMITS.bufferedBytes)}`);
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Says a few times a second how many bytes have been read. */
export async function* withProgress(bytes: Bytes, onRead: (bytes: number) => void): Bytes {
  let [read, told] = [0, Date.now()];
  for await (const chunk of bytes) {
    read += chunk.length;
    if (Date.now() - told > PROGRESS_MS) {
      told = Date.now();
      onRead(read);
    }
    yield chunk;
  }
}
