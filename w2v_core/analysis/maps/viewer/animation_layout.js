// Lays out the frames of the training animation. `animation.py` defines a frame.
//
// Each frame starts from the previous layout and takes some steps of exact t-SNE (van der Maaten and Hinton 2008)
// on the neighbours of its own snapshot. No frame depends on a later one.

const FIRST_FRAME_STEPS = 50, STEPS_PER_FRAME = 12, LAST_FRAME_STEPS = 70;
const LEARNING_RATE = 0.75, MOMENTUM = 0.8, MAX_VELOCITY = 3;
const GRAVITY = 0.003; // so that no disconnected cluster drifts away and shrinks the rest
const ANCHOR_STRENGTH = 0.1, RANDOM_OVERLAP = 0.13; // one neighbour in eight may be shared at random

export const decodeNeighbours = (frame) => Uint8Array.from(atob(frame), (character) => character.charCodeAt(0));

// Return a pseudorandom position for `word` that is the same in every browser.
function hashToPosition(word) {
  let hash = 2166136261;
  for (const character of word) hash = Math.imul(hash ^ character.codePointAt(0), 16777619);
  hash = Math.imul(hash ^ (hash >>> 15), 2246822507);
  return [(hash & 0xffff) / 0x1000 - 8, (hash >>> 16) / 0x1000 - 8];
}

function applyGradientStep(coordinates, velocities, neighbours, k, anchors) {
  const n = neighbours.length / k, repulsion = new Float64Array(2 * n), attraction = new Float64Array(2 * n);
  let kernelSum = 0;
  for (let i = 0; i < 2 * n; i += 2) {
    const x = coordinates[i], y = coordinates[i + 1];
    let repulsionX = 0, repulsionY = 0;
    for (let j = 0; j < i; j += 2) {
      const dx = x - coordinates[j], dy = y - coordinates[j + 1], kernel = 1 / (1 + dx * dx + dy * dy),
        strength = kernel * kernel;
      kernelSum += 2 * kernel;
      repulsionX += strength * dx; repulsionY += strength * dy;
      repulsion[j] -= strength * dx; repulsion[j + 1] -= strength * dy;
    }
    repulsion[i] = repulsionX; repulsion[i + 1] = repulsionY;
  }
  for (let edge = 0; edge < neighbours.length; edge++) {
    const i = 2 * Math.floor(edge / k), j = 2 * neighbours[edge];
    const dx = coordinates[i] - coordinates[j], dy = coordinates[i + 1] - coordinates[j + 1],
      kernel = 1 / (1 + dx * dx + dy * dy);
    attraction[i] += kernel * dx; attraction[i + 1] += kernel * dy;
    attraction[j] -= kernel * dx; attraction[j + 1] -= kernel * dy;
  }
  for (let i = 0; i < 2 * n; i++) {
    const { position, weight } = anchors[i >> 1];
    const force = 4 * LEARNING_RATE * ((n * repulsion[i]) / kernelSum - attraction[i] / (2 * k));
    const drift = weight * ANCHOR_STRENGTH * (position[i & 1] - coordinates[i]) - GRAVITY * coordinates[i];
    velocities[i] = Math.max(-MAX_VELOCITY, Math.min(MAX_VELOCITY, MOMENTUM * velocities[i] + force + drift));
    coordinates[i] += velocities[i];
  }
}

// Return a frame's coordinates as x, y, x, y, starting from `previousCoordinates`.
//
// `referenceLayout` is the previous run's. A word is attracted to its position there in proportion to the
// neighbours that it shares with that run, so unchanged structure stays fixed and noise looks random.
export function computeLayout({ words, nearest: k }, neighbours, previousCoordinates, referenceLayout, isLast) {
  const count = neighbours.length / k, coordinates = new Float64Array(2 * count), anchors = [];
  for (let i = 0; i < count; i++) {
    const ownNeighbours = neighbours.subarray(i * k, (i + 1) * k), reference = referenceLayout?.get(words[i]);
    const sourceIndex = previousCoordinates && 2 * i >= previousCoordinates.length ? 2 * ownNeighbours[0] : 2 * i; // a new word starts beside a neighbour
    const position = reference?.position ?? hashToPosition(words[i]);
    coordinates.set(previousCoordinates && sourceIndex < previousCoordinates.length
      ? [previousCoordinates[sourceIndex] + (sourceIndex === 2 * i ? 0 : 0.1), previousCoordinates[sourceIndex + 1]]
        : position, 2 * i);
    const overlap = reference ? ownNeighbours.filter((j) => reference.neighbours.has(words[j])).length / k : 0;
    anchors.push({ position, weight: Math.max(0, overlap - RANDOM_OVERLAP) });
  }
  const velocities = new Float64Array(2 * count);
  const steps = (previousCoordinates ? STEPS_PER_FRAME : FIRST_FRAME_STEPS) + (isLast ? LAST_FRAME_STEPS : 0);
  for (let step = 0; step < steps; step++) applyGradientStep(coordinates, velocities, neighbours, k, anchors);
  return coordinates;
}

// Return a frame as the `referenceLayout` for the next run.
export function createReferenceLayout({ words, nearest: k }, neighbours, coordinates) {
  return new Map(words.slice(0, neighbours.length / k).map((word, i) => [word, {
    position: [coordinates[2 * i], coordinates[2 * i + 1]],
    neighbours: new Set([...neighbours.subarray(i * k, (i + 1) * k)].map((j) => words[j])),
  }]));
}

// Return the fraction of the `k` true neighbours that are also the `k` nearest in the layout.
export function computeNeighbourRecall(neighbours, k, coordinates) {
  const count = neighbours.length / k;
  let hitCount = 0;
  for (let i = 0; i < count; i++) {
    const squaredDistances = Float64Array.from({ length: count }, (_, j) =>
      (coordinates[2 * i] - coordinates[2 * j]) ** 2 + (coordinates[2 * i + 1] - coordinates[2 * j + 1]) ** 2);
    const threshold = squaredDistances.toSorted()[k];
    hitCount += neighbours.subarray(i * k, (i + 1) * k).filter((j) => squaredDistances[j] <= threshold).length;
  }
  return hitCount / neighbours.length;
}

// Scale each axis of `coordinates` to [0, 1].
export function normalizeCoordinates(coordinates) {
  const ranges = [0, 1].map((axis) => {
    const values = coordinates.filter((_, index) => index % 2 === axis);
    return [Math.min(...values), Math.max(...values)];
  });
  return coordinates.map((value, index) => {
    const [low, high] = ranges[index % 2];
    return high > low ? (value - low) / (high - low) : 0.5;
  });
}
