// npm run bench [-- PART... --data DIR --only ROW --offline]. docs/performance.md gives the method and the figures.
// It is bundled before it runs, because tsx wraps every closure and would slow the code that is measured.
import { execFileSync } from 'node:child_process';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ROOT, scratch } from '../support/hindsight';
import { benchCrowd } from './crowd';
import { benchIngest } from './fill';
import { benchClickHouse, benchHuge, benchLarge } from './large';
import { benchScale, benchScaleOnClickHouse } from './scale';
import { benchImport, benchShop } from './small';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    versions: { type: 'string' },
    data: { type: 'string' },
    rounds: { type: 'string' },
    only: { type: 'string' },
    offline: { type: 'boolean' },
  },
});
const [versions = 1_000_000, rounds] = [values.versions, values.rounds].map((value) => value && Number(value));
const options = { versions, rounds, only: values.only, offline: values.offline, data: values.data ?? scratch() };

const standalone = (name) => () =>
  execFileSync(process.execPath, ['--expose-gc', '--import', 'tsx', join(ROOT, `tests/bench/${name}.ts`)], {
    stdio: 'inherit',
  });

const TARGETS = {
  shop: benchShop,
  import: benchImport,
  ingest: () => benchIngest(options),
  large: () => benchLarge(options),
  scale: () => benchScale(options),
  live: standalone('live'),
};
const OTHERS = {
  clickhouse: () => benchClickHouse(options),
  'scale-clickhouse': () => benchScaleOnClickHouse(options),
  crowd: () => benchCrowd(options),
  huge: () => benchHuge(options),
  ...Object.fromEntries(
    ['access', 'audit-log', 'audit-webhook', 'browser', 'filter', 'fleet', 'follow', 'hub', 'requests'].map((name) => [
      name,
      standalone(name),
    ]),
  ),
};
const PARTS = { ...TARGETS, ...OTHERS };

console.log(`${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(TARGETS)) {
  if (!Object.hasOwn(PARTS, name))
    throw new Error(`There is no benchmark called ${name}. There are: ${Object.keys(PARTS).join(', ')}.`);
  console.log(`\n${name}`);
  await PARTS[name]();
}
