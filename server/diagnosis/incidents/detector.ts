// Finds the episodes of a subject. What it works out of a workload is shared by all subjects that it is part of.
import { unique } from '@/lib/collections';
import { CRON_JOB, JOB, REPLICA_SET } from '../../derive/kinds';
import type { StoredObject } from '../../store/reader';
import type { History } from '../history/history';
import type { Symptom } from '../symptoms/model';
import { nodeSymptoms } from '../symptoms/nodes';
import { reportedSymptoms } from '../symptoms/reports';
import { lostNeeds } from '../symptoms/route-needs';
import { brokenCalls, inboundSymptoms, routeSymptoms } from '../symptoms/routes';
import { backendsOf, servicesOf } from '../symptoms/selectors';
import { serviceSymptoms, slicesOf } from '../symptoms/services';
import { stoppages } from '../symptoms/stoppages';
import { loadWorkload, topOf, WORKLOADS, type Workload } from '../symptoms/workload';
import { workloadSymptoms } from '../symptoms/workloads';
import { type Application, type Episode, episodesOf } from './episodes';
import { lostAbility } from './lost-ability';

export interface Examined {
  readonly application: Application;
  /** Oldest first. */
  readonly episodes: Episode[];
  readonly isSettling: boolean;
}

const RUNS_PODS = [...WORKLOADS, REPLICA_SET, JOB, CRON_JOB, 'Pod', 'ReplicationController'];

export function memoized<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Value;
  };
}

export class Detector {
  /** `isNamed`: somebody asks about this object, and so expects it to work even if it never did. */
  constructor(
    readonly history: History,
    readonly isNamed: (object: StoredObject) => boolean = () => false,
  ) {}

  readonly workload = memoized((object: StoredObject) => loadWorkload(this.history, object));

  private readonly symptomsOf = memoized((workload: Workload) =>
    workloadSymptoms(this.history, workload, this.isNamed(workload.object)),
  );

  readonly application = memoized(async (subject: StoredObject): Promise<Application> => {
    const { history } = this;
    await history.namespaces.load([subject.namespace]);
    if (subject.type === 'Service') {
      const [backends, namesakes] = await Promise.all([
        backendsOf(history, [subject], subject.namespace),
        history.occupants.load([subject]),

        history.referrers.load([subject]),
        history.members.load([subject]).then(() => history.facts.load([subject, ...slicesOf(history, subject)])),
      ]);
      const services = namesakes.filter(({ deletedAt }) => deletedAt === null || deletedAt >= history.window.from);
      return {
        subject,
        services: unique([...services, subject]),
        workloads: await Promise.all(backends.map(this.workload)),
      };
    }
    if (subject.type === 'Node') return { subject, services: [], workloads: [] };
    const workload = await this.workload(await topOf(history, subject));
    const runsPods = RUNS_PODS.includes(subject.type) || workload.replicas.length > 0;
    return {
      subject,
      services: runsPods ? await servicesOf(history, workload) : [],
      workloads: runsPods ? [workload] : [],
    };
  });

  private async trafficSymptoms(service: StoredObject): Promise<Symptom[]> {
    const { history } = this;
    const [{ workloads }, inbound] = await Promise.all([this.application(service), inboundSymptoms(history, service)]);
    return [...serviceSymptoms(history, service, workloads), ...inbound];
  }

  /** Of an object that neither runs Pods nor selects them. */
  private async ownSymptoms(subject: StoredObject): Promise<Symptom[]> {
    const { history } = this;
    if (subject.type === 'Node') return history.facts.load([subject]).then(() => nodeSymptoms(history, subject));
    const found = [
      reportedSymptoms(history, subject, this.isNamed(subject)),
      routeSymptoms(history, subject),
      lostNeeds(history, subject),
    ];
    return (await Promise.all(found)).flat();
  }

  readonly examine = memoized(async (subject: StoredObject): Promise<Examined> => {
    const { history } = this;
    const application = await this.application(subject);
    const { services, workloads } = application;
    const isDump = history.reader.source.from === history.reader.source.to;
    const [own, traffic, running, calls, stopped] = await Promise.all([
      services.length + workloads.length === 0 ? this.ownSymptoms(subject) : [],
      Promise.all(services.map((service) => this.trafficSymptoms(service))),
      Promise.all(workloads.map(this.symptomsOf)),
      Promise.all(isDump || this.isNamed(subject) ? workloads.map((one) => brokenCalls(history, one)) : []),
      Promise.all(workloads.map((workload) => stoppages(history, workload))),
    ]);
    const doubtful = [...own, ...traffic.flat(), ...calls.flat(), ...stopped.flat()];
    const lost = await lostAbility(history, application, doubtful, this.isNamed(subject));

    const isOwn = ({ object }: Symptom) => subject.type !== 'Pod' || object === subject;
    const symptoms = [...lost, ...running.flatMap((one) => one.symptoms)].filter(isOwn);
    return {
      application,
      episodes: episodesOf(history, application, symptoms),
      isSettling: running.some(({ isSettling }) => isSettling),
    };
  });
}
