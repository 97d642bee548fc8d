import type { Command } from 'commander';
import { HindsightError } from '@/lib/errors';
import type { Output } from '@/lib/operations';
import { unifiedHunks } from '@/lib/patch';
import { withConnection } from '../connection';
import { addExamples, timeFlag } from '../flags';
import { warnOfCoverage } from '../render/coverage';
import { authorOf, bold, nameOf } from '../render/words';
import { report } from '../report';
import { scopeOfName } from '../scope';
import { parseSubject } from '../subject';
import { note, oneLine, paint, type Style } from '../terminal';

type Side = Output<'diff'>['before'];

const STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };

const yamlOf = (side: Side) => (side && !side.deleted ? side.yaml : '');

function label(side: Side, withAuthor = false): string {
  if (!side) return '(absent)';
  const { object, time, deleted } = side;
  const remarks = [time, deleted && 'deleted', withAuthor && authorOf(side)].filter(Boolean);
  return `${nameOf(object)} in ${oneLine(object.cluster)}\t${remarks.join(' ')}`;
}

/** Only a diff of one step has one author. */
function render({ before, after }: Output<'diff'>, oneStep: boolean): string[] {
  const lines = unifiedHunks(yamlOf(before), yamlOf(after)).flat();
  if (lines.length === 0) {
    note('The two sides are the same.');
    return [];
  }
  const painted = lines.map((line) => {
    const style = STYLES[line.charAt(0)];
    return style ? paint(style, line) : line;
  });
  return [bold(`--- ${label(before)}`), bold(`+++ ${label(after, oneStep)}`), ...painted];
}

export function define(command: Command): void {
  command
    .argument('<type/name>', 'the object, such as deploy/cart')
    .argument('[name]')
    .usage('TYPE/NAME --from TIME [flags]')
    .addOption(timeFlag('--from <time>', 'the earlier moment').conflicts('before'))
    .addOption(timeFlag('--to <time>', 'the later moment; by default now').conflicts('after'))
    .option('--before <version>', 'a version from history, instead of --from')
    .option('--after <version>', 'a version, instead of --to; alone, it shows what that version changed')
    .option('--against <cluster>', 'take the earlier side from this cluster')
    .option('--no-status', 'leave status out')
    .action((first: string, second: string | undefined, { from, to, before, after, against, status }) => {
      const subject = parseSubject(first, second);
      if (!(from ?? before ?? after ?? against)) {
        throw new HindsightError('invalid', 'Say what to compare with: --from TIME, --before, --after or --against.');
      }
      return withConnection(command, async (connection) => {
        const scope = await scopeOfName(command, connection);
        const answer = await connection.call('diff', {
          ...subject,
          ...scope,
          from,
          to,
          before,
          after,
          against,
          status,
        });
        await report(command, answer, (safe) => render(safe, !(from ?? before ?? against)));
        if (from && !answer.before && answer.after)
          note('It was first seen after --from. "hindsight history" lists its versions, each a choice for --before.');
        warnOfCoverage(answer.coverage);
      });
    });
  addExamples(command, {
    'diff deploy/cart -n storefront --from 1h': 'What changed in the last hour',
    'diff deploy/cart -n storefront --cluster prod-eu --against staging --no-status': 'How two clusters differ',
  });
}
