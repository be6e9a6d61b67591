// Tiles whose areas follow their weights.

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/**
 * Halves the weights, and the box along its longer side, until each has a tile.
 * @param {number[]} weights the largest first @param {Box} box @returns {Box[]}
 */
function treemap(weights, box) {
  if (weights.length <= 1) return weights.map(() => box);
  const total = weights.reduce((a, b) => a + b);
  let cut = 1, first = weights[0];
  while (cut < weights.length - 1 && first + weights[cut] / 2 < total / 2) first += weights[cut++];
  const {x, y, width, height} = box, part = first / total;
  const [a, b] = width > height
    ? [{x, y, width: width * part, height}, {x: x + width * part, y, width: width * (1 - part), height}]
    : [{x, y, width, height: height * part}, {x, y: y + height * part, width, height: height * (1 - part)}];
  return [...treemap(weights.slice(0, cut), a), ...treemap(weights.slice(cut), b)];
}
