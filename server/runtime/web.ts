// Puts the built Next app behind a listener of our own, which gives us the port, its errors and the shutdown.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createRequire } from 'node:module';
import { type AddressInfo, isIPv6 } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { codeOf, HindsightError, messageOf } from '@/lib/errors';
import { PEER_HEADER } from '../http/limits';

interface NextApp {
  prepare(): Promise<void>;
  getRequestHandler(): RequestListener;
}

export interface Listener {
  readonly server: Server;
  readonly host: string;
  readonly port: number;
  readonly address: string;
}

export async function listen(host: string, port: number): Promise<Listener> {
  // An upload of a large audit log takes as long as its import.
  const server = createServer({ requestTimeout: 0, headersTimeout: 60_000, maxHeaderSize: 64 * 1024 });
  server.on('request', ({ headers, socket }) => {
    headers[PEER_HEADER] = socket.remoteAddress;
  });
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const problem = codeOf(cause) === 'EADDRINUSE' ? 'is already in use' : `cannot be opened (${messageOf(cause)})`;
    throw new HindsightError(
      'unavailable',
      `Port ${port} on ${host} ${problem}. Choose another with --port or --host.`,
      { cause },
    );
  }
  const bound = (server.address() as AddressInfo).port;
  const reachable = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host;
  return {
    server,
    host: reachable,
    port: bound,
    address: `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${bound}`,
  };
}

/** With `dev`, serves the checkout's source instead of the build. Requests that come meanwhile wait. */
export async function mountConsole({ server, host, port }: Listener, dev: boolean): Promise<void> {
  const dir = fileURLToPath(new URL(dev ? '..' : './web', import.meta.url));
  const manifest = join(dir, '.next/required-server-files.json');
  if (!dev && !existsSync(manifest))
    throw new HindsightError('unavailable', 'The console has not been built. Run "npm run build".');
  Object.assign(process.env, {
    NODE_ENV: dev ? 'development' : 'production',
    NEXT_TELEMETRY_DISABLED: '1',
    NEXT_MANUAL_SIG_HANDLE: 'true',
  });
  // This is how the standalone build's own entry point hands over its configuration.
  if (!dev)
    process.env.__NEXT_PRIVATE_STANDALONE_CONFIG = JSON.stringify(JSON.parse(readFileSync(manifest, 'utf8')).config);
  const app: NextApp = createRequire(join(dir, 'package.json'))('next')({
    dev,
    dir,
    hostname: host,
    port,
    httpServer: server,
    quiet: true,
  });
  // Next reports on its own start, to standard output, which is kept for the address.
  const { log } = console;
  if (!dev) console.log = () => {};
  const prepared = app.prepare().finally(() => Object.assign(console, { log }));
  server.on('request', (request, response) =>
    prepared.then(
      () => app.getRequestHandler()(request, response),
      () => response.destroy(),
    ),
  );
  await prepared;
}
