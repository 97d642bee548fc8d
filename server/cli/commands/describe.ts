import type { Command } from 'commander';
import { codeOf } from '@/lib/errors';
import type { Output } from '@/lib/operations';
import { type Connection, withConnection } from '../connection';
import { addExamples, timeFlag } from '../flags';
import { warnOfCoverage } from '../render/coverage';
import { renderDescription } from '../render/description';
import { report } from '../report';
import { namesFleet, scopeOfName } from '../scope';
import { parseSubject, type Subject } from '../subject';

const NOTHING_STORED: Output<'describe'> = {
  items: [],
  coverage: { gaps: [], unavailable: [], partial: false, breakGlass: false },
};

/** From the history; and about the present, from those clusters of the kubeconfig that have none. */
async function describe(command: Command, connection: Connection, subject: Subject, at: string | undefined) {
  const { call, local, settings } = connection;
  const askHistory = async () => call('describe', { ...subject, ...(await scopeOfName(command, connection)), at });
  if (!local || settings.offline || at !== undefined) return askHistory();
  let absence: unknown;
  const stored = await askHistory().catch((error) => {
    if (codeOf(error) !== 'not-found') throw error;
    absence = error;
    return NOTHING_STORED;
  });
  if (!absence && !namesFleet(settings)) return stored;
  const { describeUnrecorded } = await import('../get/describe');
  const live = await describeUnrecorded(connection, subject, command.optsWithGlobals());
  if (absence && live.length === 0) throw absence;
  return { ...stored, items: [...stored.items, ...live] };
}

export function define(command: Command): void {
  command
    .argument('<type/name>', 'the object, such as pod/cart-0')
    .argument('[name]')
    .usage('TYPE/NAME [flags]')
    .addOption(timeFlag('--at <time>', 'the moment; by default now'))
    .action((first: string, second: string | undefined, { at }) => {
      const subject = parseSubject(first, second);
      return withConnection(command, async (connection) => {
        const answer = await describe(command, connection, subject, at);
        await report(command, answer, ({ items }) =>
          items.flatMap((item, i) => [...(i > 0 ? ['', ''] : []), ...renderDescription(item)]),
        );
        warnOfCoverage(answer.coverage);
      });
    });
  addExamples(command, {
    'describe pod/cart-0 -n storefront --at 25m': 'A Pod as it was, with its health, relations and Events',
    'describe deploy/cart -n storefront --all-contexts': 'One name in every cluster that has it',
  });
}
