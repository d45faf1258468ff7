import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { exporterSecrets } from '../../src/traces/settings.ts';
import { call, changeScript, FIX, fakeToken, order, scripted, setUp } from '../support/beavers.ts';
import { clockOf } from '../support/clock.ts';
import { hasPostgres, replicasOf, usePostgres } from '../support/postgres.ts';
import { fc } from '../support/properties.ts';

const newDatabase = usePostgres();
const HEADER = 'plain words for the collector';
const CONTENT = { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true' };
const READ = call('read_file', { repo: 'acme/shop', path: 'src/shipping.js' });
const ANSWER = scripted({ front: [READ, { text: 'Hello.' }] });

/** A protobuf message's fields by number, read without the exporter's own code. */
function fieldsOf(bytes) {
  const fields = [];
  let at = 0;
  const varint = () => (bytes[at] < 128 ? bytes[at++] : (bytes[at++] % 128) + 128 * varint());
  const take = (length) => {
    at += length;
    return bytes.subarray(at - length, at);
  };
  while (at < bytes.length) {
    const tag = varint();
    const value = { 0: varint, 1: () => take(8), 2: () => take(varint()), 5: () => take(4) }[tag & 7]();
    fields[tag >> 3] = [...(fields[tag >> 3] ?? []), value];
  }
  return fields;
}

function fromProtobuf(bytes) {
  const below = (messages, number) => messages.flatMap((fields) => fields[number] ?? []).map(fieldsOf);
  return below(below(below([fieldsOf(bytes)], 1), 2), 2).map((span) => ({
    ...{ trace: span[1][0].toString('hex'), id: span[2][0].toString('hex'), parent: span[4]?.[0].toString('hex') },
    ...{ name: String(span[5][0]), from: span[7][0].readBigUInt64LE(), to: span[8][0].readBigUInt64LE() },
    error: below([span], 15)[0]?.[2]?.[0].toString(),
    attributes: Object.fromEntries(
      below([span], 9).map((pair) => {
        const [value] = below([pair], 2);
        return [pair[1][0], value[1]?.[0].toString() ?? value[3]?.[0] ?? Boolean(value[2]?.[0])];
      }),
    ),
  }));
}

const fromJson = (bytes) =>
  JSON.parse(bytes)
    .resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans))
    .map((span) => ({
      ...{ trace: span.traceId, id: span.spanId, parent: span.parentSpanId, name: span.name },
      ...{ from: BigInt(span.startTimeUnixNano), to: BigInt(span.endTimeUnixNano), error: span.status.message },
      attributes: Object.fromEntries(span.attributes.map(({ key, value }) => [key, Object.values(value)[0]])),
    }));

