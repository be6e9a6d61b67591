// Building elements. Text from the cluster only ever becomes a text node or an attribute's value.

/** @typedef {Node | string | false | undefined} Child */
/** @typedef {Record<string, string | boolean | undefined>} Attributes */

/** Shows control characters, so that a name cannot reorder or hide the text around it. @param {string} text */
const printable = text => text.replace(/(?!\n)[\p{Cc}\p{Cf}]/gu, c => '\\u' + (c.codePointAt(0) ?? 0).toString(16).padStart(4, '0'));

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children @returns {E} */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, name === 'title' ? printable(String(value)) : String(value));
  }
  for (const child of children) {
    if (child) element.append(typeof child === 'string' ? printable(child) : child);
  }
  return element;
}

/** @param {string} tag @param {Attributes} [attributes] @param {Child[]} [children] */
const html = (tag, attributes = {}, children = []) => fill(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes} [attributes] @param {Child[]} [children] */
const svg = (tag, attributes = {}, children = []) => fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** @param {string} id */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
const field = id => /** @type {HTMLInputElement} */ (byId(id));

/** @param {string} id @param {Child[]} children */
function show(id, children) {
  byId(id).replaceChildren();
  fill(byId(id), {}, children);
}

/** The content security policy forbids style attributes, and allows this. @param {HTMLElement} element @param {Record<string, string>} style */
function styled(element, style) {
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
  return element;
}

/** @param {string} text */
const faint = text => html('span', {class: 'faint'}, [text]);

/** @param {number} n */
const number = n => n.toLocaleString('en-US', {maximumFractionDigits: 3});

/** @param {number} n @param {string} noun */
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

/** @param {number} share */
const percent = share => `${Math.round(100 * share)}%`;

/** @param {string} time */
const utc = time => time.replace('T', ' ').replace(/(\.\d+)?Z$/, ' UTC');

/** @param {Load} load @param {string} resource */
const amount = (load, resource) => resource === 'cpu' ? load.milliCPU : resource === 'memory' ? load.memoryBytes : load.extended?.[resource] ?? 0;

/** @param {Load} used @param {Load} allocatable @param {string} resource */
const share = (used, allocatable, resource) => amount(used, resource) / (amount(allocatable, resource) || Infinity);

/** @param {string} resource */
const resourceName = resource => resource === 'cpu' ? 'CPU' : resource === 'memory' ? 'Memory' : resource;

/** @param {Load} load @param {string} resource */
function quantity(load, resource) {
  const n = amount(load, resource);
  return resource === 'cpu' ? `${number(n / 1000)} CPU` : resource === 'memory' ? `${number(Math.round(n / 2 ** 20))} MiB` : `${number(n)} ${resource}`;
}

/** @template T @param {Iterable<T>} items @param {(item: T) => string} key @returns {Map<string, T[]>} */
function grouped(items, key) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (groups.has(name)) groups.get(name)?.push(item);
    else groups.set(name, [item]);
  }
  return groups;
}
