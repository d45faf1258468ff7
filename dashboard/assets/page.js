const POLL_MS = 2000;

/** Takes the secret out of the address, and so out of the history. Only a press sends it. */
function offerSignIn() {
  const form = document.querySelector('#sign-in');
  const secret = form?.querySelector('input');
  if (!secret || location.hash.length < 2 || !location.pathname.endsWith('/sign-in')) return;
  secret.value = location.hash.slice(1);
  history.replaceState(null, '', location.pathname);
  form?.removeAttribute('hidden');
  document.querySelector('#no-link')?.setAttribute('hidden', '');
  form?.querySelector('button')?.focus();
}

/** @param {Node} node */
const keyOf = (node) => `${node.nodeName}#${node instanceof Element ? node.id : ''}`;

/**
 * Makes `old` look like `fresh`. Nodes that stay are neither replaced nor moved, so that they keep the focus, the
 * selection and their place on the screen.
 * @param {Node} old @param {Node} fresh
 */
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === 'open' || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
}

/** @param {Element} old @param {Element} fresh */
function morphChildren(old, fresh) {
  const spare = Map.groupBy([...old.childNodes], keyOf);
  const pairs = [...fresh.childNodes].map((child) => ({ child, kept: spare.get(keyOf(child))?.shift() }));
  for (const gone of [...spare.values()].flat()) gone.remove();
  let next = old.firstChild;
  for (const { child, kept } of pairs) {
    if (kept) morph(kept, child);
    if (kept && kept === next) next = kept.nextSibling;
    // Moving what holds the focus would lose it, so the rest is moved instead.
    else if (kept?.contains(document.activeElement)) next = kept.nextSibling;
    else old.insertBefore(kept ?? child, next);
  }
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(10_000) });
  // The session has ended, or the run was deleted.
  if ([401, 404].includes(response.status)) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  for (const id of ['tabs', 'main']) {
    const [old, fresh] = [document.getElementById(id), page.getElementById(id)];
    if (old && fresh) morph(old, fresh);
  }
}

async function keepLive() {
  const [button, status] = [document.getElementById('live'), document.getElementById('connection')];
  const isLive = () => document.querySelector('main[data-live]');
  if (!button || !status || !isLive()) return;
  let paused = false;
  /** @param {string} state */
  const say = (state) => {
    if (status.textContent !== state) status.textContent = state;
    status.dataset.state = state;
  };
  button.hidden = false;
  button.addEventListener('click', () => {
    paused = !paused;
    button.textContent = paused ? 'Resume updates' : 'Pause updates';
    say(paused ? 'Paused' : 'Live');
  });
  say('Live');
  while (isLive()) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (paused || document.hidden) continue;
    const state = await refresh().then(
      () => 'Live',
      () => 'Reconnecting',
    );
    if (!paused) say(state);
  }
  say('');
  button.hidden = true;
}

offerSignIn();
addEventListener('hashchange', offerSignIn);
void keepLive();
