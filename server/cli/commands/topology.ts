import type { Command } from 'commander';
import { withConnection } from '../connection';
import { addExamples, timeFlag, wholeNumber } from '../flags';
import { warnOfCoverage } from '../render/coverage';
import { renderTopology } from '../render/topology';
import { report } from '../report';
import { scopeOfName } from '../scope';
import { parseSubject } from '../subject';
import { warn } from '../terminal';

export function define(command: Command): void {
  command
    .argument('<type/name>', 'the object, such as svc/cart')
    .argument('[name]')
    .usage('TYPE/NAME [flags]')
    .addOption(timeFlag('--at <time>', 'the moment; by default now'))
    .option('--depth <n>', 'how many relations away to look', wholeNumber)
    .action((first: string, second: string | undefined, { at, depth }) => {
      const subject = parseSubject(first, second);
      return withConnection(command, async (connection) => {
        const scope = await scopeOfName(command, connection);
        const answer = await connection.call('topology', { ...subject, ...scope, at, depth });
        await report(command, answer, renderTopology);
        if (answer.truncated) warn('it has more neighbours than are shown');
        warnOfCoverage(answer.coverage);
      });
    });
  addExamples(command, { 'topology svc/cart -n storefront --at 20m': 'What stood behind a Service 20 minutes ago' });
}
