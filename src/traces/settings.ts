type Variables = Record<string, string | undefined>;

export interface TraceSettings {
  json: boolean;
  /** The share of requests that are traced. */
  ratio: number;
  /** Whether spans carry what was asked, and what tools were given. */
  content: boolean;
}

const isTrue = (value = '') => value.toLowerCase() === 'true';

/** The name of the variable that decides: the one for traces alone, if it is set. */
const deciding = (variables: Variables, what: string) =>
  `OTEL_EXPORTER_OTLP_${variables[`OTEL_EXPORTER_OTLP_TRACES_${what}`] ? 'TRACES_' : ''}${what}`;

function ratioOf({ OTEL_TRACES_SAMPLER: name = 'always_on', OTEL_TRACES_SAMPLER_ARG: given = '1' }: Variables): number {
  const sampler = name.toLowerCase().replace(/^parentbased_/, '');
  if (sampler === 'always_on') return 1;
  if (sampler === 'always_off') return 0;
  if (sampler !== 'traceidratio') throw new Error('Set OTEL_TRACES_SAMPLER to always_on, always_off or traceidratio.');
  if (Number(given) >= 0 && Number(given) <= 1) return Number(given);
  throw new Error('Set OTEL_TRACES_SAMPLER_ARG to a number from 0 to 1.');
}

/** Undefined when the variables ask for no traces. Throws, with the fix, when they cannot be followed. */
export function traceSettings(variables: Variables): TraceSettings | undefined {
  const [endpointName, protocolName] = [deciding(variables, 'ENDPOINT'), deciding(variables, 'PROTOCOL')];
  const endpoint = variables[endpointName];
  const exporters = (variables.OTEL_TRACES_EXPORTER?.toLowerCase() ?? (endpoint ? 'otlp' : 'none')).split(/\s*,\s*/);
  if (isTrue(variables.OTEL_SDK_DISABLED) || exporters.includes('none')) return undefined;
  if (!exporters.includes('otlp')) throw new Error('Set OTEL_TRACES_EXPORTER to otlp or none.');
  if (endpoint && !(/^https?:\/\//i.test(endpoint) && URL.canParse(endpoint)))
    throw new Error(`${endpointName} is not an address. It must start with https:// or http://.`);
  const protocol = variables[protocolName]?.toLowerCase() ?? 'http/protobuf';
  if (protocol !== 'http/protobuf' && protocol !== 'http/json')
    throw new Error(
      `Set ${protocolName} to http/protobuf or http/json, and use the collector's HTTP port, often 4318.`,
    );
  const capture = variables.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? '';
  return { json: protocol === 'http/json', ratio: ratioOf(variables), content: /^(true|span_\w+)$/i.test(capture) };
}

/** The exporter's header values: as written, as sent, and without a scheme such as Bearer. */
export function exporterSecrets(variables: Variables): string[] {
  const pairs = Object.entries(variables).flatMap(([name, list = '']) =>
    name.endsWith('_HEADERS') ? list.split(',') : [],
  );
  return pairs.flatMap((pair) => {
    const written = pair.slice(pair.indexOf('=') + 1).trim();
    const sent = written.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    return [written, sent, sent.split(' ').at(-1) ?? ''];
  });
}
