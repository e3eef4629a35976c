// Draws one frame of the training animation. A word is a label if there is space, and otherwise a dot.

import { CanvasRenderer } from "../../../w2v_core/common/js/canvas_renderer.js";
import { formatFont, measureTextWidth } from "../../../w2v_core/common/js/fonts.js";
import { containsPoint, LabelPlacer } from "../../../w2v_core/common/js/label_placer.js";

const [LINK_COLOUR, HIGHLIGHT_FILL, HIGHLIGHT_TEXT] = ["#e08600", "#f5b041", "#1b1d22"];
const [MARGIN_X, MARGIN_Y] = [38, 14]; // pixels, for the outermost labels
const UNLABELLED_DOT = { opacity: 0.25, radius: 5 / 3, isSquare: true }; // 3 pixels wide
// In half widths and half heights of the label: centered on its word, or adjacent to it.
const WORD_OFFSETS = [[0, 0], [0, -2], [0, 2], [1, -1], [-1, 1], [1, 1], [-1, -1]];

export class AnimationCanvas {
  labels = []; positions = []; size = [0, 0]; fontScale = 1; #wordWidths = new Map();

  constructor(canvas) {
    this.renderer = new CanvasRenderer(canvas, { isOpaque: true });
  }

  // `coordinates` is x, y, x, y in [0, 1]. `highlighted` has word indices, and `links` has pairs of them.
  drawFrame({ words, coordinates, highlighted, links, hues, theme }) {
    const { renderer, size: [width, height] } = this, fontSize = (width < 480 ? 12 : 14) * this.fontScale;
    const lightnessAndChroma = theme.isDark ? "0.8 0.12" : "0.5 0.14";
    const getColour = (word) => (hues?.has(word) ? `oklch(${lightnessAndChroma} ${hues.get(word)})` : theme.foreground);
    this.positions = Array.from({ length: coordinates.length / 2 }, (_, i) =>
      [MARGIN_X + coordinates[2 * i] * (width - 2 * MARGIN_X), MARGIN_Y + coordinates[2 * i + 1] * (height - 2 * MARGIN_Y)]);
    const unlabelled = this.#updateLabels(words, highlighted, fontSize);

    renderer.beginFrame(width, height, theme.background);
    renderer.drawLines(links.map((link) => link.map((index) => this.positions[index])), LINK_COLOUR, 1.5);
    for (const index of unlabelled) renderer.drawDots([this.positions[index]],
      { ...UNLABELLED_DOT, colour: getColour(words[index]) });
    renderer.setFont(formatFont(fontSize));
    for (const { word, x, y } of this.labels.slice(highlighted.length)) renderer.drawText(word, [x, y], getColour(word));
    renderer.setFont(formatFont(fontSize + 1, true));
    for (const { word, x, y, box } of this.labels.slice(0, highlighted.length)) {
      renderer.drawRoundedBox(box, HIGHLIGHT_FILL, 4);
      renderer.drawText(word, [x, y + 1], HIGHLIGHT_TEXT);
    }
  }

  // Return the index of the word whose label contains (x, y), or else whose dot is near it.
  findWordAt(x, y) {
    const label = this.labels.find(({ box }) => containsPoint(box, [x, y]));
    const dotIndex = this.positions.findIndex((position) => Math.hypot(position[0] - x, position[1] - y) < 5);
    return label?.index ?? (dotIndex >= 0 ? dotIndex : undefined);
  }

  // Place the labels, `highlighted` first, and return the indices of the words that got none.
  // To avoid flicker, labels of the previous frame have priority and try their previous offset first.
  #updateLabels(words, highlighted, fontSize) {
    const [width, height] = this.size, indices = [...this.positions.keys()], unlabelled = [];
    const placer = new LabelPlacer({ left: 0, top: 0, right: width, bottom: height }, { shouldClamp: true });
    const previousOffsets = new Map(this.labels.map(({ word, offset }) => [word, offset]));
    this.labels = [];
    for (const index of new Set([...highlighted, ...indices.filter((i) => previousOffsets.has(words[i])), ...indices])) {
      const word = words[index], isHighlighted = highlighted.includes(index), previous = previousOffsets.get(word);
      const halfWidth = (this.#getWordWidth(word) * fontSize * (isHighlighted ? 1.25 : 1)) / 2 + 2;
      const placement = placer.placeLabel(
        this.positions[index], [halfWidth, fontSize * (isHighlighted ? 0.7 : 0.48)],
        previous ? [previous, ...WORD_OFFSETS] : WORD_OFFSETS,
        { clearance: previous ? 0 : 1, fallbackOffset: isHighlighted ? WORD_OFFSETS[0] : undefined });
      if (placement) this.labels.push({ index, word, ...placement });
      else unlabelled.push(index);
    }
    return unlabelled;
  }

  // In ems.
  #getWordWidth(word) {
    if (!this.#wordWidths.has(word)) this.#wordWidths.set(word, measureTextWidth(word, 100) / 100);
    return this.#wordWidths.get(word);
  }
}
