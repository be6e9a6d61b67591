// What stands above the views: the source, the figures and the answer to a what-if.

/** @param {string} title @param {string} value @param {string} note */
const figure = (title, value, note) => html('div', {class: 'figure'}, [html('h2', {}, [title]), html('strong', {}, [value]), html('p', {}, [note])]);

/** @param {Subject[]} subjects */
const distinct = subjects => new Set(subjects.map(subject => subject.pod ?? subject.node)).size;

/** @param {Picture} picture */
function drawFigures({plan, status, sentences}) {
  const {total, savings} = status, caveats = [...sentences.modes, ...plan.warnings.map(warning => `Warning: ${warning}`)];
  const trouble = [total.notReady && `${count(total.notReady, 'node')} not Ready`, total.cordoned && `${count(total.cordoned, 'node')} cordoned`];
  const surges = plan.evictions.filter(e => e.surge).length, downtime = plan.evictions.filter(e => e.downtime).length;
  const ways = [surges && `${number(surges)} by surge`, downtime && `${number(downtime)} with downtime`, sentences.gain].filter(Boolean).join(', ');
  const checks = new Set(plan.held.map(held => held.objection.check)).size;
  show('source', [`${plan.cluster.source} · policy: ${plan.policy.source}`]);
  show('figures', [
    figure('Cluster now', count(total.nodes, 'node'), [count(plan.cluster.pods, 'pod'), ...trouble].filter(Boolean).join(', ')),
    figure('Requested now', `${percent(share(total.requested, total.allocatable, 'cpu'))} CPU`, `${percent(share(total.requested, total.allocatable, 'memory'))} memory`),
    figure('Plan', count(plan.evictions.length, 'eviction'), ways || (status.moving.length ? `${number(status.moving.length)} under way or requested` : '')),
    figure('Held', number(distinct(plan.held)), [checks && `by ${count(checks, 'check')}`, plan.waiting.length && `${number(distinct(plan.waiting))} more waiting`].filter(Boolean).join(', ')),
    figure('Could save now', count(savings.nodes, 'node'), savings.hourlyCost ? `about ${number(savings.hourlyCost)} an hour` : 'by requests alone'),
    caveats.length > 0 && html('div', {class: 'caveats'}, caveats.map(caveat => html('p', {}, [caveat]))),
  ]);
}

/** @param {Picture} picture */
function drawChoices({places, plan}) {
  const zones = [...new Set(places.map(place => place.zone).filter(Boolean))].sort();
  /** A list that is open must not be rebuilt under the pointer. @param {string} id @param {string[]} values */
  const offer = (id, values) => {
    if (byId(id).dataset.values === values.join()) return;
    byId(id).dataset.values = values.join();
    show(id, values.map(value => html('option', {value}, [value])));
  };
  offer('zone', zones);
  offer('node-names', plan.nodes.filter((_, i) => places[i].state !== 'new').slice(0, 1000).map(node => node.name));
  byId('suppose-zone').hidden = zones.length === 0;
}

/** @param {string} key @param {string} value */
const supposed = (key, value) => key === 'add' ? `Add ${value.replace(':', ' like ')}` : `${key === 'fail' ? 'Fail' : 'Drain'} ${value}`;

/** picture is undefined while the what-if in the address has no answer. @param {Picture | undefined} picture @param {boolean} live @param {boolean} failed */
function drawAnswer(picture, live, failed) {
  const whatIf = picture?.plan.whatIf, {fail = [], drain = [], addNodes: add = []} = whatIf?.scenario ?? {};
  const chips = live
    ? [...whatIfQuery()].map(([key, value]) => link({[key]: address().getAll(key).filter(other => other !== value)},
      {class: 'chip', 'aria-label': `Take back: ${supposed(key, value)}`}, [`${supposed(key, value)}  ×`]))
    : Object.entries({fail, drain, add}).flatMap(([key, values]) => values.map(value => html('span', {class: 'chip'}, [supposed(key, value)])));
  const wasOpen = new Map([...byId('answer').querySelectorAll('details')].map(details => [details.firstChild?.textContent, details.open]));
  byId('whatif').hidden = !live && !whatIf;
  show('answer', [
    chips.length > 0 && html('p', {class: 'group'}, chips),
    picture && whatIf && html('p', {class: 'headline'}, [
      html('span', {class: whatIf.recovers ? 'good' : 'bad', 'aria-hidden': 'true'}, [whatIf.recovers ? '✓ ' : '✗ ']), picture.sentences.answer,
    ]),
    !picture && chips.length > 0 && !failed && faint('Playing it out…'),
    ...(picture?.sentences.findings ?? []).map(({title, items}, i) => html('details', {open: wasOpen.get(title) ?? i === 0}, [
      html('summary', {'data-key': title}, [title]),
      html('ul', {}, items.slice(0, mostRows).map(item => html('li', {}, [html('b', {}, [item.subject]), ': ', item.text]))),
      items.length > mostRows && faint(`and ${number(items.length - mostRows)} more; reseat plan --all lists them`),
    ])),
  ]);
}
