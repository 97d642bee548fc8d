import {
  type ClickHouseClient,
  ClickHouseError,
  ClickHouseLogLevel,
  type ClickHouseSettings,
  createClient,
} from '@clickhouse/client';
import { codeOf, HindsightError, messageOf } from '@/lib/errors';
import { MAJORITY, MOST_REPLICAS, ONE_OF_PAIR, PAIR } from './replication';
import type { ClickHouseTarget } from './target';

export type Parameters = Record<string, unknown>;

const SETTINGS: ClickHouseSettings = {
  // Every stored integer fits a double.
  output_format_json_quote_64bit_integers: 0,
  output_format_json_named_tuples_as_objects: 0,
  // An error then comes as a status, never as text in the middle of a 200.
  wait_end_of_query: 1,
  // A batch commits only after its rows have reached their tables.
  async_insert: 0,
  distributed_foreground_insert: 1,
  skip_unavailable_shards: 0,
  // An import may span years.
  max_partitions_per_insert_block: '0',
  // Grants in thousands of namespaces make long conditions.
  max_query_size: String(8 << 20),
  max_ast_elements: '1000000',
  mutations_sync: '2',
};

/** ClickHouse stops a query whose client has gone only if it was sent as read-only. */
const CANCELLABLE: ClickHouseSettings = { cancel_http_readonly_queries_on_client_close: 1, readonly: '2' };

/** Faults in the statement itself, which no retry would mend. Anything else may pass, so the writer holds its batch. */
const WRONG_STATEMENT = /^(SYNTAX_|CANNOT_PARSE_|ILLEGAL_|BAD_|TYPE_MISMATCH|UNKNOWN_(IDENTIFIER|FUNCTION|QUERY_))/;
const NO_STORE = /^UNKNOWN_(DATABASE|TABLE)$/;

const typeOf = (error: unknown) =>
  (error instanceof Error && error.cause instanceof ClickHouseError && error.cause.type) || '';

export const lacksStore = (error: unknown): boolean => NO_STORE.test(typeOf(error));
export const isDenied = (error: unknown): boolean => typeOf(error) === 'ACCESS_DENIED';

/** The official client, with this store's settings and errors. */
export class Connection {
  readonly #client: ClickHouseClient;
  #closed = false;
  #replication?: ClickHouseSettings;
  /** Whether a replica of a pair has missed writes. Whoever has let it catch up clears this. */
  missedWrites = false;

  /** A writer's statements may rewrite large parts, so the default wait is long. */
  constructor(
    readonly target: ClickHouseTarget,
    timeoutMs = 600_000,
  ) {
    const { origin, username, password, database, cluster } = target;
    this.#client = createClient({
      url: origin,
      username,
      password,
      database,
      application: 'hindsight',
      request_timeout: timeoutMs,
      use_multipart_params_auto: true,
      log: { level: ClickHouseLogLevel.OFF },
      clickhouse_settings: { ...SETTINGS, ...(cluster && { allow_nondeterministic_mutations: 1 }) },
    });
  }

  async rows<Row>(query: string, query_params?: Parameters, signal?: AbortSignal): Promise<Row[]> {
    try {
      return await this.#send(async (settings) => {
        const clickhouse_settings = signal ? { ...settings, ...CANCELLABLE } : settings;
        const request = { query, query_params, clickhouse_settings, abort_signal: signal };
        return (await this.#client.query({ ...request, format: 'JSONEachRow' })).json<Row>();
      });
    } finally {
      signal?.throwIfAborted();
    }
  }

  async run(query: string, query_params?: Parameters): Promise<void> {
    await this.#write((clickhouse_settings) => this.#client.command({ query, query_params, clickhouse_settings }));
  }

  async insert(table: string, columns: [string, ...string[]], values: unknown[][]): Promise<void> {
    if (values.length === 0) return;
    await this.#write((clickhouse_settings) =>
      this.#client.insert({ table, columns, values, clickhouse_settings, format: 'JSONCompactEachRow' }),
    );
  }

  close(): Promise<void> {
    this.#closed = true;
    return this.#client.close();
  }

  async #replicationSettings(): Promise<ClickHouseSettings> {
    const { cluster } = this.target;
    if (!cluster) return MAJORITY;
    try {
      const answer = await this.#client.query({
        query: MOST_REPLICAS,
        query_params: { cluster },
        format: 'JSONEachRow',
      });
      const [shard] = await answer.json<{ replicas: number }>();
      return shard?.replicas === 2 ? PAIR : MAJORITY;
    } catch (error) {
      // A user who may not read `system.clusters` gets the stricter settings.
      if (error instanceof ClickHouseError && error.type === 'ACCESS_DENIED') return MAJORITY;
      throw error;
    }
  }

  /** ClickHouse counts the live replicas before it writes, so a refused insert can be sent again. */
  #write(request: (settings: ClickHouseSettings) => Promise<unknown>): Promise<void> {
    return this.#send(async (settings) => {
      try {
        await request(settings);
      } catch (error) {
        if (settings !== PAIR || !(error instanceof ClickHouseError) || error.type !== 'TOO_FEW_LIVE_REPLICAS')
          throw error;
        this.missedWrites = true;
        await request(ONE_OF_PAIR);
      }
    });
  }

  async #send<T>(request: (settings: ClickHouseSettings) => Promise<T>): Promise<T> {
    if (this.#closed) throw new HindsightError('unavailable', 'The store is closed.');
    try {
      this.#replication ??= await this.#replicationSettings();
      return await request(this.#replication);
    } catch (cause) {
      // ClickHouse's own message may quote stored rows, which the caller may have no right to see.
      const type = cause instanceof ClickHouseError ? (cause.type ?? `error ${cause.code}`) : undefined;
      if (type && WRONG_STATEMENT.test(type)) throw cause;
      const { origin, database } = this.target;
      const problem = NO_STORE.test(type ?? '')
        ? `has no Hindsight store in the database ${database} yet`
        : `${type ? 'answered' : 'did not answer'} (${type ?? codeOf(cause) ?? messageOf(cause).slice(0, 80)})`;
      throw new HindsightError('unavailable', `The store is unavailable: ClickHouse at ${origin} ${problem}.`, {
        cause,
      });
    }
  }
}
