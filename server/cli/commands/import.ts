import { ReadableStream as WebStream } from 'node:stream/web';
import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { HindsightError } from '@/lib/errors';
import { parseJson } from '@/lib/json';
import type { Output, Request } from '@/lib/operations';
import { request, toQuery } from '@/lib/request';
import { shellWord } from '@/lib/shell';
import { type Bytes, withProgress } from '../../import/bytes';
import { openPaths, STDIN } from '../../import/paths';
import { type Connection, withConnection } from '../connection';
import { addExamples, type CommonFlags, repeated, timeFlag } from '../flags';
import { counted, dim } from '../render/words';
import { report } from '../report';
import { warn } from '../terminal';
import { zoned } from '../time-zone';

const MOST_WARNINGS = 30;
const LARGE_BYTES = 8e6;
/** From here on, a thread saves more than it takes to start. */
const THREAD_BYTES = 32e6;

const megabytes = (bytes: number) => (bytes / 1e6).toFixed(1);

function showProgress(read: number, size: number | undefined): void {
  if (!process.stderr.isTTY) return;
  process.stderr.write(`\rRead ${megabytes(Math.min(read, size ?? read))}${size ? ` of ${megabytes(size)}` : ''} MB`);
}

async function send({ local, remote }: Connection, input: Request<'import'>, bytes: Bytes): Promise<Output<'import'>> {
  const upload = WebStream.from(bytes) as ReadableStream<Uint8Array>;
  if (local) return parseJson(await local.gate('import', local.credential, input, { upload })) as Output<'import'>;
  const headers = { ...remote?.headers, 'content-type': 'application/octet-stream' };
  // To be able to follow a redirect, fetch would keep a copy of the whole body.
  const init = { method: 'POST', headers, body: upload, duplex: 'half', redirect: 'error', window: null } as const;
  return (await request(`${remote?.url}/api/v1/import?${toQuery(input)}`, init)).json();
}

function summary({ cluster, clusters, observations, versions, objects, actors, from, to }: Output<'import'>): string[] {
  const [start, end] = [from, to].map((time) => time && zoned(time));
  const span = start === end ? `at ${start}` : `from ${start} to ${end}`;
  return [
    `Read ${counted(observations, 'observation')} of ${counted(objects, 'object')}${from ? ` ${span}` : ''}.`,
    ...(actors > 0 ? [`An audit log names the user of ${counted(actors, 'write')}.`] : []),
    `Stored ${counted(versions, 'new version')} in ${clusters.length > 1 ? 'clusters' : 'cluster'} "${clusters.join('", "')}".`,
    dim(`Next: hindsight investigate --cluster ${shellWord(cluster)}`),
  ];
}

const authorsSummary = ({ cluster, actors }: Output<'import'>): string[] => [
  `Read the users of ${counted(actors, 'write')}, and kept those of the objects that "${cluster}" holds.`,
];

async function run(paths: string[], command: Command): Promise<void> {
  const {
    cluster = [],
    namespace,
    at,
    group,
    authors,
  } = command.optsWithGlobals<CommonFlags & { at?: string; group?: string[]; authors?: boolean }>();
  if (cluster.length > 1) throw new HindsightError('invalid', 'An import goes into one cluster. Give --cluster once.');
  const { name, stream, size, unreadable } = await openPaths(paths);
  // On a large machine V8 lets its heap grow to four times what is in use, which a long import would reach.
  if (size === undefined || size > LARGE_BYTES) setFlagsFromString('--heap-growing-percent=100');
  // Inlining any but the smallest functions costs an import more processor time than the faster code gives back.
  setFlagsFromString('--max-inlined-bytecode-size=60 --max-inlined-bytecode-size-cumulative=120');
  // Seeing a batch outlive one collection, V8 would make later ones in the old generation, where they cost more to free.
  setFlagsFromString('--no-allocation-site-pretenuring');
  const onRead = (read: number) => showProgress(read, size);
  const answer = await withConnection(command, async (connection) => {
    const input = { cluster: cluster[0], namespace, at, group, authors, file: name || undefined };
    const { local, settings } = connection;
    // Only the main thread has standard input.
    if (!local || (size ?? 0) < THREAD_BYTES || paths.includes(STDIN))
      return send(connection, input, withProgress(stream, onRead));
    const { importInThread } = await import('../../runtime/threads/import-thread');
    const job = { settings, credential: local.credential, input, paths };
    return parseJson(await importInThread(job, { onRead })) as Output<'import'>;
  }).finally(() => process.stderr.isTTY && process.stderr.write('\r\x1b[K'));
  const skipped = [...unreadable, ...answer.skipped];
  for (const { file, reason } of skipped.slice(0, MOST_WARNINGS)) warn(`skipped ${file}: ${reason}`);
  if (skipped.length > MOST_WARNINGS) warn(`skipped ${skipped.length - MOST_WARNINGS} more; -o json lists them`);
  for (const note of answer.notes) warn(note);
  await report(command, { ...answer, skipped }, authors ? authorsSummary : summary);
}

export function define(command: Command): void {
  command
    .argument('<path...>', 'files, folders, or - for standard input; plain or in gzip, tar or zip')
    .addOption(timeFlag('--at <time>', 'when a dump was taken; by default the newest time that it states'))
    .option('--cluster <name>', "the name to keep it under; by default a bundle's own, else imported", repeated)
    .option('--group <name>', 'with --server, a group that may see it too (repeatable)', repeated)
    .option('--authors', "add only an audit log's users, to the recorded cluster that --cluster names")
    .action((paths: string[]) => run(paths, command));
  addExamples(command, {
    'import must-gather.tar.gz --cluster prod': 'Open a dump',
    'import monday/ tuesday/ audit.log --cluster prod': 'Make one history of two dumps and an audit log',
    'import rendered.yaml -n shop': 'Read what helm template printed',
    'import audit.csv --cluster prod --authors': 'Name who made the changes that were recorded',
    'import - < pods.yaml': 'Read what kubectl get -o yaml printed',
  });
}
