// The map: pools, their zones, their nodes and, where there are few enough, their pods.

/** @typedef {NodeLoad & Place & {index: number, pods: Pod[], matches: boolean}} MapNode */

/** With more nodes than this in view, each is one cell and its pods are not drawn. */
const mostCards = 150;

/** @type {Record<Fate, {pattern: string, sign: string, words: string}>} */
const fates = {
  Moved: {pattern: 'moves', sign: '→', words: 'is moved by the plan'},
  Rescheduled: {pattern: 'moves', sign: '→', words: 'is placed by the scheduler'},
  Added: {pattern: '', sign: '+', words: 'comes with the new node'},
  Held: {pattern: 'held', sign: '‖', words: 'is held, or waits'},
  Removed: {pattern: 'stops', sign: '×', words: 'is removed by the plan'},
  Pending: {pattern: 'stops', sign: '×', words: 'gets no node'},
  Lost: {pattern: 'stops', sign: '×', words: 'stops, and is not replaced'},
};

/** @type {Record<NodeState, string>} */
const nodeSigns = {'': '', down: '×', closed: '–', new: '+'};

/** @param {Picture} picture @param {Pod} pod */
const podKey = (picture, pod) => `${picture.templates[pod.template].namespace}/${pod.name}`;

class ClusterMap {
  /** @param {Picture} picture */
  constructor(picture) {
    this.picture = picture;
    /** @type {'before' | 'after'} */
    this.when = param('when') === 'after' ? 'after' : 'before';
    this.resource = picture.resources.includes(param('size')) ? param('size') : 'cpu';
    this.chosen = {pod: param('pod'), node: param('node')};
    /** @type {Map<number, HTMLElement>} */
    this.rooms = new Map();
    /** @type {Map<Pod, HTMLElement>} */
    this.tiles = new Map();
    /** @type {Map<string, HTMLElement>} */
    this.zones = new Map();
    const search = searcher(), searching = param('q').trim() !== '';
    /** @type {(pod: Pod) => boolean} */
    this.matches = pod => {
      const template = picture.templates[pod.template];
      return !searching || search(`${template.namespace}/${template.workload}`, podKey(picture, pod));
    };
    /** @type {MapNode[]} */
    this.all = picture.plan.nodes.map((load, index) => ({...load, ...picture.places[index], index, pods: [], matches: !searching}));
    for (const pod of picture.pods) {
      this.all[this.when === 'after' ? pod.to : pod.from]?.pods.push(pod);
      if (searching && this.matches(pod)) {
        for (const node of [this.all[pod.from], this.all[pod.to]]) if (node) node.matches = true;
      }
    }
    this.moving = picture.pods.filter(pod => pod.from !== pod.to && pod.from >= 0 && pod.to >= 0 && this.matches(pod));
    this.leaving = grouped(this.moving, pod => zoneKey(this.all[pod.from]));
    this.arriving = grouped(this.moving, pod => zoneKey(this.all[pod.to]));
    const [pool, zone] = [address().get('pool'), address().get('zone')];
    const inView = this.all.filter(node => (pool ?? node.pool) === node.pool && (zone ?? node.zone) === node.zone);
    this.nodes = inView.length > mostCards ? inView.filter(node => node.matches) : inView;
    this.cards = this.nodes.length <= mostCards;
    this.card = this.nodes.length <= 12 ? {width: 250, height: 130} : this.nodes.length <= 48 ? {width: 170, height: 76} : {width: 112, height: 46};
    this.element = html('div', {class: 'map', role: 'group', 'aria-label': 'Map. The arrow keys go from node to node and pod to pod.'});
  }

  /** @returns {Child[]} */
  draw() {
    if (this.nodes.length === 0) return [this.tools(), html('p', {class: 'empty'}, ['No node has a pod that matches.'])];
    const zones = [...new Set(this.nodes.map(node => node.zone))].sort();
    styled(this.element, {
      '--columns': String(Math.min(zones.length, zones.length > 4 ? 3 : 4)), '--cell': `${this.nodes.length > 2000 ? 9 : this.nodes.length > 600 ? 14 : 22}px`,
      '--card-width': `${this.card.width}px`, '--card-height': `${this.card.height}px`,
    });
    const pools = [...grouped(this.nodes, node => node.pool)].sort(([a], [b]) => a.localeCompare(b));
    fill(this.element, {}, pools.map(([pool, nodes]) => this.pool(pool, nodes, zones)));
    steerByKeys(this.element);
    const grouping = this.movingInView().length > mostLines && 'Lines show the largest flows between groups. Choose a node to see its own moves.';
    return [this.tools(), grouping && html('p', {class: 'tools faint'}, [grouping]), this.element];
  }

  movingInView() {
    return this.moving.filter(pod => this.rooms.has(pod.from) && this.rooms.has(pod.to));
  }

