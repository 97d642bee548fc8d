import { ObjectPage } from '@/components/object/object-page';
import { needingName } from '../needing-name';

export default needingName(ObjectPage);
