import { FleetPage } from '@/components/fleet/fleet-page';
import { needingName } from '../needing-name';

export default needingName(FleetPage);
