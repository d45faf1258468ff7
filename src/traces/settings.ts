import { unescape as percentDecoded } from 'node:querystring';

type Variables = Record<string, string | undefined>;
type Warn = (message: string) => void;

const LARGEST_INTEGER = 2 ** 31 - 1;

export interface TraceSettings {
  json: boolean;
  /** The share of requests that are traced. */
  ratio: number;
  /** Whether spans carry what was asked, and what tools were given. */
  content: boolean;
  /** The most characters in an attribute. */
  valueLength?: number;
  batches: Record<
    'scheduledDelayMillis' | 'exportTimeoutMillis' | 'maxQueueSize' | 'maxExportBatchSize',
    number | undefined
  >;
}

const isTrue = (value = '') => value.toLowerCase() === 'true';

/** The name of the variable that decides: the one for traces alone, if it is set. */
const deciding = (variables: Variables, what: string) =>
  `OTEL_EXPORTER_OTLP_${variables[`OTEL_EXPORTER_OTLP_TRACES_${what}`] ? 'TRACES_' : ''}${what}`;

function ratioOf(variables: Variables, warn: Warn): number {
  const { OTEL_TRACES_SAMPLER: name = 'always_on', OTEL_TRACES_SAMPLER_ARG: given = '1' } = variables;
  const sampler = name.toLowerCase().replace(/^parentbased_/, '');
  if (sampler === 'always_off') return 0;
  if (sampler === 'traceidratio') {
    if (Number(given) >= 0 && Number(given) <= 1) return Number(given);
    warn('OTEL_TRACES_SAMPLER_ARG is ignored. Set it to a number from 0 to 1.');
  } else if (sampler !== 'always_on') {
    warn('OTEL_TRACES_SAMPLER is ignored. Set it to always_on, always_off or traceidratio.');
  }
  return 1;
}

function limitsOf(variables: Variables, warn: Warn): Pick<TraceSettings, 'valueLength' | 'batches'> {
  function integer(name: string, least = 0): number | undefined {
    const given = variables[name];
    if (given === undefined) return undefined;
    if (/^\d+$/.test(given) && Number(given) >= least) return Math.min(Number(given), LARGEST_INTEGER);
    warn(`${name} is ignored. Set it to a whole number, ${least} or more.`);
    return undefined;
  }
  const timeout = integer('OTEL_BSP_EXPORT_TIMEOUT');
  return {
    valueLength: integer('OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT') ?? integer('OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT'),
    batches: {
      scheduledDelayMillis: integer('OTEL_BSP_SCHEDULE_DELAY') ?? 1000,
      // Zero stands for no limit.
      exportTimeoutMillis: timeout === 0 ? LARGEST_INTEGER : timeout,
      maxQueueSize: integer('OTEL_BSP_MAX_QUEUE_SIZE', 1),
      maxExportBatchSize: integer('OTEL_BSP_MAX_EXPORT_BATCH_SIZE', 1),
    },
  };
}

/**
 * Undefined when the variables ask for no traces. Throws, with the fix, when they name a destination that cannot be
 * reached. Any other wrong value is reported and ignored, as OpenTelemetry specifies.
 */
export function traceSettings(variables: Variables, warn: Warn): TraceSettings | undefined {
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
  return {
    json: protocol === 'http/json',
    ratio: ratioOf(variables, warn),
    content: /^(true|span_\w+)$/i.test(capture),
    ...limitsOf(variables, warn),
  };
}

/** The exporter's header values: as written, as sent, and without a scheme such as Bearer. */
export function exporterSecrets(variables: Variables): string[] {
  const pairs = Object.entries(variables).flatMap(([name, list = '']) =>
    name.endsWith('_HEADERS') ? list.split(',') : [],
  );
  return pairs.flatMap((pair) => {
    const written = pair.slice(pair.indexOf('=') + 1).trim();
    const sent = percentDecoded(written);
    return [written, sent, sent.split(' ').at(-1) ?? ''];
  });
}
