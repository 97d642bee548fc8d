import { mkdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { httpClient } from '@/lib/client';
import { cli, launch, scratch, serve, until } from '../support/hindsight';
import { at, configMap, ndjson } from '../support/imports';

const recording = ndjson(
  ['calm', 'turbo'].map((mode, i) => ({
    time: at(i * 60),
    type: i ? 'MODIFIED' : 'ADDED',
    object: configMap('app', { mode }),
  })),
);

describe('the import and export commands', () => {
  it('reads folders and standard input together, and names what it could not read', async () => {
    const folder = scratch();
    mkdirSync(join(folder, 'deep'));
    writeFileSync(join(folder, 'deep/other.json'), JSON.stringify(configMap('other')));
    symlinkSync(folder, join(folder, 'deep/loop'));
    const args = ['import', folder, '-', 'absent.yaml', '--data', scratch(), '-o', 'json'];
    const { code, json, stderr } = await cli(args, { input: `${recording}{"time":` });
    expect(code, stderr).toBe(0);
    expect(json()).toMatchObject({ observations: 3, versions: 3, objects: 2 });
    expect(json().skipped).toEqual([
      { file: 'absent.yaml', reason: 'no such file or directory' },
      { file: 'stdin', line: 3, reason: 'line 3: the JSON is cut short' },
    ]);
  });

  it('imports a large file from a thread, with the same answer and the same errors', async () => {
    const file = join(scratch(), 'large.ndjson');
    const padding = `${' '.repeat(999)}\n`.repeat(33_000);
    const run = () => cli(['import', file, '--data', scratch(), '--cluster', 'prod', '-o', 'json']);
    writeFileSync(file, recording);
    const small = (await run()).json();
    writeFileSync(file, recording + padding);
    expect((await run()).json()).toEqual(small);

    writeFileSync(file, `{}\n${padding}`);
    const { code, stderr } = await run();
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: Nothing to import\..*\n$/)]);
  });

  it('fails with one message when nothing is usable', async () => {
    const { code, stderr } = await cli(['import', '-', '--data', scratch()], { input: 'hello\n' });
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: Nothing to import\. stdin: holds no .*\n$/)]);
  });

  it('uploads to a server, exports from it, and opens the bundle with no cluster', async ({ onTestFinished }) => {
    const server = await serve(['--offline']);
    onTestFinished(() => server.stop());
    const remote = (token) => ['--server', server.address, '--token', token];
    const refused = await cli(['import', '-', ...remote('wrong')], { input: recording.repeat(5000) });
    expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/^error: You are not signed in.*\n$/)]);
    expect((await cli(['import', '-', '--cluster', 'prod', ...remote(server.token)], { input: recording })).code).toBe(
      0,
    );

    const file = join(scratch(), 'shop.hindsight');
    const exporting = ['export', '-n', 'shop', '-f', file, ...remote(server.token)];
    expect((await cli(exporting)).stderr).toMatch(/shop +ConfigMap +1 +2/);
    expect(statSync(file).mode & 0o077).toBe(0);
    expect((await cli(exporting)).stderr).toMatch(/exists\. Pass --force/);

    const { child, output } = launch(['serve', file, '--port', '0']);
    onTestFinished(() => void child.kill());
    const { origin, searchParams } = new URL(await until('the address', () => /http\S+/.exec(output.stdout)?.[0]));
    const call = httpClient(origin, { authorization: `Bearer ${searchParams.get('secret')}` });
    const { versions } = await until('the bundle', () => call('history', { type: 'cm', name: 'app' }));
    expect(versions[1]).toMatchObject({ object: { cluster: 'prod' }, changes: [{ before: 'calm', after: 'turbo' }] });
  });
});