  tools() {
    /** @param {string} label @param {string} key @param {string} chosen @param {[string, string][]} choices */
    const choice = (label, key, chosen, choices) => html('span', {class: 'switch', role: 'group', 'aria-label': label},
      choices.map(([value, text]) => link({[key]: value}, {'aria-current': value === chosen && 'true'}, [text])));
    /** @param {HTMLElement | SVGElement} sample @param {string} text */
    const key = (sample, text) => html('span', {}, [sample, text]);
    /** @param {string} kind */
    const line = kind => svg('svg', {}, [svg('path', {class: `route ${kind}`, d: 'M1 5H25'})]);
    /** @type {[NodeState, string][]} */
    const states = [['down', 'down'], ['closed', 'tainted or closed'], ['new', 'new']];
    const zoomed = address().has('pool') || address().has('zone');
    return html('div', {class: 'tools'}, [
      choice('Time', 'when', this.when, [['before', 'Before'], ['after', 'After']]),
      choice('Size pods by', 'size', this.resource, this.picture.resources.map(name => [name, resourceName(name)])),
      zoomed && link({pool: undefined, zone: undefined}, {}, [`← All ${count(this.all.length, 'node')}`]),
      !this.cards && faint('Search, or choose a node, to see pods.'),
      html('span', {class: 'legend'}, [
        ...this.cards
          ? [['', 'stays'], ['moves', 'moves'], ['held', 'held or waits'], ['stops', 'stops']].map(([pattern, text]) => key(html('i', {class: `pod ${pattern}`}), text))
          : [key(html('b', {class: 'cell'}), 'a node and its load'), ...states.filter(([state]) => this.nodes.some(node => node.state === state))
            .map(([state, text]) => key(html('b', {class: 'cell', 'data-state': state}, [nodeSigns[state]]), text))],
        key(line(''), 'by Reseat'),
        this.picture.pods.some(pod => pod.fate === 'Rescheduled' && pod.from >= 0) && key(line('kubernetes'), 'by Kubernetes'),
      ]),
    ]);
  }

  /** The share that is requested, before and after. @param {MapNode[]} nodes */
  load(nodes) {
    /** @param {MapNode[]} counted @param {'before' | 'after' | 'allocatable'} which */
    const sum = (counted, which) => counted.reduce((total, node) => total + amount(node[which], this.resource), 0);
    if (sum(nodes, 'allocatable') === 0) return 'none';
    /** A node that is not there at that time offers no room. @param {'before' | 'after'} when @param {string[]} absent */
    const requested = (when, absent) => {
      const present = nodes.filter(node => !absent.includes(node.note ?? ''));
      return percent(sum(present, when) / (sum(present, 'allocatable') || Infinity));
    };
    const [before, after] = [requested('before', ['new']), requested('after', nodes.length > 1 ? ['fails', 'drained', 'emptied'] : [])];
    return before === after ? before : `${before} → ${after}`;
  }

  /** @param {string} pool @param {MapNode[]} nodes @param {string[]} zones */
  pool(pool, nodes, zones) {
    const byZone = grouped(nodes, node => node.zone);
    const title = pool ? `Pool ${pool}` : this.all.some(node => node.pool) ? 'No pool' : 'All nodes';
    return html('section', {class: 'pool'}, [
      html('h2', {}, [link({pool, zone: undefined}, {}, [title]), faint(` · ${count(nodes.length, 'node')} · ${resourceName(this.resource)} ${this.load(nodes)}`)]),
      html('div', {class: 'zones'}, zones.map(zone => {
        const here = byZone.get(zone);
        // An empty place keeps each zone in its column.
        return here ? this.zone(pool, zone, here) : zones.length <= 4 && html('div');
      })),
    ]);
  }

  /** @param {string} pool @param {string} zone @param {MapNode[]} nodes */
  zone(pool, zone, nodes) {
    const body = html('div', {class: this.cards ? 'nodes' : 'cells'}, nodes.map(node => this.cards ? this.node(node) : this.cell(node)));
    const key = zoneKey(nodes[0]), [out, into] = [this.leaving, this.arriving].map(pods => pods.get(key)?.length ?? 0);
    const flow = !this.cards && out + into > 0 ? ` · ${number(out)} out, ${number(into)} in` : '';
    this.zones.set(key, body);
    return html('section', {class: 'zone'}, [
      html('h3', {}, [link({pool, zone}, {}, [zone ? `Zone ${zone}` : 'No zone']), faint(`${count(nodes.length, 'node')} · ${this.load(nodes)}${flow}`)]), body,
    ]);
  }

  /** @param {MapNode} node @returns {Attributes} */
  describe(node) {
    const title = `${node.name}: ${resourceName(this.resource)} ${this.load([node])}, ${count(node[this.when].pods, 'pod')}${node.note ? ', ' + node.note : ''}`;
    return {title, 'aria-label': title, 'data-node': node.name, tabindex: '-1'};
  }

