import type * as z from 'zod';

export interface Operation {
  readonly summary: string;
  /** `read`: a GET, and an MCP tool. `scan`: a GET that reads much, kept off the ordinary readers. `write`: a POST. */
  readonly kind: 'read' | 'scan' | 'write';
  /** For the server's own use: it has no route, and no place in OpenAPI or MCP. */
  readonly internal?: true;
  /** Flat, so that it fits a query string. */
  readonly input: z.ZodObject;
  readonly output: z.ZodType;
}

export type OperationTable = Record<string, Operation>;
