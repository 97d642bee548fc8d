import { collect, compareText, groupBy, unique } from '@/lib/collections';
import { type KubeObject, type Slot, slotKey, type TypeKey, type Window } from '@/lib/model';
import { type KubeEvent, readEvent } from '../../derive';
import { CONTROLLER_REVISION, ENDPOINT_SLICE, JOB, REPLICA_SET } from '../../derive/kinds';
import type { CrashLog } from '../../model/crash-log';
import { NOTED_MS } from '../../query/release/model';
import type { Edge, Edit, FactRow, Reader, StoredObject, Version } from '../../store/reader';
import { Rounds, Table } from './rounds';

/** An object at a time. Of several versions with that time, `seq` picks one. */
export interface Moment {
  readonly object: StoredObject;
  readonly time: number;
  readonly seq?: number;
}

export interface Document {
  readonly version: Version;
  readonly body: KubeObject;
}

export interface Event extends KubeEvent {
  readonly first: number;
  readonly last: number;
}

/** None of these changes while a crash loop goes on. */
const POD_FACTS = ['labels', 'stage', 'symptom', 'exit', 'disruption', 'sockets', 'image-digest'];
const OTHER_FACTS = [
  ...['labels', 'health', 'reason', 'condition', 'pod-labels', 'replicas'],
  ...['ports', 'sockets', 'service-type', 'endpoints', 'node-info'],
];
/** Controllers make these by the thousand, so they are read for the window alone. */
const MEMBERS = ['Pod', REPLICA_SET, JOB, ENDPOINT_SLICE, CONTROLLER_REVISION];
const NUMEROUS = [...MEMBERS, 'Event'];
const MOST_EVENTS = 30;
/** The cluster's own, and a cache on each Node. */
const MOST_RESOLVERS = 2;
/** A namespace for each tenant holds the same names thousands of times over. */
const MOST_NAMESAKES = 300;
const MOST_EDITS = 200_000;

const idOf = ({ id }: StoredObject) => id;
const momentKey = ({ object, time, seq }: Moment) => `${object.id} ${time} ${seq}`;
const nameKey = ({ type, name }: Slot) => `${type}/${name}`;
const scopeKey = ({ type, namespace }: Omit<Slot, 'name'>) => `${type}/${namespace}`;

/** Ids differ between stores that hold the same history, so nothing is ordered by them. */
export const inOrder = (a: StoredObject, b: StoredObject): number =>
  a.firstSeen - b.firstSeen || compareText(slotKey(a), slotKey(b));

export const pointsAt = ({ uid }: Edge, object: StoredObject): boolean => !uid || !object.uid || uid === object.uid;

/** What one diagnosis has read of one source. It knows nothing of what came after its window. */
export class History {
  private readonly objects = new Map<number, StoredObject>();
  private readonly rounds = new Rounds();
  private readonly past: Window;

  constructor(
    readonly reader: Reader,
    readonly window: Window,
  ) {
    this.past = { from: 0, to: window.to };
  }

  /** The one copy of an object, so that objects can be compared by identity. */
  own(object: StoredObject): StoredObject {
    const isDeletedLater = object.deletedAt !== null && object.deletedAt > this.window.to;
    const known = this.objects.get(object.id) ?? (isDeletedLater ? { ...object, deletedAt: null } : object);
    this.objects.set(object.id, known);
    return known;
  }

  private ownAll = (objects: readonly StoredObject[]) => objects.map((object) => this.own(object)).sort(inOrder);

  private ownEdges = (edges: readonly Edge[]) =>
    edges.map((edge) => ({ ...edge, object: this.own(edge.object) })).sort((a, b) => inOrder(a.object, b.object));

  private edgesTo = (window: () => Window, from: { types?: TypeKey[]; exceptTypes?: TypeKey[] }) =>
    new Table<Slot, Edge>(this.rounds, slotKey, async (slots) =>
      groupBy(this.ownEdges(await this.reader.edgesTo(slots, window(), from)), ({ target }) => slotKey(target)),
    );

  readonly facts = new Table<StoredObject, FactRow>(this.rounds, idOf, async (objects) => {
    const kinds = [...groupBy(objects, ({ type }) => (type === 'Pod' ? POD_FACTS : OTHER_FACTS))];
    const found = await Promise.all(kinds.map(([keys, some]) => this.reader.facts(some, this.window, keys)));
    return new Map(found.flatMap((rows) => [...rows]));
  });

