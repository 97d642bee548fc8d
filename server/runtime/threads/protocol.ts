// The calls that each thread of a server answers. Arguments and results are plain data.
// Workers call only the main thread, which passes on what is another worker's to answer.
import type { OperationName, Request } from '@/lib/operations';
import type { Credential, Reviewer } from '../../access/model';
import type { Retention } from '../../filter/model';
import type { Agents } from '../../hub/model';
import type { Member } from '../../kube/model';
import type { StoreWriter } from '../../maintenance/store-writer';
import type { Appended, Sink, Source } from '../../model/signal';
import type { Records } from '../../store/reader';
import type { Settings } from '../settings';

export type ThreadRole = 'writer' | 'reader' | 'collector';

export interface WorkerData {
  readonly role: ThreadRole;
  readonly settings: Settings;
}

/** Answered by every worker. It rejects with whatever keeps the thread from its work. */
export interface Startable {
  start(): Promise<void>;
}

export interface Stoppable {
  stop(): Promise<void>;
}

export interface WriteCalls {
  openSource: StoreWriter['open'];
  /** The signals cross as one buffer (see `packSignals`), which the main thread passes on without parsing. */
  appendPacked(source: number, signals: Uint8Array, receipt?: Parameters<Sink['append']>[2]): Promise<Appended>;
  settleImport: StoreWriter['settle'];
  abandonImport: StoreWriter['abandon'];
  removeImport: StoreWriter['removeImport'];
  putRecord: StoreWriter['put'];
  rebuild: StoreWriter['rebuild'];
  purge: StoreWriter['purge'];
  backup: StoreWriter['backup'];
  pauseReason: StoreWriter['paused'];
}

export interface RecordCalls {
  getRecord: Records['get'];
  listRecords: Records['list'];
}

export interface AgentCalls {
  reviewViaAgent: Agents['review'];
  namespaceViaAgent: Agents['namespace'];
  agentContacts: Agents['contacts'];
}

export interface ReviewCalls {
  decideAccess: Reviewer['decide'];
  decideAccessAfresh: Reviewer['decideAfresh'];
  listRules: Reviewer['rules'];
  identify: Reviewer['identify'];
  readNamespace: Reviewer['namespace'];
}

export interface WriterThread extends Stoppable, WriteCalls {
  runMaintenance: StoreWriter['runMaintenance'];
}

export interface ReaderThread extends Stoppable, RecordCalls {
  runOperation(
    id: number,
    operation: OperationName,
    credential: Credential,
    input: unknown,
    upload?: ReadableStream<Uint8Array>,
  ): Promise<string>;
  abortOperation(id: number): Promise<void>;
  storeMetrics(): Promise<{ bytes: number; sources: (Source & { gaps: number })[] }>;
  /** Imports the files that `serve` was given, or with none the demo. */
  importFiles(paths: string[]): Promise<void>;
}

export interface CollectorThread extends Stoppable, AgentCalls {}

export interface MainThread extends WriteCalls, RecordCalls, AgentCalls, ReviewCalls {
  members(): Promise<Member[]>;

  // Events from the collector.
  onMembers(members: Member[]): Promise<void>;
  onRetention(cluster: string, retention: Retention): Promise<void>;
  onReady(): Promise<void>;
  onWatchError(cluster: string): Promise<void>;
}

export interface ImportJob {
  readonly settings: Settings;
  readonly credential: Credential;
  readonly input: Request<'import'>;
  readonly paths: string[];
}

/** The one thread that a command starts. It answers with the operation's output, as JSON. */
export interface ImporterThread {
  importPaths(job: ImportJob): Promise<string>;
}

export interface ImportProgress {
  onRead(bytes: number): void;
}
