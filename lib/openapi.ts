import * as z from 'zod';
import { version } from '@/package.json';
import { ERROR_STATUS } from './errors';
import { operations } from './operations';
import type { Operation } from './operations/operation';
import { change, coverage, event, gap, histogram, ref, versionInfo } from './operations/shapes';

const failure = z.object({ error: z.object({ code: z.enum(Object.keys(ERROR_STATUS)), message: z.string() }) });

const SHARED = {
  Ref: ref,
  Change: change,
  Coverage: coverage,
  Gap: gap,
  Version: versionInfo,
  Event: event,
  Histogram: histogram,
  Error: failure,
};

// As inputs, objects stay open to the fields that later releases will add.
const CONVERSION = {
  io: 'input',
  override: ({ jsonSchema }: { jsonSchema: { format?: string; pattern?: string } }) => {
    if (jsonSchema.format === 'date-time') delete jsonSchema.pattern;
  },
} as const;

const pointer = (id: string) => `#/components/schemas/${id}`;
const answerId = (name: string) => `${name.replace(/(?:^|-)(.)/g, (_, first: string) => first.toUpperCase())}Answer`;
const asJson = (schema: object) => ({ 'application/json': { schema } });

function componentSchemas(table: [string, Operation][]) {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(SHARED)) registry.add(schema, { id });
  for (const [name, { output }] of table) registry.add(output.clone(), { id: answerId(name) });
  const { schemas } = z.toJSONSchema(registry, { ...CONVERSION, uri: pointer });
  return Object.fromEntries(Object.entries(schemas).map(([id, { $id, $schema, ...schema }]) => [id, schema]));
}

function requestOf(name: string, { kind, input }: Operation) {
  const { $schema, ...schema } = z.toJSONSchema(input, CONVERSION);
  const parameters = Object.entries(schema.properties ?? {}).map(([key, property]) => ({
    name: key,
    in: 'query',
    required: schema.required?.includes(key) ?? false,
    description: typeof property === 'object' ? property.description : undefined,
    schema: property,
  }));
  if (name === 'import')
    return { parameters, requestBody: { required: true, content: { 'application/octet-stream': {} } } };
  return kind === 'write' ? { requestBody: { required: true, content: asJson(schema) } } : { parameters };
}

function pathOf(name: string, operation: Operation) {
  return {
    [operation.kind === 'write' ? 'post' : 'get']: {
      operationId: name,
      summary: operation.summary,
      tags: [operation.kind],
      ...requestOf(name, operation),
      responses: {
        200: { description: 'The answer', content: asJson({ $ref: pointer(answerId(name)) }) },
        default: { description: 'What failed, on what, and what to do', content: asJson({ $ref: pointer('Error') }) },
      },
    },
  };
}

/** The HTTP API in OpenAPI 3.1, made from the table of operations. */
export function openApiDocument(): object {
  const table = Object.entries<Operation>(operations).filter(([, { internal }]) => !internal);
  return {
    openapi: '3.1.0',
    info: {
      title: 'Hindsight',
      version,
      description: 'The recorded history of Kubernetes clusters, as far as their RBAC lets the caller see it.',
      license: { name: 'Apache-2.0', identifier: 'Apache-2.0' },
    },
    servers: [{ url: '/' }],
    security: [{ bearer: [] }, { session: [] }],
    paths: Object.fromEntries(table.map(([name, operation]) => [`/api/v1/${name}`, pathOf(name, operation)])),
    components: {
      schemas: componentSchemas(table),
      securitySchemes: {
        bearer: {
          type: 'http',
          scheme: 'bearer',
          description: 'In a fleet, the header Hindsight-Cluster names the cluster that a Kubernetes token is for.',
        },
        session: {
          type: 'apiKey',
          in: 'cookie',
          name: '__Host-hindsight-session',
          description: 'Over plain HTTP it is named hindsight-session-PORT.',
        },
      },
    },
  };
}
