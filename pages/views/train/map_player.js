// Plays the snapshots of a run as a map of words. During training, frames are appended as they arrive.

import { createHtml } from "../../../w2v_core/common/js/dom.js";
import { getFontScale } from "../../../w2v_core/common/js/fonts.js";
import { AnimationCanvas } from "./animation_canvas.js";
import { FrameCache } from "./frame_cache.js";

const FRAMES_PER_SECOND = 10;
const DEFAULT_FRAME_COUNT = 20;
const CATCH_UP_SECONDS = 0.3; // time constant with which live playback recovers its lag
const CONTROLS_INTERVAL_MS = 150; // between updates of the scrubber, which cost more than drawing a frame
const DRAW_INTERVAL_MS = 29; // between drawn frames, during training
const TRANSITION_SECONDS = 0.35; // from one animation to the next

const prefersReducedMotion = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

export class MapPlayer {
  playhead = 0; targetFrame = Infinity; transitionProgress = 1; drawCount = 0; // `playhead` is in frames
  onWordClick; onEpoch; strings; theme; controlsUpdateTime = 0; nextDrawTime = 0; hoveredIndex; transitionStart; coordinates; frameRequest; lastTime;
  canvas = createHtml("canvas", { role: "img" });
  epochLabel = createHtml("div", { class: "epoch" }); caption = createHtml("div", { class: "caption" });

