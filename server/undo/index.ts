// The commands that take a cause back. Hindsight only prints them.
import type { Reader } from '../store/reader';
import { type Commands, commandsFor, titleOf } from './commands';
import { directPlan } from './direct';
import { loadChanges } from './load';
import type { ReleasedChange, StaleWorkload, Undo, Undoable } from './model';
import { overwriteWarning, releasePlan } from './release';
import { loadHolders, readHoldersAhead, staleWorkloads } from './restarts';
import { erasureWarning } from './volumes';

const MOST_NAMED = 3;

function restartSentence(workloads: readonly StaleWorkload[], when: string): string[] {
  if (workloads.length === 0) return [];
  const names = workloads.slice(0, MOST_NAMED).map(({ workload }) => titleOf(workload));
  const more = workloads.length - names.length;
  const all = new Intl.ListFormat('en').format([...names, ...(more > 0 ? [`${more} more`] : [])]);
  return [`${when} restart ${all}, since running Pods do not pick this up.`];
}

function undoOf(change: ReleasedChange, stale: readonly StaleWorkload[], commands: Commands): Undo {
  const erasure = erasureWarning(change);
  if (erasure) return { summary: erasure, commands: [] };

  const plan = releasePlan(change, commands) ?? directPlan(change, commands);
  const restarts = stale.filter(({ rolledWithIt }) => !(plan.release && rolledWithIt));
  // A restart that ran before the old value is back would only spread the fault.
  const isImmediate = plan.commands.length > 0 && plan.release !== 'revert';
  const sentences = [
    ...plan.sentences,
    ...restartSentence(restarts, plan.release === 'revert' ? 'Once it has synced,' : 'Then'),
    ...(plan.release ? [] : overwriteWarning(change)),
  ];
  return {
    summary: sentences.join(' '),
    commands: [...plan.commands, ...(isImmediate ? restarts.map(({ workload }) => commands.restart(workload)) : [])],
  };
}

const isMovedTag = ({ changes }: Undoable) => changes.some(({ path }) => path.endsWith('.imageID'));
const MOVED_TAG: Undo = {
  summary:
    'The tag now names another image. Push the earlier image to it again, or pin the earlier digest in the template.',
  commands: [],
};

const isUndoable = ({ action, standing }: Undoable) => ['edited', 'created', 'deleted'].includes(action) && !standing;

interface Finding {
  readonly causes: readonly Undoable[];
  readonly recovered?: string | null;
}

/**
 * The undo of each cause that is an edit, a creation or a deletion, for findings that hold at `time`.
 * The number of Reader calls does not grow with them.
 */
export async function undosOf(readers: readonly Reader[], findings: readonly Finding[], time: number) {
  const undoable = findings.flatMap(({ causes }) => causes).filter(isUndoable);
  const ongoing = new Set(findings.flatMap(({ causes, recovered }) => (recovered ? [] : causes)));
  const undos = new Map<Undoable, Undo>();
  await Promise.all(
    readers.map(async (reader) => {
      const own = undoable.filter(({ object }) => object.cluster === reader.source.name);
      if (own.length === 0) return;
      for (const cause of own.filter(isMovedTag)) undos.set(cause, MOVED_TAG);

      const recorded = own.filter((cause) => !isMovedTag(cause));
      await readHoldersAhead(reader, recorded);
      const [released, holders] = await Promise.all([loadChanges(reader, recorded), loadHolders(reader, recorded)]);
      const stale = await staleWorkloads(reader, released, holders);
      const commands = commandsFor(reader.source);
      for (const change of released) {
        const { cause, current } = change;
        const isUnmended = ongoing.has(cause) && current !== undefined && current.version.time <= time;
        undos.set(cause, undoOf({ ...change, isUnmended }, stale.get(cause) ?? [], commands));
      }
    }),
  );
  return undos;
}

/** The answer of an investigation whose window ends at `time`, with `undo` on its causes and on those of its incidents. */
export async function withUndo<Answer extends Finding & { readonly incidents: readonly Finding[] }>(
  readers: readonly Reader[],
  answer: Answer,
  time: number,
): Promise<Answer> {
  const undos = await undosOf(readers, [answer, ...answer.incidents], time);
  const attach = <One extends Finding>(finding: One): One => ({
    ...finding,
    causes: finding.causes.map((cause) => ({ ...cause, undo: undos.get(cause) })),
  });
  return { ...attach(answer), incidents: answer.incidents.map(attach) };
}
