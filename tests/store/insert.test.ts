import { expect, test } from 'vitest';
import { BatchWriter } from '@/server/store/batch-writer';
import { Draft } from '@/server/store/draft';
import { openSqlite } from '@/server/store/sqlite/backend';
import { scratch } from '../support/hindsight';

test('a fact among many new ones replaces the stored one, and each lasts until the next', async () => {
  const backend = openSqlite(scratch(), 'write');
  const writer = await BatchWriter.open(backend);
  async function commit(times, at) {
    const draft = new Draft();
    draft.facts.push(...times.map((time) => ({ object: 1, time, seq: time, key: 'k', about: '', value: 'v', at })));
    await backend.commit(await writer.toBatch(draft));
  }
  const times = Array.from({ length: 40 }, (_, i) => i + 1);
  await commit([3, 38], 1);
  await commit(times.toReversed(), 2);

  const rows = await backend.db.selectFrom('facts').select(['time', 'at', 'until']).orderBy('time').execute();
  await backend.close();
  expect(rows).toEqual(times.map((time) => ({ time, at: 2, until: times[time] ?? null })));
});
