// The real ClickHouse engine for tests. It is 543 MB, so it is installed once into the user's cache, not by `npm ci`.
import { type ChildProcess, fork, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { ROOT } from './hindsight';

const SERVER = join(ROOT, 'tests/support/clickhouse-server.mjs');
const VERSION = '3.4.0';
const PREFIX = join(envPaths('hindsight', { suffix: '' }).cache, `chdb-${VERSION}`);
const INSTALL = ['install', '--prefix', PREFIX, '--no-audit', '--no-fund', '--ignore-scripts', `chdb@${VERSION}`];
const HOW_TO_GET = `Run "npm ${INSTALL.join(' ')}" (Linux or macOS).`;

// npm writes this file last. The engine itself is an optional dependency, which is left out where it has no build.
const installed = () => ['.package-lock.json', '@chdb'].every((name) => existsSync(join(PREFIX, 'node_modules', name)));

/** Installs the engine unless it is there already. Returns whether it is there now. */
export function fetchClickHouse(): boolean {
  if (installed()) return true;
  process.stderr.write(`Installing the ClickHouse engine for the tests into ${PREFIX}\n`);
  mkdirSync(PREFIX, { recursive: true });
  spawnSync('npm', INSTALL, { stdio: ['ignore', 2, 2] });
  if (!installed()) process.stderr.write(`Tests that need ClickHouse will be skipped. ${HOW_TO_GET}\n`);
  return installed();
}

/** For `describe.skipIf(lacksClickHouse())`. It says how to get the engine, and throws under `CI=true`. */
export function lacksClickHouse(): boolean {
  if (installed()) return false;
  const message = `These tests need the ClickHouse engine. ${HOW_TO_GET}`;
  if (process.env.CI === 'true') throw new Error(message);
  process.stderr.write(`Skipped: ${message}\n`);
  return true;
}

/** With `kept`, its files are in that folder and outlast it. */
export async function startClickHouse(kept?: string) {
  const folder = kept ?? mkdtempSync(join(tmpdir(), 'hindsight-clickhouse-'));
  mkdirSync(folder, { recursive: true });
  let child: ChildProcess;
  let port = 0;
  let databases = 0;

  async function revive() {
    child = fork(SERVER, [PREFIX, folder, String(port)], { execArgv: [] });
    const [listening] = await Promise.race([once(child, 'message'), once(child, 'exit').then(() => [])]);
    if (!listening) throw new Error('The ClickHouse engine did not start');
    port = listening;
  }

  async function kill() {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  }

  await revive();
  const origin = `http://127.0.0.1:${port}`;

  async function query(statement: string, database = 'default') {
    const settings = `database=${database}&output_format_json_quote_64bit_integers=0&default_format=JSONEachRow`;
    const response = await fetch(`${origin}/?${settings}`, {
      method: 'POST',
      body: statement,
    });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    return text.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
  }

  async function counted(event: string) {
    const [counter] = await query(`SELECT value FROM system.events WHERE event = '${event}'`);
    return counter?.value ?? 0;
  }

  return {
    /** Where its files are. */
    folder,
    origin,
    /** The URL of a database that does not exist yet. */
    newUrl: () => `${origin}/store_${++databases}`,
    /** The same, on two shards. */
    newShardedUrl: () => `${origin}/store_${++databases}?cluster=pair`,
    query,
    /** How many rows of its tables it has read so far, whether or not they matched. */
    rowsRead: () => counted('SelectedRows'),
    /** How many rows its joins have made so far. */
    rowsJoined: () => counted('JoinResultRowCount'),
    /** It remembers where a condition matched nothing, which hides a scan from whoever asks twice. */
    forgetQueries: () => query('SYSTEM DROP QUERY CONDITION CACHE'),
    async cpuSeconds() {
      child.send('cpu');
      const [{ user, system }] = await once(child, 'message');
      return (user + system) / 1e6;
    },
    /** As in a crash. `revive` brings it back on the same port, with its data. */
    kill,
    revive,
    async stop() {
      await kill();
      if (!kept) rmSync(folder, { recursive: true, force: true });
    },
  };
}
