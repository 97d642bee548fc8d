import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { ImporterThread, ImportJob, ImportProgress } from './protocol';
import { connectThread } from './rpc';

/** With less, the objects of a batch outlive two collections, and are copied twice and swept later. */
const YOUNG_GENERATION_MB = 192;

/** Imports into the local store from a thread of its own, since only a new thread's heap can be given another shape. */
export async function importInThread(job: ImportJob, progress: ImportProgress): Promise<string> {
  const worker = new Worker(new URL('./import-worker.js', import.meta.url), {
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
  });
  const failure = once(worker, 'error').then(([error]) => Promise.reject(error));
  try {
    return await Promise.race([connectThread<ImporterThread>(worker, progress).importPaths(job), failure]);
  } finally {
    await worker.terminate();
  }
}
