// Reads of histories that are long or wide.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { historyPages } from '@/lib/history-pages';
import { startClickHouse } from '../support/clickhouse';
import { openStore } from '../support/hindsight';
import * as scale from '../support/scale';
import { report } from './measure';
import { isChosen, timeQuestion } from './questions';

const { END, HOUR } = scale;
const iso = (time) => new Date(time).toISOString();
export const LAST_HOUR = { from: iso(END - HOUR), to: iso(END) };
const WEB = { type: 'svc', name: 'web', namespace: 'shop' };

const RECORDINGS = {
  'crashloop-14d': () => scale.crashLoop(10, 14),
  'crashloop-1.4d': () => scale.crashLoop(10, 1.4),
  big: () => scale.bigConfigMap(60),
  hpa: () => scale.flappingAutoscaler(30_000),
  endpoints: () => scale.wideService(2000),
  outage: () => scale.massOutage(200),
};

/** Imports the recordings that the folder's store lacks, each as a cluster of its name. */
export async function openWith(data, names, clickhouseUrl = undefined) {
  const store = await openStore({ data, clickhouseUrl });
  for (const name of names) {
    const done = join(data, `${name}.imported`);
    if (existsSync(done)) continue;
    await store.import(scale.writeRecording(RECORDINGS[name]()), name);
    writeFileSync(done, '');
  }
  return store;
}

/** What the console's first page asks. */
export const overview = (call, input) => Promise.all([call('investigate', input), call('changes', input)]);

async function historyBytes(call, input) {
  let bytes = 0;
  for await (const page of historyPages((next) => call('history', next), input)) bytes += JSON.stringify(page).length;
  return bytes;
}

const AUTOSCALER = { type: 'hpa', name: 'web' };
const BIG = { type: 'cm', name: 'big' };

const ROWS = [
  ['crashloop-14d', 'the overview of the last hour', 200, (call) => overview(call, LAST_HOUR)],
  ['crashloop-1.4d', 'the overview of the last hour', 200, (call) => overview(call, LAST_HOUR)],
  ['crashloop-14d', 'the overview of all 14 days', 500, (call) => overview(call, {})],
  ['crashloop-14d', 'topology now', undefined, (call) => call('topology', WEB)],
  ['crashloop-14d', 'the timeline of the last hour', undefined, (call) => call('timeline', { ...WEB, ...LAST_HOUR })],
  ['crashloop-14d', 'the timeline of all 14 days', undefined, (call) => call('timeline', WEB), 3],
  ['big', 'the first page of history', undefined, (call) => call('history', BIG), 5],
  ['hpa', 'the first page of history', 100, (call) => call('history', AUTOSCALER)],
  ['hpa', 'every page of history', undefined, (call) => historyBytes(call, AUTOSCALER), 3],
  ['endpoints', 'an investigation', 300, (call) => call('investigate', WEB)],
  ['endpoints', 'topology now', undefined, (call) => call('topology', WEB)],
  ['outage', 'the overview of the last hour', undefined, (call) => overview(call, LAST_HOUR), 5],
];

/** The targets are those of SQLite. */
export async function benchScaleOnClickHouse(options) {
  const data = join(options.data, 'scale-clickhouse');
  const engine = await startClickHouse(join(data, 'engine'));
  await benchScale({ ...options, data, rounds: options.rounds ?? 5 }, engine).finally(engine.stop);
}

export async function benchScale(options, engine = undefined) {
  const times = new Map();
  for (const [name, question, ms, ask, rounds = 20] of ROWS) {
    const what = `${name}: ${question}`;
    if (!isChosen(what, options)) continue;
    const url = engine && `${engine.origin}/${name.replace(/\W/g, '_')}`;
    const store = await openWith(join(options.data, name), [name], url);
    times.set(
      what,
      await timeQuestion({ what, ms, rounds: options.rounds ?? rounds, ask: () => ask(store.call) }, engine),
    );
    if (name === 'big') report('big: all pages of history', (await historyBytes(store.call, BIG)) / 1e6, 'MB', 2);
    await store.close();
  }

  const [long, short] = ['14d', '1.4d'].map((past) => times.get(`crashloop-${past}: the overview of the last hour`));
  if (long && short) report("The last hour's overview, for ten times the past", long / short, '×', 1.5);
}