  constructor({ onWordClick, onEpoch, enlargeButton }) {
    window.trainingViewState ??= {};
    Object.assign(this, { onWordClick, onEpoch });
    this.frameCache = new FrameCache(window.trainingViewState);
    this.animationCanvas = new AnimationCanvas(this.canvas);
    this.playButton = createHtml("button", { class: "button play", onclick: () => this.#togglePlayback() });
    this.stepButtons = [-1, 1].map((direction) =>
      createHtml("button", { class: `button ${direction < 0 ? "previous" : "next"}`, onclick: () =>
        this.#stepToFrame(Math.round(this.#getStopFrame()) + direction) }));
    this.scrubber = createHtml("input",
      { type: "range", min: 0, step: "any", oninput: () => this.#seekToFrame(+this.scrubber.value) });
    this.scrubber.onkeydown = (event) => {
      const direction = { ArrowLeft: 0, ArrowRight: 1 }[event.key];
      if (direction === undefined) return;
      event.preventDefault();
      this.stepButtons[direction].click();
    };
    this.element = createHtml("div", { class: "map-player" }, createHtml("div", { class: "toolbar" },
      this.stepButtons[0], this.playButton, this.stepButtons[1], this.scrubber, this.epochLabel, enlargeButton),
      this.canvas, this.caption);
    this.#addListeners();
  }

  // Until a new animation has a frame, the previous one is shown dimmed.
  showAnimation(animation, strings) {
    const words = this.frameCache.animation?.words, previousCoordinates = this.coordinates;
    if (strings !== this.strings) this.#applyStringsAndTheme(strings);
    this.element.classList.toggle("waiting", !animation.frames.length);
    if (!animation.frames.length) return;
    if (this.frameCache.loadAnimation(animation)) {
      this.transitionStart = previousCoordinates &&
        new Map(words.map((word, i) => [word, previousCoordinates.subarray(2 * i, 2 * i + 2)]));
      Object.assign(this, { playhead: 0, targetFrame: Infinity, transitionProgress: previousCoordinates
        ? 0 : 1, hoveredIndex: undefined });
      if (animation.complete && !this.frameCache.sharedState.hues) this.frameCache.getFrame(Infinity); // computes the hues
    }
    if (prefersReducedMotion() && this.targetFrame === Infinity) this.playhead = animation.frames.length - 1;
    this.#scheduleTick();
  }

  // Measure here and not per frame, since measuring forces a reflow.
  resize() {
    if (!this.canvas.clientWidth) return;
    Object.assign(this.animationCanvas, { fontScale: getFontScale(), size: [this.canvas.clientWidth, this.canvas.clientHeight] });
    this.#scheduleTick();
  }

  seekToEpoch(epoch) {
    const epochs = this.frameCache.animation?.epochs ?? [], next = epochs.findIndex((frameEpoch) => frameEpoch > epoch);
    this.#seekToFrame(next <= 0 ? next && Infinity : next - (epochs[next] - epoch) / (epochs[next] - epochs[next - 1]));
  }

  #applyStringsAndTheme(strings) {
    const getThemeColour = (name) => getComputedStyle(this.element).getPropertyValue(`--st-${name}-color`).trim();
    const background = getThemeColour("background"), isDark = Number.parseInt(background.slice(1, 3), 16) < 128;
    Object.assign(this, { strings, theme: { foreground: getThemeColour("text"), background, isDark } });
    this.element.classList.toggle("dark", isDark);
    const labelledElements = { previous: this.stepButtons[0], next: this.stepButtons[1], scrubber: this.scrubber, map: this.canvas };
    for (const [name, element] of Object.entries(labelledElements)) element.ariaLabel = strings[name];
    for (const button of this.stepButtons) button.title = button.ariaLabel;
  }

  #addListeners() {
    const findWordUnder = ({ offsetX, offsetY }) => this.animationCanvas.findWordAt(offsetX, offsetY);
    const setHovered = (index) => {
      if (index === this.hoveredIndex) return;
      this.hoveredIndex = index;
      this.canvas.style.cursor = index === undefined ? "" : "pointer";
      this.#scheduleTick();
    };
    this.canvas.onpointermove = (event) => event.pointerType === "mouse" && setHovered(findWordUnder(event));
    this.canvas.onpointerleave = () => setHovered(undefined);
    this.canvas.onclick = (event) => findWordUnder(event) !== undefined &&
      this.onWordClick(this.frameCache.animation.words[findWordUnder(event)]);
  }

  get #lastFrame() { return Math.max(0, (this.frameCache.animation?.frames.length ?? 0) - 1); }
  get isPlaying() { return this.targetFrame > this.playhead + 1 &&
    !(this.frameCache.animation?.complete && this.playhead >= this.#lastFrame); }
  #getStopFrame() { return this.isPlaying ? this.playhead : Math.min(this.targetFrame, this.#lastFrame); }

  #togglePlayback() {
    if (this.isPlaying) return this.#seekToFrame(this.playhead);
    if (this.playhead >= this.#lastFrame && this.frameCache.animation?.complete) this.playhead = 0;
    this.targetFrame = Infinity;
    this.#scheduleTick();
  }

  #stepToFrame(frame) {
    this.targetFrame = Math.max(0, Math.min(this.#lastFrame, frame));
    if (prefersReducedMotion() || Math.abs(this.targetFrame - this.playhead) > 1) this.playhead = this.targetFrame;
    this.#scheduleTick();
  }

  #seekToFrame(frame) {
    this.playhead = this.targetFrame = Math.max(0, Math.min(this.#lastFrame, frame));
    this.#scheduleTick();
  }

  #scheduleTick() {
    this.frameRequest ||= requestAnimationFrame((time) => this.#handleTick(time));
  }

  #handleTick(time) {
    this.frameRequest = 0;
    const { animation } = this.frameCache, seconds = Math.min(0.1, (time - (this.lastTime ?? time - 16)) / 1000);
    if (!animation || !this.element.isConnected) return;
    this.transitionProgress = prefersReducedMotion() ? 1 : Math.min(1, this.transitionProgress + seconds / TRANSITION_SECONDS);
    this.playhead = Math.min(this.playhead, this.#lastFrame);
    const remaining = Math.min(this.targetFrame, this.#lastFrame) - this.playhead;
    let speed = this.targetFrame === Infinity ? FRAMES_PER_SECOND : 4;
    if (!animation.complete) speed = Math.min(speed, 1 + Math.abs(remaining) / CATCH_UP_SECONDS);
    if (this.transitionProgress === 1) this.playhead = Math.abs(remaining) <= speed * seconds
      ? this.playhead + remaining : this.playhead + Math.sign(remaining) * speed * seconds;
    const isMoving = remaining !== 0 || this.transitionProgress < 1;
    // During training, limit the frame rate to leave CPU time for the run.
    if (animation.complete || !isMoving || time >= this.nextDrawTime) {
      this.nextDrawTime = Math.max(this.nextDrawTime, time - DRAW_INTERVAL_MS) + DRAW_INTERVAL_MS;
      this.#drawFrame();
    }
    if (!isMoving || time - this.controlsUpdateTime > CONTROLS_INTERVAL_MS) this.#updateControls(time);
    this.lastTime = isMoving ? time : undefined;
    if (isMoving) this.#scheduleTick();
  }

  #drawFrame() {
    const { frameCache } = this, { animation } = frameCache,
      playhead = prefersReducedMotion() ? Math.floor(this.playhead) : this.playhead;
    const [to, from] = [frameCache.getFrame(Math.ceil(playhead)), frameCache.getFrame(Math.floor(playhead))],
      fraction = playhead % 1;
    const easedProgress = this.transitionProgress * this.transitionProgress * (3 - 2 * this.transitionProgress);
    this.coordinates = from.normalizedCoordinates.map((value, i) => {
      const current = value + fraction * (to.normalizedCoordinates[i] - value),
        start = easedProgress < 1 && this.transitionStart.get(animation.words[i >> 1])?.[i & 1];
      return typeof start === "number" ? start + easedProgress * (current - start) : current;
    });
    const highlighted = [...new Set([...animation.watched, this.hoveredIndex])].filter((i) =>
      i < this.coordinates.length / 2 && i >= 0);
    const neighbours = from.neighbours.subarray(this.hoveredIndex * animation.nearest,
      (this.hoveredIndex + 1) * animation.nearest);
    const links = [...neighbours].map((other) => [this.hoveredIndex, other]);
    this.animationCanvas.drawFrame({ words: animation.words, coordinates: this.coordinates, highlighted, links,
      hues: frameCache.sharedState.hues, theme: this.theme });
    this.drawCount++;
  }

  #updateControls(time) {
    const { frameCache, playhead, strings } = this, { animation } = frameCache, fraction = playhead % 1;
    this.controlsUpdateTime = time;
    const [before, after] = [Math.floor(playhead), Math.ceil(playhead)].map((frame) => animation.epochs[frame]);
    const epoch = before + fraction * (after - before);
    const epochText = strings.epoch.replace("{}", epoch.toFixed(epoch < 10 ? 2 : 1));
    const detail = frameCache.frames[playhead]?.isLast
      ? ` ${strings.recall.replace("{}", `${Math.round(100 * frameCache.recall)}%`)}` : playhead ? "" : ` ${animation.start}`;
    const action = this.isPlaying ? strings.pause : strings.play;
    this.onEpoch(epoch);
    Object.assign(this.scrubber, { max: animation.complete
      ? this.#lastFrame : DEFAULT_FRAME_COUNT - 1, value: playhead, ariaValueText: epochText });
    this.epochLabel.textContent = animation.start && epochText; // only a network has epochs
    if (this.caption.title !== strings.hint + detail)
      this.caption.replaceChildren(createHtml("span", { class: "hint" }, strings.hint), detail);
    this.caption.title = strings.hint + detail;
    if (this.playButton.title !== action)
      Object.assign(this.playButton, { title: action, ariaLabel: action, className: `button ${this.isPlaying ? "pause" : "play"}` });
  }
}
