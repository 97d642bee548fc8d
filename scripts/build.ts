// Builds dist/: the command and its workers with esbuild, the console with Next. Name a part to build only that.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { writeNotices } from './shipped-packages';

/** Its other languages are half of its code, which every command would have to compile. */
const onlyEnglishZod: Plugin = {
  name: 'only-english-zod',
  setup: ({ onLoad }) =>
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, ({ path }) => ({
      contents: "export { default as en } from './en.js';",
      resolveDir: dirname(path),
    })),
};

/**
 * `KubeConfig` imports the whole generated API client, node-fetch and its own sign-in providers, which Hindsight never
 * calls. With them, each command would start half a second later.
 */
const onlyKubeConfig: Plugin = {
  name: 'only-kubeconfig',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^(\.\/gen\/index\.js|node-fetch|jsonpath-plus|openid-client)$/ }, ({ path, importer }) =>
      /@kubernetes.client-node/.test(importer) ? { path, namespace: 'left-out' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'left-out' }, () => ({ contents: 'module.exports = {};' }));
  },
};

async function buildServer(): Promise<void> {
  await build({
    entryPoints: {
      hindsight: 'server/cli/main.ts',
      worker: 'server/runtime/threads/worker.ts',
      'import-worker': 'server/runtime/threads/import-worker.ts',
    },
    outdir: 'dist',
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.20',
    mainFields: ['module', 'main'],
    minifyWhitespace: true,
    minifySyntax: true,
    external: ['better-sqlite3'],
    // Bundled CommonJS packages still require Node's own modules.
    banner: {
      js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
    },
    plugins: [onlyEnglishZod, onlyKubeConfig],
    logLevel: 'warning',
  });
  chmodSync('dist/hindsight.js', 0o755);
  cpSync('server/runtime/demo', 'dist/demo', { recursive: true });
}

async function buildWeb(): Promise<void> {
  const next = createRequire(import.meta.url).resolve('next/dist/bin/next');
  execFileSync(process.execPath, [next, 'build'], {
    stdio: ['ignore', 2, 2],
    env: { ...process.env, NEXT_TELEMETRY_DISABLED: '1' },
  });
  cpSync('.next/static', '.next/standalone/.next/static', { recursive: true });
  if (existsSync('public')) cpSync('public', '.next/standalone/public', { recursive: true });
  rmSync('dist/web', { recursive: true, force: true });
  cpSync('.next/standalone', 'dist/web', { recursive: true, dereference: true });
}

const PARTS = {
  server: { title: 'command', run: buildServer, inputs: ['server', 'lib'] },
  notices: {
    title: 'list of licences',
    run: () => writeNotices('dist/THIRD-PARTY-NOTICES.txt'),
    inputs: ['package-lock.json'],
  },
  web: {
    title: 'console (about a minute)',
    run: buildWeb,
    inputs: [
      'app',
      'components',
      'lib',
      'public',
      'proxy.ts',
      'instrumentation.ts',
      'next.config.mjs',
      'server/gate/service.ts',
    ],
  },
};

function fingerprint(inputs: string[]): string {
  const filesIn = (path: string): string[] =>
    statSync(path).isDirectory()
      ? readdirSync(path)
          .sort()
          .flatMap((name) => filesIn(join(path, name)))
      : [path];
  const hash = createHash('sha256');
  for (const file of [...inputs, 'package.json', 'scripts/build.ts'].filter(existsSync).flatMap(filesIn))
    hash.update(file).update(readFileSync(file));
  return hash.digest('hex');
}

const bundledFiles = () =>
  existsSync('dist')
    ? readdirSync('dist')
        .filter((name) => name.endsWith('.js'))
        .map((name) => join('dist', name))
    : [];

const asked = process.argv.slice(2);
for (const [name, { title, run, inputs }] of Object.entries(PARTS)) {
  const stamp = `dist/.${name}.stamp`;
  const current = fingerprint(inputs);
  if ((asked.length > 0 && !asked.includes(name)) || (existsSync(stamp) && readFileSync(stamp, 'utf8') === current))
    continue;
  console.error(`Building the ${title}…`);
  // Files of an earlier build would end up in the package. A part that is named is rebuilt under a running server.
  if (name === 'server' && asked.length === 0) for (const file of bundledFiles()) rmSync(file);
  await run();
  writeFileSync(stamp, current);
}
