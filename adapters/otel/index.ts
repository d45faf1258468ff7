import { ROOT_CONTEXT, SpanKind, SpanStatusCode, TraceFlags, trace } from '@opentelemetry/api';
import { detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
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

export async function connectOtel(
  { variables, json, ratio }: OtelSettings,
  redact: Redact,
  log: Log,
): Promise<SpanSink> {
  const { OTLPTraceExporter } = await (json
    ? import('@opentelemetry/exporter-trace-otlp-http')
    : import('@opentelemetry/exporter-trace-otlp-proto'));
  const exporter = withVariables(variables, () => new OTLPTraceExporter());
  const described = withVariables(variables, () => detectResources({ detectors: [envDetector] }).attributes);
  const batches = new BatchSpanProcessor({ exporter: reporting(exporter, log), scheduledDelayMillis: 1000 });
  let next = { traceId: '', id: '' };
  const provider = new TracerProvider({
    resource: resourceFromAttributes({ 'service.name': 'beavers', ...(await redactValues(described, redact)) }),
    // By the trace's id alone, so that every process decides alike.
    sampler: new TraceIdRatioBasedSampler(ratio),
    idGenerator: { generateTraceId: () => next.traceId, generateSpanId: () => next.id },
    spanProcessors: [redacting(batches, redact)],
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
