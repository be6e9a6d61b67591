// Joins the parts: it loads a picture when the cluster or the what-if changes, and draws when that or the address does.

/** @type {Saved | null} */
const saved = JSON.parse(byId('saved').textContent ?? '');
const source = saved ? savedSource(saved) : serverSource();

/** @type {{picture?: Picture, map?: ClusterMap, connection?: Connection, failure: string, asked?: string, answered?: string, loading?: AbortController, stale: boolean, expiry: number}} */
const state = {failure: '', stale: false, expiry: 0};

/** @type {Record<string, {title: string, size?: (picture: Picture) => number, draw: (picture: Picture) => Child[]}>} */
const views = {
  map: {title: 'Map', draw: picture => (state.map = new ClusterMap(picture)).draw()},
  pools: {title: 'Pools', draw: poolsView},
  moves: {title: 'Moves', size: picture => found(picture.plan.evictions).length, draw: movesView},
  held: {title: 'Held', size: picture => distinct(found([...picture.plan.held, ...picture.plan.waiting])), draw: heldView},
  pending: {title: 'Pending', size: picture => found(picture.plan.pending).length, draw: pendingView},
  history: {title: 'History', size: picture => found(picture.history).length, draw: historyView},
};

const isDark = () => param('theme') ? param('theme') === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;

function drawConnection() {
  const at = state.picture ? utc(state.picture.plan.at) : '', asOf = at && ` This is the cluster as of ${at}.`;
  const lost = state.connection === 'clusterLost' ? `The connection to the cluster is lost.${asOf}` : state.connection === 'serverLost' ? `The connection to reseat ui is lost.${asOf}` : '';
  const alerts = [lost, state.connection !== 'serverLost' && state.failure].filter(Boolean);
  const status = lost ? '✗ Not connected' : state.connection === 'live' ? '● Live' : at && `${saved ? 'Saved' : 'Dump'}, as of ${at}`;
  // A screen reader reads these out each time that they are written.
  if (byId('connection').textContent !== status) show('connection', [html('span', {class: lost ? 'bad' : state.connection === 'live' ? 'good' : 'faint'}, [status])]);
  if (byId('alerts').textContent !== alerts.join('')) show('alerts', alerts.map(alert => html('p', {}, [alert])));
}

function draw() {
  const focused = document.activeElement, key = focused?.getAttribute('data-key'), region = focused?.closest('[id]:not([data-key])')?.id ?? '';
  const {picture} = state, view = Object.hasOwn(views, param('view')) ? param('view') : 'map', subjectBefore = byId('panel').dataset.subject;
  document.documentElement.dataset.theme = param('theme');
  show('theme', [isDark() ? 'Light theme' : 'Dark theme']);
  if (focused !== field('search')) field('search').value = param('q');
  drawConnection();
  drawAnswer(state.answered === state.asked ? picture : undefined, source.live, state.failure !== '');
  if (!picture) return show('view', [html('p', {class: 'empty'}, [state.failure ? 'There is no plan to show. Take back the what-if, if there is one.' : 'Making the plan…'])]);
  state.map = undefined;
  drawFigures(picture);
  drawChoices(picture);
  show('tabs', Object.entries(views).map(([name, {title, size}]) => link({view: name, rows: undefined}, {'aria-current': name === view && 'page'},
    [title, size && html('small', {}, [number(size(picture))])])));
  drawPanel(picture, source);
  show('view', views[view].draw(picture));
  drawLines();
  moveFocus(key, region, subjectBefore);
}

function drawLines() {
  if (state.map?.element.isConnected) drawRoutes(state.map);
}

/**
 * Gives the focus back to what had it. A panel that opens takes it, and one that closes returns it to its pod or node.
 * @param {string | null | undefined} key @param {string} region @param {string | undefined} subjectBefore
 */
function moveFocus(key, region, subjectBefore) {
  /** @param {string} within @param {string} selector */
  const focus = (within, selector) => /** @type {HTMLElement | null} */ (byId(within)?.querySelector(selector))?.focus({preventScroll: true});
  /** @param {string} value */
  const keyed = value => `[data-key="${CSS.escape(value)}"]`;
  const subject = chosenSubject();
  if (subject && subjectBefore !== undefined && subject !== subjectBefore) {
    focus('panel', 'h2');
  } else if (!subject && subjectBefore) {
    const [kind, ...name] = subjectBefore.split('/');
    focus('view', keyed(JSON.stringify({[kind]: name.join('/')})));
  } else if (key) {
    focus(region, keyed(key));
  }
}

/** A change that arrives meanwhile is loaded next, after as long a rest as the load took. Another what-if cuts it short. */
async function load() {
  const asked = String(whatIfQuery());
  if (state.loading && asked === state.asked) {
    state.stale = true;
    return;
  }
  state.loading?.abort();
  const loading = state.loading = new AbortController(), began = performance.now(), main = /** @type {HTMLElement} */ (document.querySelector('main'));
  Object.assign(state, {asked, stale: false, failure: asked === state.asked ? state.failure : ''});
  main.ariaBusy = String(asked !== state.answered);
  try {
    const picture = await source.picture(loading.signal);
    Object.assign(state, {picture, answered: asked, failure: ''});
    clearTimeout(state.expiry);
    if (picture.expires) state.expiry = setTimeout(refresh, Math.min(1000 + Math.max(0, Date.parse(picture.expires) - Date.now()), 2 ** 31 - 1));
  } catch (error) {
    if (loading.signal.aborted) return;
    Object.assign(state, {answered: undefined, failure: /** @type {Error} */ (error).message});
  }
  main.ariaBusy = 'false';
  draw();
  await new Promise(resolve => setTimeout(resolve, Math.max(500, performance.now() - began)));
  if (state.loading !== loading) return;
  state.loading = undefined;
  if (state.stale) load();
}

function refresh() {
  if (state.connection === 'live') load();
}

addEventListener('hashchange', () => {
  if (String(whatIfQuery()) !== state.asked) load();
  draw();
});
addEventListener('keydown', event => {
  const typing = event.target instanceof HTMLInputElement;
  if (event.key === 'Escape' && chosenSubject()) go({pod: undefined, node: undefined});
  if (event.key === '/' && !typing) {
    event.preventDefault();
    field('search').focus();
  }
});
new ResizeObserver(drawLines).observe(byId('view'));

let typed = 0;
field('search').addEventListener('input', () => {
  clearTimeout(typed);
  typed = setTimeout(() => location.replace(href({q: field('search').value || undefined})), 150);
});
byId('theme').addEventListener('click', () => go({theme: isDark() ? 'light' : 'dark'}));
byId('fail-zone').addEventListener('click', () => go(suppose('fail', `${state.picture?.zoneLabel}=${field('zone').value}`)));
byId('suppose').addEventListener('submit', event => {
  event.preventDefault();
  const key = event.submitter?.id ?? 'drain', node = field('node').value.trim();
  go(suppose(key, key === 'add' ? `${field('count').value}:${node}` : node));
});
byId('suppose').hidden = !source.live;

load();
draw();
if (source.live) {
  follow(connection => {
    state.connection = connection;
    drawConnection();
    if (connection === 'dump' && state.failure) load();
    refresh();
  });
}
