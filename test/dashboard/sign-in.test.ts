import { expect, test } from 'vitest';
import { scripted, setUp } from '../support/beavers.ts';
import { clockOf } from '../support/clock.ts';
import { PAGES, serveDashboard } from './rig.ts';

test('without a session every page answers 401, and says what to run', async () => {
  const { request, link } = await serveDashboard(await setUp(scripted({})));
  const unused = `beavers_session=${new URL(await link()).hash.slice(1)}`;
  for (const path of [...PAGES, '/', '/runs/any', '/memory/any', '/sign-in', '/assets/other.js', '/nowhere']) {
    for (const cookie of ['', 'beavers_session=guess', unused]) {
      const response = await request(path, { cookie });
      expect([path, response.status]).toEqual([path, 401]);
      expect(await response.text()).toContain('beavers dashboard');
      expect(response.headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
    }
  }
  expect((await request('/sign-out-all', { method: 'POST' })).status).toBe(401);
});

test('a link survives previews, works once, and neither it nor its session is stored', async () => {
  const t = await setUp(scripted({}));
  const { request, link, exchange } = await serveDashboard(t);
  const given = await link();
  const stored = () => JSON.stringify(t.query('select * from dashboard_passes'));
  expect(stored()).not.toContain(new URL(given).hash.slice(1));
  for (const method of ['HEAD', 'GET']) await fetch(given, { method });
  expect((await exchange(given, { 'sec-fetch-site': 'same-site' })).status).toBe(401);

  const tries = await Promise.all([exchange(given), exchange(given), exchange(given)]);
  expect(tries.map(({ status }) => status).sort()).toEqual([303, 401, 401]);
  const set = tries.find(({ status }) => status === 303).headers.get('set-cookie');
  expect(set).toMatch(/; Max-Age=43200; Path=\/dashboard; HttpOnly; SameSite=Lax$/);
  const [cookie] = set.split(';');
  expect(stored()).not.toContain(cookie.split('=')[1]);
  expect((await request('', { cookie })).status).toBe(200);
  expect(await (await exchange(given)).text()).toContain('has been used, or has expired');
});

test('links and sessions expire, and are then cleared', async () => {
  const t = await setUp(scripted({}));
  const clock = clockOf(t);
  const { request, link, exchange, session } = await serveDashboard(t);
  const [given, cookie] = [await link(), await session()];
  clock.advance(11 * 60_000);
  expect([(await exchange(given)).status, (await request('', { cookie })).status]).toEqual([401, 200]);
  clock.advance(12 * 3_600_000);
  expect((await request('', { cookie })).status).toBe(401);
  expect(t.query('select * from dashboard_passes')).toEqual([]);
});

test('a session outlives its server, until it or all are ended', async () => {
  const t = await setUp(scripted({}));
  const first = await serveDashboard(t);
  const cookies = [await first.session(), await first.session(), await first.session()];
  const unused = await first.link();
  await first.server.kill();
  const { request, exchange, session } = await serveDashboard(t);
  const statuses = () => Promise.all(cookies.map(async (cookie) => (await request('', { cookie })).status));

  await request('/sign-out', { method: 'POST', cookie: cookies[0] });
  expect(await statuses()).toEqual([401, 200, 200]);
  expect((await t.cli(['dashboard', '--sign-out-all'])).stdout).toContain('Ended 2 sessions');
  expect([...(await statuses()), (await exchange(unused)).status]).toEqual([401, 401, 401, 401]);

  cookies.splice(0, 3, await session(), await session());
  await request('/sign-out-all', { method: 'POST', cookie: cookies[0] });
  expect(await statuses()).toEqual([401, 401]);
});

test('BEAVERS_PUBLIC_URL gives the address, and with https the cookie is secure', async () => {
  const t = await setUp(scripted({}), { env: { BEAVERS_PUBLIC_URL: 'https://beavers.example.com/' } });
  const stopped = await t.cli(['dashboard']);
  expect([stopped.code, stopped.stdout]).toEqual([1, '']);
  expect(stopped.stderr).toMatch(/No Beavers is serving .* beavers serve/);

  const { exchange } = await serveDashboard(t);
  const { stdout } = await t.cli(['dashboard']);
  expect(stdout).toMatch(/^https:\/\/beavers\.example\.com\/dashboard\/sign-in#[\w-]{43}\n$/);
  expect((await exchange(stdout.trim())).headers.get('set-cookie')).toContain('; Secure');
  for (const wrong of ['beavers.example.com', 'https://example.com/beavers']) {
    const { code, stderr } = await t.cli(['dashboard'], { env: { BEAVERS_PUBLIC_URL: wrong } });
    expect([code, stderr]).toEqual([1, expect.stringContaining('BEAVERS_PUBLIC_URL must be an address with no path')]);
  }
});