async function startCollector(answer = (response) => response.end()) {
  const posts = [];
  const server = createServer(async (request, response) => {
    posts.push({ url: request.url, headers: request.headers, bytes: await buffer(request) });
    answer(response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const spans = () =>
    posts.flatMap(({ headers, bytes }) => (headers['content-type'].includes('json') ? fromJson : fromProtobuf)(bytes));
  const pathOf = (span) =>
    (span?.parent ? `${pathOf(spans().find(({ id }) => id === span.parent))} > ` : '') + span?.name;
  return {
    ...{ posts, spans },
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${server.address().port}` },
    named: (name) => spans().filter((span) => span.name === name),
    paths: () => spans().map(pathOf),
    bytes: () => Buffer.concat(posts.map(({ bytes }) => bytes)).toString('latin1'),
  };
}

/** One trace, in which every span comes once and lies within its parent. */
function expectOneTree(spans) {
  expect(new Set(spans.map(({ trace }) => trace)).size).toBe(1);
  expect(new Set(spans.map(({ id }) => id)).size).toBe(spans.length);
  const fits = (span) => spans.some(({ id, from, to }) => id === span.parent && from <= span.from && span.to <= to);
  expect(spans.filter((span) => !fits(span)).map(({ name }) => name)).toEqual(['request']);
}

const PROTOCOLS = ['http/protobuf', 'http/json'];

test.each(PROTOCOLS)('a question is one trace in %s, and no secret is in its bytes or the log', async (protocol) => {
  const collector = await startCollector();
  // Only the slower of the redactor's two scans knows this shape.
  const webhook = `https://hooks.slack.com/services/${'T0AAAAAAA/B0AAAAAAA'}/${'a'.repeat(24)}`;
  const planted = () => `${fakeToken()} ${t.github.token} ${HEADER}`;
  const read = () => ({
    calls: [
      ...READ.calls,
      { name: 'read_file', input: { repo: planted(), path: webhook } },
      { name: fakeToken(), input: {} },
    ],
  });
  const t = await setUp(scripted({ front: [read, () => Promise.reject(new Error(planted()))] }), { env: CONTENT });
  t.writeHome(
    '.env',
    `OTEL_EXPORTER_OTLP_ENDPOINT=${collector.env.OTEL_EXPORTER_OTLP_ENDPOINT}/\nOTEL_EXPORTER_OTLP_PROTOCOL=${protocol}
OTEL_EXPORTER_OTLP_HEADERS=x-key=${encodeURIComponent(HEADER)}\nOTEL_SERVICE_NAME=dam\nOTEL_RESOURCE_ATTRIBUTES=key=${fakeToken()}`,
  );
  const server = await t.serve();
  await t.ask(`Is ${planted()} valid?`);
  await expect.poll(() => collector.named('request')).toHaveLength(1);

  expectOneTree(collector.spans());
  const [root] = collector.named('request');
  expect(root.trace).toBe(t.query('select id from runs')[0].id.replaceAll('-', ''));
  expect(root.attributes['beavers.request']).toContain('Is [redacted] [redacted] [redacted] valid?');
  const [answered, failed] = collector.named('chat scripted');
  expect(answered.attributes).toMatchObject({
    ...{ 'gen_ai.operation.name': 'chat', 'gen_ai.provider.name': 'anthropic', 'gen_ai.request.model': 'scripted' },
    'gen_ai.usage.input_tokens': expect.toSatisfy((count) => count > 100),
    'gen_ai.usage.cache_write.input_tokens': expect.toSatisfy((count) => count > 100),
  });
  expect([failed.attributes['error.type'], failed.error]).toEqual(['model_error', root.error]);
  expect(root.error).toContain('[redacted]');
  expect(collector.named('execute_tool read_file').map(({ error }) => error)).toEqual([
    undefined,
    expect.stringContaining('[redacted]'),
  ]);
  expect(collector.paths()).toContain('request > answer > invoke_agent front > execute_tool [redacted]');
  expect(collector.posts[0]).toMatchObject({ url: '/v1/traces', headers: { 'x-key': HEADER } });
  expect(collector.bytes()).toMatch(/service\.name.{4,30}dam/s);
  expect(collector.bytes()).toMatch(/telemetry\.sdk\.language.{4,30}nodejs/s);
  expect(server.output).toContain('[redacted]');
  for (const secret of [fakeToken(), t.github.token, HEADER, webhook])
    expect(collector.bytes() + server.output).not.toContain(secret);
});

test.each(PROTOCOLS)('a change is one trace in %s, across a restart and hours of waiting', async (protocol) => {
  const collector = await startCollector();
  const env = { ...collector.env, ...CONTENT, OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: protocol };
  const t = await setUp(changeScript(`${FIX} # ${fakeToken()}`, order()), { env });
  const clock = clockOf(t);
  const first = await t.serve();
  const { press } = await t.propose();
  first.child.kill('SIGTERM');
  await first.exited;
  clock.advance(20 * 3_600_000);
  await t.serve();
  await press('Approve');
  await expect.poll(() => collector.named('request')).toHaveLength(1);

  expectOneTree(collector.spans());
  expect(collector.paths()).toEqual(
    expect.arrayContaining(
      [
        'answer > context',
        'answer > invoke_agent front > execute_tool delegate',
        'coding > sandbox',
        'coding > invoke_agent coder > chat scripted',
        'coding > invoke_agent coder > execute_tool bash',
        'gates > Running the checks in a clean sandbox',
        'publishing > Publishing to acme/shop',
        'review > invoke_agent front > chat scripted',
        'curation > invoke_agent curator > chat scripted',
      ].map((path) => `request > ${path}`),
    ),
  );
  const [approval] = collector.named('approval');
  expect(Math.round(Number(approval.to - approval.from) / 3.6e12)).toBe(20);
  expect(collector.named('chat scripted')).toHaveLength(t.model.requests.length);
  expect(collector.named('execute_tool bash')[0].attributes['gen_ai.tool.call.arguments']).toContain('# [redacted]');
  expect(collector.bytes()).not.toContain(fakeToken());
});

test.runIf(hasPostgres)('each request is one whole trace, whichever replicas worked on it', async () => {
  const collector = await startCollector();
  const t = await setUp(ANSWER, { env: collector.env });
  const replicas = replicasOf(t, await newDatabase());
  await replicas.start(0);
  await replicas.start(1);
  await Promise.all(Array.from({ length: 6 }, () => t.ask('Hi')));
  const counts = () => ['request', 'queue', 'reply', 'chat scripted'].map((name) => collector.named(name).length);
  await expect.poll(counts).toEqual([6, 6, 6, 18]);
  for (const spans of Map.groupBy(collector.spans(), ({ trace }) => trace).values()) expectOneTree(spans);
});

test('a terminal sends its trace before it exits, by default without what was asked or read', async () => {
  const collector = await startCollector();
  const t = await setUp(ANSWER, { env: collector.env });
  expect(await t.cli(['ask', 'Where is the aardvark?'])).toMatchObject({ code: 0, stderr: '' });
  expectOneTree(collector.spans());
  expect(collector.paths()).toContain('request > answer > invoke_agent front > execute_tool read_file');
  expect(collector.bytes()).not.toMatch(/aardvark|shipping\.js/);
});

test.each([
  ['never answers', () => {}],
  ['refuses', (response) => response.writeHead(401).end()],
])('a collector that %s holds up no answer, and is reported', async (_, answer) => {
  const collector = await startCollector(answer);
  const t = await setUp(ANSWER, { env: { ...collector.env, OTEL_EXPORTER_OTLP_TIMEOUT: '600000' } });
  await t.serve();
  await t.ask('Hi');
  await expect.poll(() => collector.posts.length).toBeGreaterThan(0);
  expect((await t.ask('Hi')).text).toMatch(/^Hello\./);
  expect(await t.cli(['ask', 'Hi'])).toMatchObject({ code: 0, stderr: expect.stringContaining('OTLP_ENDPOINT') });
});

test.each([
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: '' }, undefined],
  [{ OTEL_SDK_DISABLED: 'TRUE' }, undefined],
  [{ OTEL_TRACES_EXPORTER: 'none' }, undefined],
  [{ OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }, 'Traces are off: Set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf'],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: 'no address' }, 'Traces are off: OTEL_EXPORTER_OTLP_ENDPOINT is not an address'],
])('with %j nothing is loaded or sent', async (env, warning) => {
  const collector = await startCollector();
  const t = await setUp(ANSWER, { env: { ...collector.env, ...env } });
  const hook = `import { registerHooks } from 'node:module';
    registerHooks({ load: (url, context, next) => (url.includes('@opentelemetry') && console.error('loaded'), next(url, context)) });`;
  const NODE_OPTIONS = `--import data:text/javascript,${encodeURIComponent(hook).replaceAll("'", '%27')}`;
  const { code, stderr } = await t.cli(['ask', 'Hi'], { env: { NODE_OPTIONS } });
  expect([code, stderr, collector.posts]).toEqual([0, warning ? expect.stringContaining(warning) : '', []]);
  expect(stderr).not.toContain('loaded');
});

