import { z } from 'zod';
import type { ApiMessage, Ending, NumberedEvent, ToolCall } from '../../ports/api.ts';
import { defineTool } from '../agent/tool.ts';
import type { Conversations } from './conversations.ts';

export const ASK = {
  name: 'ask',
  description:
    "Ask Beavers, the team's engineering teammate. It reads the repositories and the team's notes, and replies with permalinks. It can take minutes.",
  input: z.strictObject({
    question: z.string(),
    conversation: z.string().optional().describe('From an earlier reply, to continue it'),
  }),
};

const textOf = ({ title, markdown }: ApiMessage) => (title ? `## ${title}\n\n${markdown}` : markdown);

async function gather(batches: AsyncIterable<NumberedEvent[]>, onStep: ToolCall['onStep']) {
  const said: string[] = [];
  let status: Ending | undefined;
  for await (const batch of batches) {
    for (const { event } of batch) {
      if (event.type === 'progress') onStep(event.steps.at(-1)?.text ?? '');
      if (event.type === 'message') said.push(textOf(event));
      if (event.type === 'end') status = event.status;
    }
  }
  return { said, status };
}

export const askTool = (conversations: Conversations, onStep: ToolCall['onStep']) =>
  defineTool({
    ...ASK,
    async run({ question, conversation }, signal) {
      const asked = await conversations.ask({ text: question, conversation });
      const { said, status } = await gather(await conversations.follow(asked, 0, signal), onStep);
      if (status === 'proposed') said.push("Nothing changes unless Beavers' owner approves this order in Slack.");
      const text = [...said, `Conversation: ${asked.conversation}`].join('\n\n');
      if (status !== 'answered' && status !== 'proposed') throw new Error(text);
      return text;
    },
  });
