// The views that are tables.

const mostRows = 200;

/** @template T @param {Child[]} title @param {string[]} columns @param {T[]} items @param {(item: T) => (Child | Child[])[]} row */
function table(title, columns, items, row) {
  const shown = items.slice(0, Number(param('rows')) || mostRows);
  return items.length > 0 && html('div', {class: 'list'}, [
    title.length > 0 && html('h2', {}, title),
    html('table', {}, [
      html('thead', {}, [html('tr', {}, columns.map(column => html('th', {scope: 'col'}, [column])))]),
      html('tbody', {}, shown.map(item => html('tr', {}, row(item).map(cell => html('td', {}, [cell].flat()))))),
    ]),
    shown.length < items.length && html('p', {}, [faint(`${number(items.length - shown.length)} more. `), link({rows: String(5 * shown.length)}, {'data-key': 'rows'}, ['Show more'])]),
  ]);
}

/** @param {Child[]} tables @param {string} otherwise @returns {Child[]} */
const orEmpty = (tables, otherwise) => tables.some(Boolean) ? tables : [html('p', {class: 'empty'}, [param('q') ? 'Nothing here matches the search.' : otherwise])];

/** @template {{pod?: string, workload?: string, pods?: string[]}} T @param {T[]} items @returns {T[]} */
function found(items) {
  const search = searcher();
  return items.filter(item => search(item.pod, `${item.pod?.split('/')[0]}/${item.workload}`) || item.pods?.some(pod => search(pod)));
}

/** @param {string} text */
const below = text => text && html('div', {class: 'faint'}, [text]);

/** @param {Subject} subject @returns {Child[]} */
const subjectCell = subject => subject.pod ? [podLink(subject.pod), subject.replacement && below('its replacement')] : ['node ', nodeLink(subject.node)];

/** @param {{until?: string, untilTime?: string}} wait */
const untilCell = wait => [wait.until, wait.untilTime && utc(wait.untilTime)].filter(Boolean).join(', or ');

/** @param {Picture} picture */
const movesView = picture => orEmpty([table([], ['Step', 'Pod', 'From', 'To', 'How', 'Why'], found(picture.plan.evictions), e => [
  String(e.step), subjectCell(e), e.node && nodeLink(e.node), e.destination ? nodeLink(e.destination) : faint(e.kind === 'Removal' ? 'removed' : 'no node yet'),
  [html('span', {class: 'nowrap'}, [[e.surge ? 'surge' : 'eviction', e.steered && 'steered'].filter(Boolean).join(', ')]), e.downtime && html('div', {class: 'bad'}, ['downtime'])],
  [e.reason, below([e.strategy, ...e.notes ?? []].join('; '))],
])], 'The plan moves no pod.');

/** @param {Picture} picture */
function heldView(picture) {
  const checks = [...grouped(found(picture.plan.held), held => held.objection.check)].sort(([, a], [, b]) => b.length - a.length);
  return orEmpty([
    ...checks.map(([check, all]) => table([`Held by the ${check} check`, faint(` · ${number(all.length)}`)], ['Pod', 'Why it is held', 'Until', 'To change that'], all, held => [
      subjectCell(held), [held.objection.reason, below(`${held.strategy}: ${held.reason}`)], untilCell(held.objection), held.objection.setting,
    ])),
    table(['Waiting'], ['Node or pod', 'Why it waits', 'Until', 'To change that'], found(picture.plan.waiting), waiting => [
      subjectCell(waiting), [waiting.reason, below(waiting.strategy)], untilCell(waiting), waiting.setting,
    ]),
  ], 'Nothing is held, and nothing waits.');
}

/** @param {Picture} picture */
const pendingView = picture => orEmpty([table([], ['Pod', 'Gets', 'Why it has no node'], found(picture.plan.pending), pending => [
  podLink(pending.pod), pending.node ? nodeLink(pending.node) : html('span', {class: 'bad nowrap'}, ['no node']),
  [pending.reason, below(pending.noRoom ? `No room is made: ${pending.noRoom}` : '')],
])], 'No pod is Pending.');

/** @param {Picture} picture */
const historyView = picture => orEmpty([table([], ['Time', 'Pod', 'Phase', 'What happened', 'Why'], found(picture.history), past => [
  html('span', {class: 'nowrap'}, [utc(past.time)]), podLink(past.pod), past.phase, past.standing, [past.reason, below(past.strategy)],
])], picture.noHistory ?? 'No move is on record.');

/** @param {Picture} picture @returns {Child[]} */
function poolsView(picture) {
  const {pools, total} = picture.status, priced = Boolean(total.hourlyCost);
  /** @param {Usage} usage @param {string} resource */
  const meter = (usage, resource) => {
    const load = percent(share(usage.requested, usage.allocatable, resource));
    return amount(usage.allocatable, resource) > 0 ? html('span', {class: 'nowrap'}, [styled(html('span', {class: 'meter'}), {'--load': load}), load]) : faint('none');
  };
  const rows = pools.flatMap(pool => pool.zones.map((zone, i) => ({pool: pool.name, first: i === 0, ...zone})));
  const columns = ['Pool', 'Zone', 'Nodes', ...picture.resources.map(resourceName), 'Pods', 'CPU by node', ...priced ? ['An hour'] : []];
  return [
    html('p', {}, [[picture.plan.whatIf && 'This is the cluster now, without the what-if.', picture.sentences.balance, picture.sentences.savings].filter(Boolean).join(' ')]),
    table([], columns, rows, row => [
      row.first && link({view: undefined, pool: row.pool, zone: undefined}, {}, [row.pool || 'No pool']),
      link({view: undefined, pool: row.pool, zone: row.name}, {}, [row.name || 'No zone']),
      [number(row.nodes), below([row.notReady && `${row.notReady} not Ready`, row.cordoned && `${row.cordoned} cordoned`].filter(Boolean).join(', '))],
      ...picture.resources.map(resource => meter(row, resource)), number(row.requested.pods),
      row.leastCPU === row.mostCPU ? `${row.mostCPU}%` : `${row.leastCPU}–${row.mostCPU}%`, ...priced ? [number(row.hourlyCost ?? 0)] : [],
    ]),
  ];
}
