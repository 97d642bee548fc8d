// The entry point of the thread in which the command runs a large import.
import { ReadableStream as WebStream } from 'node:stream/web';
import { parentPort } from 'node:worker_threads';
import { withProgress } from '../../import/bytes';
import { openPaths } from '../../import/paths';
import { openLocal } from '../local';
import type { ImporterThread, ImportProgress } from './protocol';
import { connectThread } from './rpc';

if (parentPort) {
  const calls: ImporterThread = {
    async importPaths({ settings, credential, input, paths }) {
      const { stream } = await openPaths(paths);
      const upload = WebStream.from(withProgress(stream, main.onRead.asEvent)) as ReadableStream<Uint8Array>;
      const { gate, close } = await openLocal(settings);
      return gate('import', credential, input, { upload }).finally(close);
    },
  };
  const main = connectThread<ImportProgress>(parentPort, calls);
}
