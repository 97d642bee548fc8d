import { unique } from '@/lib/collections';
import type { Window } from '@/lib/model';
import type { BodyKey } from '../../backend';
import type { WithBodies } from '../../lookups';
import type { VersionRange } from '../../reader';
import { END_OF_TIME, type Origin, type VersionRow } from '../../tables';
import { columnsOf, rowsTable } from '../layout';
import type { Statement, Step } from './statement';

export const NEWEST_FIRST = 'time DESC, seq DESC';
export const within = (q: Statement, { from, to }: Window) => `time BETWEEN ${q.value(from)} AND ${q.value(to)}`;

const shown = (q: Statement, where: string) => q.current('versions', where, 'repeated = 0');

export const versionStep = (q: Statement, from: string) => q.step<VersionRow>(columnsOf('versions'), from);

/** `objects` is an SQL array of ids. */
export function versionsDuring(q: Statement, objects: string, { from, to }: Window): Step<VersionRow> {
  const rows = shown(q, `object IN ${objects} AND time <= ${q.value(to)}`);
  const lastBefore = `LIMIT 1 BY object, if(time < ${q.value(from)}, 0, seq)`;
  return versionStep(q, `(SELECT * FROM ${rows} ORDER BY ${NEWEST_FIRST} ${lastBefore})`);
}

/** ASOF compares a single number, and these two need more than 64 bits. */
const positionOf = (time: string, seq: string) => `toDecimal128(${time}, 0) * ${2 * END_OF_TIME} + ${seq}`;

export function versionsAt(q: Statement, moments: readonly Origin[]): Step<VersionRow> {
  const objects = q.list(unique(moments.map(({ object }) => object)));
  const latest = moments.reduce((time, moment) => Math.max(time, moment.time), -END_OF_TIME);
  if (moments.every(({ time, seq }) => time === latest && seq === END_OF_TIME))
    return versionsDuring(q, objects, { from: latest + 1, to: latest });

  const columns = (['object', 'time', 'seq'] as const).map((column) => q.list(moments.map((one) => one[column])));
  const rows = shown(q, `object IN ${objects} AND time <= ${q.value(latest)}`);
  const asked = `SELECT moment.1 AS owner, ${positionOf('moment.2', 'moment.3')} AS until
    FROM (SELECT arrayJoin(arrayZip(${columns})) AS moment)`;
  // Each version is joined only with the first moment at or after it, of which the last version is wanted.
  return versionStep(
    q,
    `(SELECT * FROM (SELECT *, ${positionOf('time', 'seq')} AS since FROM ${rows}) AS found
      ASOF JOIN (${asked}) AS moments ON found.object = moments.owner AND found.since <= moments.until
      ORDER BY ${NEWEST_FIRST} LIMIT 1 BY object, until)`,
  );
}

export function versionRange(q: Statement, { objects, window, start, editsOnly, newestFirst, limit }: VersionRange) {
  const ids = q.list(objects.map(({ id }) => id));
  const place = `indexOf(${ids}, object)`;
  const inWindow = `object IN ${ids} AND ${within(q, window)}`;
  const started = start
    ? ` AND (object != ${q.value(start.object)} OR (time, seq) >= (${q.value(start.time)}, ${q.value(start.seq)}))`
    : '';
  const edited = editsOnly
    ? ` AND (deleted OR time = ${q.list(objects.map(({ firstSeen }) => firstSeen))}[${place}]
        OR seq GLOBAL IN (SELECT seq FROM ${q.current('edits', inWindow)}))`
    : '';
  const order = newestFirst ? `${place} DESC, ${NEWEST_FIRST}` : `${place}, time, seq`;
  const rows = `${shown(q, inWindow + started)}${edited}`;
  return versionStep(q, `(SELECT * FROM ${rows} ORDER BY ${order} LIMIT ${q.value(limit)})`);
}

/** A body is named by its hash and checked against it, so it does not matter which batch wrote it. */
export function bodyTexts(q: Statement, objects: string, hashes: string): () => (key: BodyKey) => string | undefined {
  const step = q.step<BodyKey & { text: string }>(
    columnsOf('bodies'),
    `${rowsTable('bodies')} WHERE object IN ${objects} AND hash IN ${hashes} AND live = 1`,
  );
  return () => {
    const texts = new Map(step.rows().map(({ object, hash, text }) => [`${object}/${hash}`, text]));
    return ({ object, hash }) => texts.get(`${object}/${hash}`);
  };
}

export function thenBodies(q: Statement, versions: Step<VersionRow>): () => WithBodies {
  const texts = bodyTexts(q, versions.values('object'), versions.values('hash'));
  return () => {
    const textOf = texts();
    return versions.rows().map((version) => ({ version, body: textOf(version) }));
  };
}
