import * as z from 'zod';

const port = z.coerce.number().int().min(0).max(65535);

/** docs/hub.md explains each key. */
export const hubSettings = z.object({
  hub: z.union([z.boolean(), z.stringbool()]).default(false),
  hubHost: z.string().default('127.0.0.1'),
  hubPort: port.default(7443),
  hubTlsCert: z.string().optional(),
  hubTlsKey: z.string().optional(),
  /** Shared by the receiver and the consoles that pass reviews to it. */
  hubSecret: z.string().min(32, 'must have at least 32 characters').optional(),

  /** Where an agent, or a console without a receiver of its own, finds the receiver. */
  hubUrl: z.url({ protocol: /^https?$/ }).optional(),
  hubCa: z.string().optional(),

  agentToken: z.string().optional(),
  agentTokenFile: z.string().optional(),
  /** For probes and metrics, on `host`. Without it an agent listens nowhere. */
  agentPort: port.optional(),
  spoolBytes: z.coerce
    .number()
    .int()
    .min(64 * 1024)
    .default(512 * 1024 * 1024),
});

export type HubSettings = z.output<typeof hubSettings>;
