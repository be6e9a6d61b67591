// The lines of the moves, laid over the map.

/** @typedef {{from: Element, to: Element, kind: string, pods: number, chosen: boolean}} Route */

/** With more moves than this, a line joins two zones and has a count. */
const mostLines = 300;
/** Only the largest of those are drawn. The zones' headings count all. */
const mostFlows = 6;

/** @param {ClusterMap} map @returns {Route[]} */
function routesOf(map) {
  const {picture, chosen} = map;
  /** @param {Pod} pod */
  const isChosen = pod => podKey(picture, pod) === chosen.pod || [pod.from, pod.to].some(i => map.all[i].name === chosen.node);
  /** @param {Pod} pod */
  const kindOf = pod => pod.fate === 'Moved' ? 'reseat' : 'kubernetes';
  /** @param {Pod} pod @returns {Route} */
  const own = pod => {
    const [from, to] = [pod.from, pod.to].map(i => /** @type {HTMLElement} */ (map.rooms.get(i))), tile = map.tiles.get(pod);
    return {from: (map.when === 'before' && tile) || from, to: (map.when === 'after' && tile) || to, kind: kindOf(pod), pods: 1, chosen: isChosen(pod)};
  };
  const moving = map.movingInView();
  if (moving.length <= mostLines) return moving.map(own);
  const between = grouped(moving.filter(pod => zoneKey(map.all[pod.from]) !== zoneKey(map.all[pod.to])), pod => kindOf(pod) + zoneKey(map.all[pod.from]) + zoneKey(map.all[pod.to]));
  return [
    ...[...between.values()].sort((a, b) => b.length - a.length).slice(0, mostFlows).map(pods => {
      const [from, to] = [pods[0].from, pods[0].to].map(i => /** @type {HTMLElement} */ (map.zones.get(zoneKey(map.all[i]))));
      return {from, to, kind: kindOf(pods[0]), pods: pods.length, chosen: false};
    }),
    ...moving.filter(isChosen).map(own),
  ];
}

/** @param {Route} route @param {DOMRect} origin @param {boolean} anyChosen */
function routeShape(route, origin, anyChosen) {
  /** @param {Element} element */
  const centre = element => {
    const box = element.getBoundingClientRect();
    return {x: box.x + box.width / 2 - origin.x, y: box.y + box.height / 2 - origin.y};
  };
  const a = centre(route.from), b = centre(route.to);
  // The bend keeps the two directions between the same ends apart.
  const length = Math.hypot(b.x - a.x, b.y - a.y) || 1, bend = Math.min(0.22 * length, 110);
  const via = {x: (a.x + b.x) / 2 + bend * (b.y - a.y) / length, y: (a.y + b.y) / 2 - bend * (b.x - a.x) / length};
  const angle = Math.atan2(b.y - via.y, b.x - via.x) * 180 / Math.PI, weight = 1.5 + Math.log10(route.pods);
  const line = svg('path', {class: `route ${route.kind}`, d: `M${a.x} ${a.y}Q${via.x} ${via.y} ${b.x} ${b.y}`});
  line.style.strokeWidth = String(weight);
  return svg('g', {class: route.chosen ? 'chosen' : anyChosen && 'aside'}, [
    line,
    svg('circle', {class: `tip ${route.kind}`, cx: String(a.x), cy: String(a.y), r: String(weight + 1)}),
    svg('path', {class: `tip ${route.kind}`, d: 'M2 0L-7 4V-4Z', transform: `translate(${b.x} ${b.y}) rotate(${angle}) scale(${0.5 + weight / 3})`}),
    route.pods > 1 && svg('text', {x: String((a.x + 2 * via.x + b.x) / 4), y: String((a.y + 2 * via.y + b.y) / 4)}, [count(route.pods, 'pod')]),
  ]);
}

/** The map must be laid out. @param {ClusterMap} map */
function drawRoutes(map) {
  map.element.querySelector('.routes')?.remove();
  const routes = routesOf(map), origin = map.element.getBoundingClientRect(), anyChosen = routes.some(route => route.chosen);
  const busy = routes.filter(route => route.pods === 1).length > 30;
  map.element.append(svg('svg', {class: busy ? 'routes busy' : 'routes', 'aria-hidden': 'true'}, routes.map(route => routeShape(route, origin, anyChosen))));
}
