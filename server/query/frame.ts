// Which sources a question is about, and so which window it defaults to and whose gaps matter.
import { unique } from '@/lib/collections';
import type { Window } from '@/lib/model';
import type { Reader } from '../store/reader';
import { findSubjects, type Naming, windowOf } from './subject';

export interface Frame {
  readonly readers: Reader[];
  readonly window: Window;
}

interface Question {
  readonly cluster?: string[];
  readonly from?: string;
  readonly to?: string;
}

/** An import that ended before the window steps aside, unless it was named, or nothing else can answer. */
export async function frameOf(readers: Reader[], question: Question, naming?: Naming): Promise<Frame> {
  const wide = windowOf(readers, question);
  if (readers.length < 2) return { readers, window: wide };
  const holders = naming ? unique((await findSubjects(readers, naming, wide)).map(({ reader }) => reader)) : readers;
  const current = holders.filter(
    ({ source }) => question.cluster?.length || source.kind === 'live' || source.to >= wide.from,
  );
  const own = current.length > 0 ? current : holders;
  return { readers: own, window: windowOf(own, question) };
}
