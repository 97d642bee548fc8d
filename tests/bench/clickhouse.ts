// The reads of the large store on ClickHouse, where the number of queries decides the time.
import { Connection } from '@/server/store/clickhouse/connection';
import { startClickHouse } from '../support/clickhouse';
import { benchLarge } from './large';
import { percentile, report } from './measure';

async function timeStatement(engine, what, statement) {
  const times = [];
  for (let i = 0; i < 50; i++) {
    const started = performance.now();
    await engine.query(statement);
    times.push(performance.now() - started);
  }
  report(`${what}, median`, percentile(times, 0.5), 'ms');
}

export async function benchClickHouse({ versions = 100_000, rounds = 20 }) {
  const engine = await startClickHouse();
  const clickhouseUrl = engine.newUrl();
  const { rows } = Connection.prototype;
  let queries = 0;
  Connection.prototype.rows = function (...args) {
    queries++;
    return rows.apply(this, args);
  };
  try {
    await benchLarge({ versions, rounds, clickhouseUrl, queries: () => queries });
    const database = new URL(clickhouseUrl).pathname.slice(1);
    await timeStatement(engine, 'SELECT 1', 'SELECT 1');
    await timeStatement(engine, 'One object from its table', `SELECT * FROM ${database}.objects_rows WHERE id = 99`);
    await timeStatement(engine, 'One object from its view', `SELECT * FROM ${database}.objects WHERE id = 99`);
  } finally {
    Connection.prototype.rows = rows;
    await engine.stop();
  }
}
