import * as z from 'zod';
import type { OperationTable } from './operation';
import { time } from './shapes';

const name = z
  .string()
  .regex(/^[a-z\d][\w.-]{0,252}$/i, 'must be letters, digits, dots, dashes and underscores')
  .describe("The cluster's name on the hub");

export const hubOperations = {
  agents: {
    summary: 'The agents that have a token, with their lag, clock skew and last contact',
    kind: 'read',
    input: z.object({}),
    output: z.object({
      agents: z.array(
        z.object({
          cluster: z.string(),
          connected: z.boolean().nullable().describe('Null when no receiver could be asked'),
          tokenIssued: time,
          lastContact: time.nullable(),
          release: z.string().nullable(),
          lagMs: z.number().nullable().describe('How long the oldest batch that is not stored yet has waited'),
          skewMs: z.number().nullable().describe("How far the agent's clock is ahead of the hub's"),
          spoolBytes: z.number().nullable(),
          problem: z.string().optional(),
        }),
      ),
    }),
  },
  'issue-agent-token': {
    summary: "Make the token with which one cluster's agent writes, in place of any that it had",
    kind: 'write',
    input: z.object({ name }),
    output: z.object({ cluster: z.string(), token: z.string().describe('Shown only this once') }),
  },
  'revoke-agent-token': {
    summary: "Stop accepting one cluster's agent. Its history stays",
    kind: 'write',
    input: z.object({ name }),
    output: z.object({ cluster: z.string() }),
  },
} satisfies OperationTable;
