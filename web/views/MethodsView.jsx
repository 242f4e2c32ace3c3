import { Details } from './Details.jsx';
import { MethodList } from './lists.jsx';

export function MethodsView() {
  return (
    <div class="split">
      <MethodList />
      <Details />
    </div>
  );
}
