// The explanation of the chosen pod or node.

/** The classes for the colours of `reseat explain`, whose text this is. @type {Record<string, string>} */
const inks = {1: 'bold', 2: 'faint', 31: 'bad', 32: 'good', 33: 'hold', 36: 'move'};

/** Only Reseat's own escape sequences are in the text: it escapes any in a name. @param {string} text */
function explanationLines(text) {
  return text.trim().split('\n').map(line => {
    const indent = line.length - line.trimStart().length, isTable = /[█·]{10}/.test(line);
    const spans = [...line.trimStart().matchAll(/\x1b\[(\d+)m(.*?)\x1b\[0m|[^\x1b]+/g)].map(([plain, ink, inked]) => ink ? html('span', {class: inks[ink]}, [inked]) : plain);
    return styled(html('div', {class: isTable && 'table'}, spans), {'padding-left': `${indent}ch`});
  });
}

/** Names what is chosen as the server and a saved file do, or is empty. */
const chosenSubject = () => param('pod') ? `pod/${param('pod')}` : param('node') ? `node/${param('node')}` : '';

/** @param {Picture} picture @param {Source} source */
async function drawPanel(picture, source) {
  const subject = chosenSubject(), panel = byId('panel'), same = panel.dataset.subject === subject;
  panel.hidden = !subject;
  panel.dataset.subject = subject;
  if (!subject) return;
  const [pod, node] = [param('pod'), param('pod') ? '' : param('node')], index = picture.plan.nodes.findIndex(load => load.name === node);
  const pods = index < 0 ? [] : picture.pods.filter(p => p.from === index || p.to === index);
  const explanation = same ? byId('explanation') : html('div', {id: 'explanation'}, [faint('Asking…')]);
  const podsOpen = same && panel.querySelector('details')?.open;
  show('panel', [
    html('div', {class: 'top'}, [html('h2', {tabindex: '-1', 'data-key': 'panel'}, [pod ? `Pod ${pod}` : `Node ${node}`]), link({pod: undefined, node: undefined}, {class: 'nowrap'}, ['Close (Esc)'])]),
    html('p', {class: 'group'}, source.live && index >= 0 && picture.places[index].state !== 'new' ? [
      faint('What if'), link(suppose('drain', node), {class: 'chip'}, ['it is drained']), link(suppose('fail', node), {class: 'chip'}, ['it fails']),
      link(suppose('add', `1:${node}`), {class: 'chip'}, ['there is one more']),
    ] : []),
    explanation,
    pods.length > 0 && html('details', {open: podsOpen}, [
      html('summary', {'data-key': 'pods'}, ['Go to a pod']), html('ul', {}, pods.map(p => html('li', {}, [podLink(podKey(picture, p))]))),
    ]),
  ]);
  const lines = await source.explain(subject).then(explanationLines, error => [html('div', {}, [error.message])]);
  if (subject === chosenSubject()) show('explanation', lines);
}
