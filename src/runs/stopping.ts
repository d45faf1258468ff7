import type { Message } from '../../ports/message.ts';
import type { Run } from '../../ports/run.ts';
import { line, person } from '../conversation/message.ts';
import { orderCard } from '../delegation/order/order-card.ts';
import type { State } from './states.ts';

/** What stopping this run leaves in each of its messages, or undefined if it is too late. With no `by`, its request was deleted. */
export function stopped({ id, state }: Run, by?: string): State<'closing'> | undefined {
  const said = (rest = '') =>
    by ? line('Stopped by ', person(by), `.${rest}`) : line(`Stopped, because the request was deleted.${rest}`);
  const notice = (rest?: string): Message => ({ blocks: [said(rest)] });
  const unpublished = notice(' Nothing was published.');

  switch (state.is) {
    case 'steering':
      return { is: 'closing', messages: {}, wasSteering: true };
    case 'accepted':
    case 'answering':
      return { is: 'closing', messages: { reply: notice() } };
    case 'proposed':
    case 'waiting':
    case 'decided': {
      const order = orderCard(id, state.change.proposal, said(' This order was not run.'));
      return { is: 'closing', messages: state.is === 'proposed' ? { reply: state.reply, order } : { order } };
    }
    case 'approved':
    case 'coding':
    case 'checking':
    case 'repairing':
      return { is: 'closing', messages: { receipt: unpublished } };
    case 'reviewing':
      return { is: 'closing', messages: { review: notice(' The receipt stands.') } };
    default:
      return undefined;
  }
}
