// What the page shows is in the address, after the #, so that each view has a URL, in a saved file too.

/** @typedef {Record<string, string | string[] | undefined>} Change */

const whatIfKeys = ['fail', 'drain', 'add'];

const address = () => new URLSearchParams(location.hash.slice(1));

/** @param {string} key */
const param = key => address().get(key) ?? '';

/** The present address with some keys changed. Undefined removes one. @param {Change} change */
function href(change) {
  const next = address();
  for (const [key, value] of Object.entries(change)) {
    next.delete(key);
    for (const one of [value ?? []].flat()) next.append(key, one);
  }
  return '#' + next;
}

/** @param {Change} change */
function go(change) {
  location.hash = href(change);
}

/** The key finds the link again after a redraw, to give it the focus back. @param {Change} change @param {Attributes} attributes @param {Child[]} children */
const link = (change, attributes, children) => html('a', {href: href(change), 'data-key': JSON.stringify(change), ...attributes}, children);

/** @param {string} pod */
const podLink = pod => link({pod, node: undefined}, {}, [pod]);

/** @param {string} node */
const nodeLink = node => link({node, pod: undefined}, {title: node}, [shortName(node)]);

/** The what-if, as the server takes it. */
const whatIfQuery = () => new URLSearchParams([...address()].filter(([key]) => whatIfKeys.includes(key)));

/** @param {string} key @param {string} value */
const suppose = (key, value) => ({[key]: [...new Set([...address().getAll(key), value])], when: 'after', pod: undefined, node: undefined});

/** Returns a test for the search: each of its words must be in one of the texts. */
function searcher() {
  const words = param('q').toLowerCase().split(/\s+/).filter(Boolean);
  /** @param {(string | undefined)[]} texts */
  return (...texts) => words.every(word => texts.some(text => text?.toLowerCase().includes(word)));
}
