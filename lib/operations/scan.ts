import * as z from 'zod';
import type { OperationTable } from './operation';
import { change, coverage, inClusters, inWindow, ref, time, versionInfo, word, words } from './shapes';

const scope = {
  ...inClusters,
  ...inWindow,
  type: words.optional(),
  namespace: word.optional(),
  name: word.optional(),
};

const cursor = z.string().min(1).max(8192).optional();
const path = word.describe('A field path, such as spec.containers[*].image or metadata.labels["app"]');

// Each call reads one short slice. The caller goes on with the cursor, and cancels by not doing so.
const slice = {
  progress: z.object({ done: z.number(), total: z.number() }).describe('In objects'),
  versions: z.number().describe('Versions read so far'),
  cursor: cursor.describe('Absent when everything has been read'),
  coverage,
};

export const scanOperations = {
  'scan-plan': {
    summary: 'What search-bodies or full-scan would read. Reads no body',
    kind: 'scan',
    input: z.object(scope),
    output: z.object({
      from: time,
      to: time,
      objects: z.number(),
      versions: z.number().describe('Made inside the window. The one in force at its start is read too'),
      types: z.array(z.object({ type: z.string(), objects: z.number() })),
      coverage,
    }),
  },
  'search-bodies': {
    summary: 'One slice of a search inside stored bodies, for text, a field path, or text at a field path',
    kind: 'scan',
    input: z.object({
      ...scope,
      text: word.optional().describe('Part of a key or value, in any case'),
      path: path.optional(),
      cursor,
    }),
    output: z.object({
      matches: z.array(
        z.object({
          object: ref,
          version: z.string().describe('The first version that matched so; give it to diff'),
          from: time,
          to: time.nullable().describe('When it ceased to match so; null if it still did at the end of the window'),
          fields: z.array(z.object({ path: z.string(), value: z.string() })),
        }),
      ),
      ...slice,
    }),
  },
  'full-scan': {
    summary: 'One slice of every version in a window with the fields that changed, status included',
    kind: 'scan',
    input: z.object({ ...scope, path: path.optional().describe('Keep only changes at this field path'), cursor }),
    output: z.object({ changes: z.array(versionInfo.extend({ changes: z.array(change) })), ...slice }),
  },
} satisfies OperationTable;
