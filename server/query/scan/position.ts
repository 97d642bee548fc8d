import * as z from 'zod';
import { HindsightError } from '@/lib/errors';

const whole = z.number().int().min(0);

/** Where a scan stands. It holds nothing that grants anything: every slice is authorized anew. */
const positionSchema = z.object({
  /** Fixed by the first slice, since `now` moves. */
  window: z.object({ from: z.number(), to: z.number() }),
  source: whole,
  /** The last object that was read to its end. */
  after: z.object({ type: z.string(), namespace: z.string(), name: z.string(), id: whole }).optional(),
  /** How many versions of the next object were read, and at which of them its present match began. */
  read: whole,
  since: whole,
  done: whole,
  total: whole,
  versions: whole,
});

export type Position = z.infer<typeof positionSchema>;

export const toCursor = (position: Position): string => Buffer.from(JSON.stringify(position)).toString('base64url');

export function fromCursor(cursor: string): Position {
  try {
    return positionSchema.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
  } catch {
    throw new HindsightError('invalid', 'The cursor is not one that a scan gave. Start again without it.');
  }
}
