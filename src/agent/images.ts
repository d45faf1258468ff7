import type { ModelMessage } from 'ai';

const LEFT_OUT = { type: 'text', text: '[This image is not shown after all, because the model refused it.]' } as const;

export const hasImages = ({ role, content }: ModelMessage): boolean =>
  role === 'user' && typeof content !== 'string' && content.some(({ type }) => type !== 'text');

export function withoutImages(message: ModelMessage): ModelMessage {
  if (message.role !== 'user' || typeof message.content === 'string') return message;
  return { ...message, content: message.content.map((part) => (part.type === 'text' ? part : LEFT_OUT)) };
}
