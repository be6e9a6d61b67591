// Where the answers come from: the server, or the file itself.

/** @typedef {{live: boolean, picture: (signal: AbortSignal) => Promise<Picture>, explain: (subject: string) => Promise<string>}} Source */

/** @param {Saved} saved @returns {Source} */
const savedSource = saved => ({
  live: false,
  picture: async () => saved.picture,
  async explain(subject) {
    if (subject in saved.explanations) return saved.explanations[subject];
    throw new Error(`This file has no explanation for it. Run: reseat explain ${subject.replace('/', ' ')}`);
  },
});

/** @param {string} path @param {URLSearchParams} query @param {AbortSignal} [signal] */
async function get(path, query, signal) {
  const response = await fetch(`${path}?${query}`, {signal});
  if (!response.ok) throw new Error((await response.text()).trim().replaceAll(/^--|repeat --/g, match => match.slice(0, -2)));
  return response;
}

/** @returns {Source} */
const serverSource = () => ({
  live: true,
  picture: async signal => (await get('api/picture', whatIfQuery(), signal)).json(),
  explain: async subject => (await get('api/explain', new URLSearchParams([...whatIfQuery(), ['subject', subject]]))).text(),
});

/** @typedef {'dump' | 'live' | 'clusterLost' | 'serverLost'} Connection */

/** Follows the server's events while the page is in sight, since a browser has few connections to spare. @param {(state: Connection) => void} changed */
function follow(changed) {
  /** @type {EventSource | undefined} */
  let events;
  const connect = () => {
    events?.close();
    if (document.hidden) return;
    events = new EventSource('api/events');
    events.onmessage = event => changed(event.data);
    events.onerror = () => changed('serverLost');
  };
  document.addEventListener('visibilitychange', connect);
  connect();
}
