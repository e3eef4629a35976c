// Selects and places the map's labels: regions, then subregions, then words as fewer words are visible.

import { measureTextWidth } from "../../../common/js/fonts.js";
import { createBox, createOffsets, LabelPlacer } from "../../../common/js/label_placer.js";

const MAX_VISIBLE_FOR_WORD_LABELS = 450;
const MIN_VISIBLE_FRACTION_FOR_REGIONS = 0.55;
const MAX_WORD_LABELS = 220;
const MAX_SPARSE_WORDS = 100; // up to this many, every word is labelled
const DOT_PADDING = 2; // pixels; with its text's padding, a label clears a dot's whole radius
const PRINT_MARGIN = 260; // pixels on each side by which an exported map may grow to fit its labels
const TOOLBAR_BOX = { left: 0, top: 0, right: 48, bottom: 190 };

// Return offsets on concentric rings, 12 pixels apart, up to `maxDistance`.
const createRingOffsets = (maxDistance) =>
  Array.from({ length: maxDistance / 12 }, (_, ring) => Array.from({ length: 16 + 2 * ring }, (_, step) => {
  const angle = (2 * Math.PI * step) / (16 + 2 * ring);
  return [Math.cos(angle), Math.sin(angle), 12 * (ring + 1)];
})).flat();

// Return a predicate for whether a box touches any dot. It uses a summed-area table of dots per pixel.
function createDotOverlapTest(positions, { width, height }) {
  const [columns, rows] = [width, height].map((length) => Math.ceil(length) + 2);
  const sums = new Int32Array(columns * rows),
    toCellIndex = (index, cellCount) => Math.max(0, Math.min(cellCount - 1, Math.floor(index) + 1));
  for (const [x, y] of positions) sums[toCellIndex(y, rows) * columns + toCellIndex(x, columns)]++;
  for (let index = 0; index < sums.length; index++) if (index % columns) sums[index] += sums[index - 1];
  for (let index = columns; index < sums.length; index++) sums[index] += sums[index - columns];
  return ({ left, right, top, bottom }) => {
    const [x0, x1] = [toCellIndex(left - 1 - DOT_PADDING, columns), toCellIndex(right + DOT_PADDING, columns)];
    const [y0, y1] = [toCellIndex(top - 1 - DOT_PADDING, rows) * columns, toCellIndex(bottom + DOT_PADDING, rows) * columns];
    return sums[y1 + x1] - sums[y1 + x0] - sums[y0 + x1] + sums[y0 + x0] > 0;
  };
}