  /** The labels that a workload gave its Pods during the window. All of a namespace's are read to find a Service's. */
  readonly podLabels = new Table<StoredObject, FactRow>(this.rounds, idOf, async (workloads) => {
    const unread = workloads.filter((workload) => this.facts.get(workload).length === 0);
    const found = await this.reader.facts(unread, this.window, ['pod-labels']);
    const known = (workload: StoredObject) => this.facts.get(workload).filter(({ key }) => key === 'pod-labels');
    return new Map(workloads.map((workload) => [workload.id, found.get(workload.id) ?? known(workload)]));
  });

  /** What an object has ever referred to. */
  readonly references = new Table<StoredObject, Edge>(this.rounds, idOf, async (objects) =>
    groupBy(this.ownEdges(await this.reader.edgesFrom(objects, this.past)), ({ object }) => object.id),
  );

  /** References to a name from Pods, ReplicaSets, Jobs and the like, during the window. */
  readonly members = this.edgesTo(() => this.window, { types: MEMBERS });

  /** References to a name from all other objects, at any time. */
  readonly referrers = this.edgesTo(() => this.past, { exceptTypes: NUMEROUS });

  readonly eventEdges = this.edgesTo(() => this.window, { types: ['Event'] });

  /** Every object that has ever held a name, oldest first. */
  readonly occupants = new Table<Slot, StoredObject>(this.rounds, slotKey, async (slots) =>
    groupBy(this.ownAll(await this.reader.occupants(slots, this.past)), slotKey),
  );

  /** Has the store read namespaces whole, where that is cheaper than following each reference. */
  readAhead(namespaces: readonly string[]): Promise<void> {
    // The release of a change at the window's end is looked for a little later.
    const window = { from: this.window.from, to: this.window.to + NOTED_MS };
    const facts = { pods: POD_FACTS, others: OTHER_FACTS };
    return this.reader.readAhead({ window, facts, pastReferences: { exceptFrom: NUMEROUS } }, namespaces);
  }

  /** To load them is to read them ahead. */
  readonly namespaces = new Table<string, never>(this.rounds, String, (namespaces) =>
    this.readAhead(namespaces).then(() => new Map()),
  );

  /** The objects of a type in a namespace during the window. The namespace `*` stands for all. */
  readonly listed = new Table<Omit<Slot, 'name'>, StoredObject>(this.rounds, scopeKey, async (scopes) => {
    // One query reads every type in every namespace that is asked for, so the numerous and the cluster-wide go apart.
    const kinds = groupBy(scopes, ({ type, namespace }) => `${type === 'Pod'} ${namespace === '*'}`);
    const lists = [...kinds.values()].map(async (alike) => {
      const [types, namespaces] = [
        unique(alike.map(({ type }) => type)),
        unique(alike.map(({ namespace }) => namespace)),
      ];
      const isWide = namespaces.includes('*');
      const found = await this.reader.objects({
        types,
        namespaces: isWide ? undefined : namespaces,
        during: this.window,
      });
      return [...groupBy(this.ownAll(found), (object) => scopeKey(isWide ? { ...object, namespace: '*' } : object))];
    });
    return new Map((await Promise.all(lists)).flat());
  });

  /** Every object that there has ever been of a type. For types of which there are few. */
  readonly everListed = new Table<TypeKey, StoredObject>(this.rounds, String, async (types) =>
    groupBy(this.ownAll(await this.reader.objects({ types, during: this.past })), ({ type }) => type),
  );

  /** The edits of all objects of a type during the window. */
  readonly editsOfType = new Table<TypeKey, Edit>(this.rounds, String, async (types) =>
    groupBy(
      await this.reader.edits({ types, window: this.window, echoes: true }, MOST_EDITS),
      ({ object }) => object.type,
    ),
  );

  /** The objects of one type and name in every namespace, during the window. */
  readonly namesakes = new Table<Slot, StoredObject>(this.rounds, nameKey, async (slots) => {
    const [types, names] = [unique(slots.map(({ type }) => type)), unique(slots.map(({ name }) => name))];
    const found = await this.reader.objects({ types, names, during: this.window }, { limit: MOST_NAMESAKES });
    return groupBy(this.ownAll(found), nameKey);
  });