test('a sampler decides for the whole trace', async () => {
  const collector = await startCollector();
  const env = { ...collector.env, OTEL_TRACES_SAMPLER: 'parentbased_traceidratio', OTEL_TRACES_SAMPLER_ARG: '0' };
  const t = await setUp(ANSWER, { env });
  expect([(await t.cli(['ask', 'Hi'])).code, collector.posts]).toEqual([0, []]);
});

test('batches and values keep to their limits, and a value is redacted before it is cut', async () => {
  const collector = await startCollector();
  const limits = { OTEL_BSP_MAX_EXPORT_BATCH_SIZE: '3', OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: '15' };
  const t = await setUp(ANSWER, { env: { ...collector.env, ...CONTENT, ...limits } });
  expect(await t.cli(['ask', `Is ${fakeToken()} valid?`])).toMatchObject({ code: 0, stderr: '' });
  expect(collector.named('request')[0].attributes['beavers.request']).toBe('Is [redacted] v');
  expect(Math.max(...collector.posts.map(({ bytes }) => fromProtobuf(bytes).length))).toBe(3);
});

test('a wrong sampler or number is ignored, and it and rejected spans are each reported once', async () => {
  const partialSuccess = { rejectedSpans: 2, errorMessage: 'Too old' };
  const collector = await startCollector((response) => response.end(JSON.stringify({ partialSuccess })));
  const wrong = { OTEL_TRACES_SAMPLER: 'xray', OTEL_BSP_SCHEDULE_DELAY: 'soon' };
  const env = { ...wrong, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json', OTEL_BSP_MAX_EXPORT_BATCH_SIZE: '3' };
  const t = await setUp(ANSWER, { env: { ...collector.env, ...env } });
  const { stderr } = await t.cli(['ask', 'Hi']);
  expectOneTree(collector.spans());
  expect(stderr.match(/\w+ is ignored|Too old/g)).toEqual([
    ...Object.keys(wrong).map((name) => `${name} is ignored`),
    'Too old',
  ]);
});

test("every header's value counts as a secret", () =>
  fc.assert(
    fc.property(fc.array(fc.string()), (values) => {
      const list = values.map((value, index) => `key${index} = ${encodeURIComponent(value)}`).join(',');
      expect(exporterSecrets({ OTEL_EXPORTER_OTLP_TRACES_HEADERS: list })).toEqual(expect.arrayContaining(values));
    }),
  ));
