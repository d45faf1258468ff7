import type { Redactor } from '../secrets/redactor.ts';
import { credentialIn } from './screen.ts';

const POLITE = /^((please|also|and|just|oh|btw|fyi|(can|could|would|will) you),? )*/i;
const REMEMBER = /^(remember|memori[sz]e|keep in mind|(don['’]?t|do not|never) forget|note (that|down))\b/i;
// "Forget it" and "forget the tests" steer the conversation.
const FORGET =
  /^(forget (that \w|what |everything|about (?!it\b|that\b)|the (fact|note|rule))|forget\s*:|stop remembering)/i;

function asks(text: string, verb: RegExp): boolean {
  return text.split(/(?<=[.!?;\n])\s+/).some((sentence) => {
    const [lead = ''] = POLITE.exec(sentence.trim()) ?? [];
    // "Remember when…?" is a question, and "Can you remember that…?" is not.
    return verb.test(sentence.trim().slice(lead.length)) && (!sentence.trimEnd().endsWith('?') || /you/i.test(lead));
  });
}

export const asksToForget = (text: string): boolean => asks(text, FORGET);

/** Whoever asked is told what came of it, even when nothing did. The curator decides what is kept either way. */
export const asksOfMemory = (text: string): boolean => asks(text, REMEMBER) || asksToForget(text);

/** The reply to a request that the gate is sure to refuse. Code gives it, so that no model can promise otherwise. */
export async function hopelessRequest(text: string, redactor: Redactor): Promise<string | undefined> {
  const sentences = text.split(/(?<=[.!?])\s+|\n/).filter((sentence) => sentence.trim());
  if (!asks(sentences[0] ?? '', REMEMBER) || sentences.slice(1).some((sentence) => sentence.includes('?')))
    return undefined;
  const kind = await credentialIn(text, redactor);
  return (
    kind &&
    `I will not keep that: it holds ${kind}, and memory takes no credentials. Tell me where it is stored instead.`
  );
}
