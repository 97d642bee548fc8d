import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { createDelta } from 'fossil-delta';
import { applyDelta } from './fossil';

// Every encoding is against a reference: the base of a delta, or the dictionary of a whole body.
// It starts with the lengths of the head and the tail that the two share. The codec says how the middle is kept.
const PLAIN = 0;
/** Deflated, with the middle of the reference as preset dictionary. */
const DEFLATE = 1;
/** A Fossil delta, deflated. For a middle beyond the 32 KB that deflate can look back. */
const FOSSIL = 2;

const LENGTH_BYTES = 3;
const LONGEST_SHARED = 2 ** (8 * LENGTH_BYTES) - 1;
const HEADER_BYTES = 2 * LENGTH_BYTES;
/** A call to zlib costs more time than so short a text can save space. */
const PLAIN_BYTES = 96;
export const DEFLATE_WINDOW = 32_000;

export interface Encoded {
  readonly codec: number;
  readonly data: Buffer;
}

// zlib clears its tables for each call, and small bodies spend most of their time there. Level 3 is the highest that
// takes the first match it finds, and packs bodies as tightly as level 4.
function deflate(body: Uint8Array, dictionary?: Buffer): Buffer {
  const reach = body.length + (dictionary?.length ?? 0) + 262;
  const windowBits = Math.min(15, Math.max(10, Math.ceil(Math.log2(reach))));
  return deflateRawSync(body, { dictionary, windowBits, memLevel: windowBits - 8, level: 3, chunkSize: 1024 });
}

function shared(a: Buffer, b: Buffer): { head: number; tail: number } {
  const most = Math.min(a.length, b.length, LONGEST_SHARED);
  let [head, tail] = [0, 0];
  while (head < most && a[head] === b[head]) head++;
  while (tail < most - head && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return { head, tail };
}

export function encode(body: Buffer, reference: Buffer): Encoded {
  const { head, tail } = shared(body, reference);
  const [middle, known] = [body.subarray(head, body.length - tail), reference.subarray(head, reference.length - tail)];
  const codec = middle.length <= PLAIN_BYTES ? PLAIN : known.length <= DEFLATE_WINDOW ? DEFLATE : FOSSIL;
  const packed =
    codec === PLAIN
      ? middle
      : codec === DEFLATE
        ? deflate(middle, known)
        : deflate(createDelta<Uint8Array>(known, middle));
  const data = Buffer.allocUnsafe(HEADER_BYTES + packed.length);
  data.writeUIntLE(tail, data.writeUIntLE(head, 0, LENGTH_BYTES), LENGTH_BYTES);
  packed.copy(data, HEADER_BYTES);
  return { codec, data };
}

export function decode({ codec, data }: Encoded, reference: Buffer): Buffer {
  const [head, end] = [
    data.readUIntLE(0, LENGTH_BYTES),
    reference.length - data.readUIntLE(LENGTH_BYTES, LENGTH_BYTES),
  ];
  const [packed, known] = [data.subarray(HEADER_BYTES), reference.subarray(head, end)];
  const middle =
    codec === PLAIN
      ? packed
      : codec === DEFLATE
        ? inflateRawSync(packed, { dictionary: known, chunkSize: 4000 })
        : applyDelta(known, inflateRawSync(packed));
  return Buffer.concat([reference.subarray(0, head), middle, reference.subarray(end)]);
}