  /** @param {MapNode} node */
  cell(node) {
    const cell = link({node: node.name, pod: undefined},
      {class: amount(node.allocatable, this.resource) > 0 ? 'cell' : 'cell dim', 'data-state': node.state, 'aria-current': node.name === this.chosen.node && 'true', ...this.describe(node)}, [nodeSigns[node.state ?? '']]);
    this.rooms.set(node.index, cell);
    return styled(cell, {'--load': percent(share(node[this.when], node.allocatable, this.resource))});
  }

  /** @param {MapNode} node */
  node(node) {
    const room = html('div', {class: amount(node.allocatable, this.resource) > 0 ? 'room' : 'room dim'}, [...this.pods(node), node.note && html('span', {class: 'state'}, [node.note])]);
    this.rooms.set(node.index, room);
    return html('div', {class: 'node', 'data-state': node.state, 'aria-current': node.name === this.chosen.node && 'true'}, [
      link({node: node.name, pod: undefined}, this.describe(node), [
        html('b', {}, [html('bdi', {}, [shortName(node.name)])]), faint(this.nodes.length > 48 && amount(node.allocatable, this.resource) > 0 ? percent(share(node[this.when], node.allocatable, this.resource)) : this.load([node])),
      ]), room,
    ]);
  }

  /** Fills the node from the left, as far as it is requested. @param {MapNode} node */
  pods(node) {
    /** A pod that requests no CPU or memory still gets a tile. One that has no GPU gets none. */
    const least = this.resource === 'cpu' || this.resource === 'memory' ? 0.004 : 0;
    const sized = node.pods.map(pod => ({pod, weight: Math.max(least, share(this.picture.templates[pod.template].requests, node.allocatable, this.resource))}))
      .filter(({weight}) => weight > 0).sort((a, b) => b.weight - a.weight);
    const weights = sized.map(({weight}) => weight), {width, height} = this.card;
    const boxes = treemap(weights, {x: 0, y: 0, width: width * Math.min(1, weights.reduce((a, b) => a + b, 0)), height});
    return sized.map(({pod}, i) => {
      const box = boxes[i], template = this.picture.templates[pod.template], key = podKey(this.picture, pod), fate = pod.fate && fates[pod.fate];
      const named = box.width >= 40 && box.height >= 22;
      const title = `${key}: ${quantity(template.requests, this.resource)}${fate ? ', ' + fate.words : ''}`;
      const tile = link({pod: key, node: undefined}, {
        class: ['pod', fate?.pattern, named && 'named', !this.matches(pod) && 'dim'].filter(Boolean).join(' '),
        title, 'aria-label': title, 'data-pod': key, tabindex: '-1', 'aria-current': key === this.chosen.pod && 'true',
      }, [named && html('span', {}, [`${fate ? fate.sign + ' ' : ''}${template.workload.replace(/^[^/]*\//, '')}`])]);
      this.tiles.set(pod, tile);
      return styled(tile, {left: `${100 * box.x / width}%`, top: `${100 * box.y / height}%`, width: `${100 * box.width / width}%`, height: `${100 * box.height / height}%`});
    });
  }
}

/** Cloud nodes share their domain, and differ at the end of what comes before it. @param {string} name */
const shortName = name => name.replace(/\.[a-z].*/, '');

/** @param {Place} place */
const zoneKey = place => JSON.stringify([place.pool, place.zone]);

/** Makes the map's nodes and pods one stop for the Tab key. @param {HTMLElement} map */
function steerByKeys(map) {
  const items = /** @type {HTMLElement[]} */ ([...map.querySelectorAll('[data-node], [data-pod]')]);
  let stop = items[0];
  stop.tabIndex = 0;
  map.addEventListener('focusin', ({target}) => {
    if (target instanceof HTMLElement && target.matches('[data-node], [data-pod]')) {
      stop.tabIndex = -1;
      (stop = target).tabIndex = 0;
    }
  });
  map.addEventListener('keydown', event => {
    const at = items.indexOf(/** @type {HTMLElement} */ (event.target));
    /** @param {HTMLElement} item */
    const isNode = item => 'node' in item.dataset;
    /** @type {Record<string, () => HTMLElement | undefined>} */
    const steps = {
      ArrowRight: () => items[at + 1], ArrowLeft: () => items[at - 1], Home: () => items[0], End: () => items.at(-1),
      ArrowDown: () => items.slice(at + 1).find(isNode), ArrowUp: () => items.slice(0, at).findLast(isNode),
    };
    if (at >= 0 && event.key in steps && !event.altKey && !event.metaKey) {
      event.preventDefault();
      steps[event.key]()?.focus();
    }
  });
}
