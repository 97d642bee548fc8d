// Which change broke what. docs/ranking.md explains the method, whose five stages are the folders here.
export { type Finding, healthy } from './explain/findings';
export { unlessUnrecorded } from './explain/unrecorded';
export { investigate, readAheadOf } from './investigate';
export { type Incident, incidentsOf, overview } from './overview';
