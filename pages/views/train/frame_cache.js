// Caches the layouts of an animation's frames, and the state that one run passes to the next.

import { computeLayout, computeNeighbourRecall, createReferenceLayout, decodeNeighbours, normalizeCoordinates } from "../../../w2v_core/analysis/maps/viewer/animation_layout.js";

const MIN_RELATIVE_RECALL = 0.6; // a layout with less than this fraction of another's neighbour recall is mostly noise

export class FrameCache {
  animation; frames = []; recall; referenceLayout;

  // `sharedState` lasts until the page is reloaded, and holds the last layout of one corpus.
  constructor(sharedState) {
    this.sharedState = sharedState;
  }

  // Keep the layouts of unchanged frames, and return whether `animation` is a different one.
  loadAnimation(animation) {
    const previous = this.animation, isNew = animation.id !== previous?.id;
    if (animation.text !== this.sharedState.text)
      Object.assign(this.sharedState, { text: animation.text, referenceLayout: null, hues: null, recall: 0 });
    if (isNew) this.referenceLayout = this.sharedState.referenceLayout;
    const unchangedCount = isNew || `${animation.words}` !== `${previous.words}` ? 0
      : this.frames.findIndex(({ source }, index) => source !== animation.frames[index]);
    if (unchangedCount >= 0) this.frames.length = unchangedCount;
    if (this.frames.length === animation.frames.length && animation.complete && !this.frames.at(-1)?.isLast) this.frames.pop();
    this.animation = animation;
    return isNew;
  }

  // Lay out the frames up to `frameIndex`, and return that frame or else the last one received.
  getFrame(frameIndex) {
    const { animation, frames } = this;
    while (frames.length <= Math.min(frameIndex, animation.frames.length - 1)) {
      const source = animation.frames[frames.length], neighbours = decodeNeighbours(source);
      const isLast = animation.complete && frames.length === animation.frames.length - 1;
      const coordinates = computeLayout(animation, neighbours, frames.at(-1)?.coordinates, this.referenceLayout, isLast);
      frames.push({ source, neighbours, coordinates, isLast, normalizedCoordinates: normalizeCoordinates(coordinates) });
      if (isLast) this.#saveReferenceLayout(frames.at(-1));
    }
    return frames[Math.min(frameIndex, frames.length - 1)];
  }

  // A word's hue comes from its angle in the first finished layout, and is then fixed.
  #saveReferenceLayout({ neighbours, coordinates, normalizedCoordinates }) {
    const { animation, sharedState } = this;
    this.recall = computeNeighbourRecall(neighbours, animation.nearest, coordinates);
    if (!animation.finished || this.recall < MIN_RELATIVE_RECALL * sharedState.recall) return;
    if (!sharedState.hues || sharedState.recall < MIN_RELATIVE_RECALL * this.recall) sharedState.hues = new Map();
    animation.words.forEach((word, i) => {
      const angle = Math.atan2(normalizedCoordinates[2 * i + 1] - 0.5, normalizedCoordinates[2 * i] - 0.5);
      if (!sharedState.hues.has(word)) sharedState.hues.set(word, Math.round((angle * 6) / Math.PI) * 30);
    });
    Object.assign(sharedState, { referenceLayout: createReferenceLayout(animation, neighbours, coordinates),
      recall: this.recall });
  }
}