// Return the labels, each with `lines`, a `box` and a `kind`. `positions` has each word's screen position. If
// `isPrinted`, or if few words are visible, no label may cover a dot, so one may be distant and have a leader line.
export function placeMapLabels(scene, camera, positions, scale = 1, isPrinted = false) {
  const labels = [], project = camera.getProjection();
  const visiblePositions = positions.filter((position) => camera.isVisible(position)),
    isSparse = visiblePositions.length <= MAX_SPARSE_WORDS;
  const margin = isPrinted ? PRINT_MARGIN : 0;
  const coversDot = isPrinted || isSparse ? createDotOverlapTest(visiblePositions, camera) : null;
  const bounds = { left: -margin, top: 0, right: camera.width + margin, bottom: camera.height };
  const placer = new LabelPlacer(bounds, { isBlocked: coversDot });
  if (!isPrinted) placer.reserveBox(TOOLBAR_BOX);

  function addLabel(unscaledLabel, [x, y], offsets, padding) {
    const label = { ...unscaledLabel, size: unscaledLabel.size * scale };
    if (!label.lines.length || !camera.isVisible([x, y])) return;
    const halfWidth = Math.max(...label.lines.map((line) => measureTextWidth(line, label.size, label.isBold))) / 2 + padding;
    const halfHeight = (label.lines.length * label.size * 1.1) / 2 + padding;
    const placement = placer.placeLabel([x, y], [halfWidth, halfHeight], offsets);
    if (!placement) return;
    const { offset: [, , distance], ...geometry } = placement;
    labels.push({ ...label, ...geometry, leaderStart: distance > 8 ? [x, y] : null });
  }
  const createWordLabel = (index, overrides) => ({ kind: "word", index, lines: [scene.words[index]], size: 13, ...overrides });

  const highlighted = [...new Set([...scene.chosen, ...scene.arrows.flat(), ...scene.near])];
  const focus = scene.focus.length ? scene.focus : [...scene.words.keys()];
  const visibleIndices = focus.filter((index) => camera.isVisible(positions[index]));
  for (const index of highlighted) placer.reserveBox(createBox(positions[index], 7));
  for (const index of highlighted) {
    const style = { kind: "lit", isBold: true, size: scene.closeUp ? 17 : 14 };
    addLabel(createWordLabel(index, style), positions[index],
      [...createOffsets(8, 22, 42, 68, 96), ...(coversDot ? createRingOffsets(720) : [])], 3);
  }

  const nearbyOffsets = [[0, 0, 0],
    ...[0.4, 0.8, 1.2].flatMap((fraction) => createOffsets(0).map(([dx, dy]) => [dx * fraction, dy * fraction, 0]))];
  const addAreaLabels = (areas, kind, size, offsets, padding) => {
    for (const { name: lines, anchor, region } of areas)
      addLabel({ kind, region, lines, size, isBold: true }, project(anchor), offsets, padding);
  };
  // Outer regions are placed first, so that an inner region's label cannot take the space beside them.
  const getDistanceFromCenter = ({ anchor }) =>
    Math.hypot(project(anchor)[0] - camera.width / 2, project(anchor)[1] - camera.height / 2);
  const addRegionLabels = (areas) =>
    addAreaLabels(coversDot ? areas.toSorted((a, b) => getDistanceFromCenter(b) - getDistanceFromCenter(a)) : areas,
      "region", camera.width < 600 ? 12 : 16, [...nearbyOffsets, ...(coversDot ? createRingOffsets(720) : [])], 4);
  const isOverview = visibleIndices.length >= MIN_VISIBLE_FRACTION_FOR_REGIONS * focus.length && camera.zoom < 2;
  const hasWordLabels = visibleIndices.length <= MAX_VISIBLE_FOR_WORD_LABELS || scene.first.length > 0;
  if (!scene.focus.length && !scene.first.length) {
    if (isOverview && !isSparse) addRegionLabels(scene.regions);
    else if (!hasWordLabels) addAreaLabels(scene.subregions, "subregion", 14,
      [...nearbyOffsets.slice(0, 9), ...(coversDot ? createRingOffsets(60) : [])], 7);
  }

  if (hasWordLabels || scene.focus.length) {
    // The overview labels only content words. Within a rank, the most frequent words come first.
    const prioritized = new Set(scene.first), labelled = new Set(highlighted),
      isFocusSparse = visibleIndices.length <= MAX_SPARSE_WORDS;
    const getRank = (index) => (prioritized.has(index) ? 0 : scene.isContent[index] ? 1 : 2);
    const maxRank = visibleIndices.length > MAX_VISIBLE_FOR_WORD_LABELS && prioritized.size
      ? 0 : isOverview && !isFocusSparse ? 1 : 2;
    if (isFocusSparse && !coversDot) for (const index of visibleIndices) placer.reserveBox(createBox(positions[index], 2));
    const candidates = visibleIndices.filter((index) => !labelled.has(index) && getRank(index) <= maxRank);
    for (const index of candidates.sort((a, b) => getRank(a) - getRank(b) || a - b).slice(0, 3_000)) {
      if (labels.length >= MAX_WORD_LABELS) break;
      addLabel(createWordLabel(index), positions[index], isFocusSparse
        ? [...createOffsets(4), ...createRingOffsets(72)] : createOffsets(4).slice(0, 4), 3);
    }
  }
  // With few words, a region's automatic name would only repeat three of them.
  if (isOverview && isSparse) addRegionLabels(scene.regions.filter(({ isRenamed }) => isRenamed));
  return labels;
}
