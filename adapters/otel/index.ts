import { format } from 'node:util';
import { DiagLogLevel, diag, ROOT_CONTEXT, SpanKind, SpanStatusCode, TraceFlags, trace } from '@opentelemetry/api';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import {
  BatchSpanProcessor,
  type SpanExporter,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from '@opentelemetry/sdk-trace';
import type { Log } from '../../ports/log.ts';
import type { SpanSink } from '../../ports/traces.ts';
import { type Redact, redacting, redactValues } from './redacting.ts';

interface OtelSettings {
  variables: Record<string, string>;
  json: boolean;
  ratio: number;
  valueLength?: number;
  batches: Omit<ConstructorParameters<typeof BatchSpanProcessor>[0], 'exporter'>;
}

/** The libraries read only the environment. What `.env` holds is lent to it, so that no child process inherits it. */
function withVariables<T>(variables: Record<string, string>, read: () => T): T {
  const own = process.env;
  process.env = { ...own, ...variables };
  try {
    return read();
  } finally {
    process.env = own;
  }
}

/** Warns once for each outage. */
function reporting(exporter: SpanExporter, log: Log): SpanExporter {
  let failing = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        if (result.error && !failing)
          log.warn('Traces are not being delivered. Check OTEL_EXPORTER_OTLP_ENDPOINT and its headers', result.error);
        failing = result.error !== undefined;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}

/** Only here do the libraries tell of spans that a collector rejected, a full queue, or a certificate that is missing. */
function reportWarnings(log: Log): void {
  const reported = new Set<string>();
  function warn(message: string, ...more: unknown[]): void {
    const kind = message.replace(/\d+/g, '');
    if (!reported.has(kind)) log.warn(`Traces: ${format(message, ...more)}`);
    reported.add(kind);
  }
  diag.setLogger({ error: warn, warn, info() {}, debug() {}, verbose() {} }, DiagLogLevel.WARN);
}

export async function connectOtel(
  { variables, json, ratio, valueLength, batches }: OtelSettings,
  redact: Redact,
  log: Log,
): Promise<SpanSink> {
  const { OTLPTraceExporter } = await (json
    ? import('@opentelemetry/exporter-trace-otlp-http')
    : import('@opentelemetry/exporter-trace-otlp-proto'));
  reportWarnings(log);
  const exporter = withVariables(variables, () => new OTLPTraceExporter());
  const described = withVariables(variables, () => detectResources({ detectors: [envDetector] }).attributes);
  const batching = new BatchSpanProcessor({ ...batches, exporter: reporting(exporter, log) });
  let next = { traceId: '', id: '' };
  const provider = new TracerProvider({
    resource: defaultResource().merge(
      resourceFromAttributes({ 'service.name': 'beavers', ...(await redactValues(described, redact)) }),
    ),
    // By the trace's id alone, so that every process decides alike.
    sampler: new TraceIdRatioBasedSampler(ratio),
    idGenerator: { generateTraceId: () => next.traceId, generateSpanId: () => next.id },
    spanProcessors: [redacting(batching, redact, valueLength)],
  });
  const tracer = provider.getTracer('beavers');

  return {
    send({ traceId, id, parentId, name, client, from, to, attributes, failure }) {
      next = { traceId, id };
      const parent = parentId
        ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId: parentId, traceFlags: TraceFlags.SAMPLED })
        : ROOT_CONTEXT;
      const kind = client ? SpanKind.CLIENT : SpanKind.INTERNAL;
      const known = Object.entries({ ...attributes, 'error.type': failure?.type }).filter(([, is]) => is !== undefined);
      const span = tracer.startSpan(name, { kind, startTime: from, attributes: Object.fromEntries(known) }, parent);
      if (failure) span.setStatus({ code: SpanStatusCode.ERROR, message: failure.message });
      span.end(to);
    },
    // The exporter has reported any failure.
    close: () => provider.shutdown().catch(() => {}),
  };
}
