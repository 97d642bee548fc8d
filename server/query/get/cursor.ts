import * as z from 'zod';
import { HindsightError } from '@/lib/errors';

const position = z.object({
  /** When the first page was asked for, so that all pages show one moment. */
  now: z.number(),
  source: z.number(),
  after: z.object({ type: z.string(), namespace: z.string(), name: z.string(), id: z.number() }),
});

export type Position = z.infer<typeof position>;

export const toCursor = (where: Position): string =>
  Buffer.from(JSON.stringify(position.parse(where))).toString('base64url');

export function fromCursor(cursor: string): Position {
  try {
    return position.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
  } catch (cause) {
    throw new HindsightError('invalid', 'The cursor is not one that Hindsight gave. Start from the first page.', {
      cause,
    });
  }
}