  /** The Services that serve something, such as `DNS`. */
  readonly resolvers = new Table<string, StoredObject>(this.rounds, String, async (values) => {
    const found = await this.reader.withFact(
      { types: ['Service'], key: 'serves', values, window: this.window },
      MOST_RESOLVERS,
    );
    return new Map(values.map((value) => [value, this.ownAll(found)]));
  });

  /** An object's edits since a time, oldest first. */
  readonly edits = new Table<Moment, Edit>(this.rounds, momentKey, async (asked) => {
    const window = {
      from: asked.reduce((least, { time }) => Math.min(least, time), this.window.to),
      to: this.window.to,
    };
    const objects = unique(asked.map(({ object }) => object));
    const found = await this.reader.edits({ objects, window, echoes: true }, MOST_EDITS);
    const byObject = groupBy(found.reverse(), ({ object }) => object.id);
    return new Map(
      asked.map((one) => [momentKey(one), byObject.get(one.object.id)?.filter(({ time }) => time >= one.time) ?? []]),
    );
  });

  /** The kept logs of a Pod up to the end of the window, oldest first. */
  readonly crashLogs = new Table<StoredObject, CrashLog>(this.rounds, idOf, (pods) =>
    this.reader.crashLogs(pods, this.past),
  );

  private readonly documents = new Table<Moment, Document>(this.rounds, momentKey, async (moments) => {
    const states = await this.reader.statesAt(moments);
    return new Map(
      moments.map((moment, i) => {
        const { version, body } = states[i] ?? {};
        return [momentKey(moment), version && body ? [{ version, body }] : []];
      }),
    );
  });

  /** Before an object was first seen, its first version stands in, unless a `seq` asks for an exact one. */
  private clamp = ({ object, time, seq }: Moment): Moment =>
    seq === undefined
      ? { object, time: Math.max(object.firstSeen, Math.min(time, this.window.to)) }
      : { object, time, seq };

  async loadDocuments(moments: readonly Moment[]): Promise<(Document | undefined)[]> {
    const clamped = moments.map(this.clamp);
    await this.documents.load(clamped);
    return clamped.map((moment) => this.documents.get(moment)[0]);
  }

  bodyAt(object: StoredObject, time: number): KubeObject | undefined {
    return this.documents.get(this.clamp({ object, time }))[0]?.body;
  }

  /** The Events about an object that began by the end of a period. The latest are kept where there are many. */
  async eventsOf(object: StoredObject, until = this.window.to): Promise<Event[]> {
    const edges = (await this.eventEdges.load([object])).filter((edge) => pointsAt(edge, object));
    const events = unique(edges.map((edge) => edge.object))
      .filter(({ created, firstSeen }) => Math.min(created ?? firstSeen, firstSeen) <= until)
      .slice(-MOST_EVENTS);
    const found = await this.loadDocuments(events.map((event) => ({ object: event, time: this.window.to })));
    return collect(found, (document) => {
      if (!document) return undefined;
      const event = readEvent(document.body);
      const last = event.last ?? document.version.time;
      return [{ ...event, first: event.first ?? last, last }];
    });
  }

  /** Whether objects of a type are stored at all. A file does not say what was asked for, so there one must be in it. */
  private readonly recorded = new Table<Omit<Slot, 'name'>, boolean>(this.rounds, scopeKey, async (scopes) => {
    const spans = groupBy(await this.reader.coverage(this.window), ({ type }) => type);
    const unstated = unique(scopes.map(({ type }) => type)).filter((type) => !spans.has(type));
    const samples = await Promise.all(unstated.map((type) => this.reader.objects({ types: [type] }, { limit: 1 })));
    const isRecorded = ({ type, namespace }: Omit<Slot, 'name'>) =>
      spans.get(type)?.some((span) => span.watching && ['', namespace].includes(span.namespace)) ??
      samples.flat().some((sample) => sample.type === type);
    return new Map(scopes.map((scope) => [scopeKey(scope), [isRecorded(scope)]]));
  });

  /** Why an object of this name would not show even if it existed. Only otherwise can it be called missing. */
  async blindSpot(slot: Slot): Promise<'hidden' | 'unrecorded' | undefined> {
    const [maySee, [isRecorded]] = await Promise.all([this.reader.maySee(slot), this.recorded.load([slot])]);
    return !maySee ? 'hidden' : isRecorded ? undefined : 'unrecorded';
  }
}
