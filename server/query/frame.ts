// Which sources a question is about, and so which window it defaults to and whose gaps matter.
import { unique } from '@/lib/collections';
import type { Window } from '@/lib/model';
import { parseTime } from '@/lib/time';
import type { Reader } from '../store/reader';
import { findSubject, type Naming, namesakesOf, type Subject, windowOf } from './subject';

export interface Frame {
  readonly readers: Reader[];
  readonly window: Window;
}

interface Question {
  readonly cluster?: string[];
  readonly from?: string;
  readonly to?: string;
  readonly onset?: string;
}

/**
 * Beside a source that reaches into the window, one that ended before it steps aside if it was replaced, or is an
 * import that nobody named. A cluster that has fallen silent stays, so that its gap is told.
 */
export async function frameOf(readers: Reader[], question: Question, naming?: Naming): Promise<Frame> {
  const wide = windowOf(readers, question);
  if (readers.length < 2) return { readers, window: wide };
  const named = naming ? unique((await namesakesOf(readers, naming, wide)).map(({ reader }) => reader)) : [];
  const holders = named.length > 0 ? named : readers;
  const start = question.onset ? Math.min(wide.from, parseTime(question.onset, Date.now())) : wide.from;
  const current = holders.filter(({ source }) => source.to >= start);
  const stays = (reader: Reader) => {
    const { name, kind } = reader.source;
    const isReplaced = current.some(({ source }) => source.name === name);
    return current.includes(reader) || (!isReplaced && (kind === 'live' || Boolean(question.cluster?.length)));
  };
  const own = current.length > 0 ? holders.filter(stays) : holders;
  return { readers: own, window: windowOf(own, question) };
}

export async function findFramedSubject(readers: Reader[], question: Question, naming: Naming): Promise<Subject> {
  const frame = await frameOf(readers, question, naming);
  return findSubject(frame.readers, naming, frame.window);
}
