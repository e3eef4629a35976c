// Plays a lesson, in the app or in an exported page. It draws frames, and computes none.

import { createHtml, createSvg } from "../../common/js/dom.js";
import { explainCell, getBranchProbability } from "./arithmetic.js";
import { FrameBuffer } from "./frame_buffer.js";
import { createCellOutline, drawNetwork, ERROR, NETWORK_SIZE, UPDATE } from "./network.js";
import { createCostPanel, createFormulaPanel, createTablesPanel } from "./panels.js";
import { formatFixed, formatInteger, formatPrecise, formatTemplate } from "./shapes.js";
import { CURVE_SIZE, drawLossCurve, drawVectorPlot, PLOT_SIZE } from "./vector_plot.js";

// [milliseconds per tick, training steps per tick]. With 0 steps, each tick advances one stage.
const SPEEDS = [[3500, 0], [1200, 0], [1000, 1], [250, 1], [100, 1], [75, 3], [73.33, 11], [77.5, 31]];
const KEY_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const MAX_EXPRESSION_LENGTH = 290; // characters

export class Player {
  plan; frame; target; cursor; panel; timer; frameBuffer; errorMessage; lastFrame; hitAreas = []; stage = 0; nextTickTime = 0;
  sentence; stepLabel; stages; tabs; drawer; speedLabel; plot; curve; outlines;
  isPlaying = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  onPause = (_) => {};

  constructor(element) {
    const createView = ({ width, height }, className, attributes = {}) =>
      createSvg("svg", { viewBox: `0 0 ${width} ${height}`, class: className, ...attributes });
    const createButton = (className, onclick) => createHtml("button", { class: className, onclick });
    this.element = Object.assign(element, { player: this });
    [this.sentence, this.stepLabel, this.stages, this.tabs, this.drawer, this.speedLabel] =
      ["sentence", "count", "stages", "tabs", "drawer", "pace"].map((className) => createHtml("div", { class: className }));
    this.caption = createHtml("p", { class: "caption" });
    this.networkSvg = createView(NETWORK_SIZE, "network", { tabindex: 0, role: "application" });
    [this.plot, this.curve, this.outlines] = [createView(PLOT_SIZE, "plot"), createView(CURVE_SIZE, "losses"), createSvg("g")];
    this.buttons = {
      restart: createButton("restart", () => this.#pauseAt({ step: 0, stage: 0 })),
      back: createButton("back", () => this.#pauseAt(this.#getAdjacentPosition(-1))),
      play: createButton("play", () => (this.isPlaying || this.#isTargetDistant ? this.#pauseAt() : this.#startPlayback())),
      on: createButton("on", () => this.#pauseAt(this.#getAdjacentPosition(1))),
    };
    this.speed = createHtml("input",
      { type: "range", min: 0, max: SPEEDS.length - 1, value: 0, oninput: () => this.#startPlayback() });
    this.drawer.tabIndex = 0;
    element.replaceChildren(
      createHtml("div", { class: "top" }, this.sentence, this.tabs),
      createHtml("div", { class: "main" }, createHtml("div", { class: "scroller" }, this.networkSvg),
        createHtml("div", { class: "side" }, this.plot, this.curve), this.drawer),
      this.caption,
      createHtml("div", { class: "controls" }, createHtml("div", { class: "buttons" }, Object.values(this.buttons)),
        this.stages, this.speed, this.speedLabel, this.stepLabel));
    this.#addListeners();
  }

  // A new model with the same sentences starts at the current training example.
  loadLesson(plan, frameBatch, { requestFrames = undefined, initialPosition = undefined, errorMessage = undefined } = {}) {
    const previous = this.plan, isNew = plan.key !== previous?.key;
    if (isNew) {
      const { sentence, center } = this.frame ?? {}, hasSameSentences = `${previous?.sentences}` === `${plan.sentences}`;
      const step = hasSameSentences
        ? Math.max(0, plan.windows.findIndex((window) => `${window}` === `${[sentence, center]}`)) : 0;
      Object.assign(this, { frameBuffer: new FrameBuffer(requestFrames), frame: undefined, cursor: undefined,
        target: initialPosition ?? { step, stage: hasSameSentences ? this.stage : 0 } });
      if (initialPosition) this.isPlaying = false;
    }
    Object.assign(this, { plan, errorMessage, lastFrame: frameBatch.frames.at(-1) });
    this.frameBuffer.requestFrames = requestFrames;
    this.frameBuffer.addBatch(frameBatch, this.frame?.step ?? 0);
    const hasNewStrings = isNew || plan.strings.play !== previous.strings.play;
    if (hasNewStrings) this.#renderLabels();
    if (this.target) this.#seekTarget(frameBatch.frames[0]);
    else if (hasNewStrings) this.#drawFrame();
    if (hasNewStrings && this.frame) this.#renderDrawer();
    if (isNew || !this.timer) this.#scheduleTick();
  }

  get #isTargetDistant() { return Math.abs(this.target?.step - this.frame?.step) > 50; }

  #isPastEnd(step) { return (this.errorMessage || !this.frameBuffer.requestFrames) && step > this.lastFrame.step; }

  #renderLabels() {
    const { strings, stages } = this.plan,
      labelledElements = { ...this.buttons, speed: this.speed, picture: this.networkSvg };
    for (const [name, element] of Object.entries(labelledElements)) element.ariaLabel = element.title = strings[name];
    this.stages.replaceChildren(...stages.map(({ title }, stage) =>
      createHtml("button", { onclick: () => this.#pauseAt({ step: this.frame.step, stage }) }, title)));
    this.tabs.replaceChildren(...["formula", "tables", "cost"].map((name) => createHtml("button", { name, onclick: () => {
      this.panel = this.panel === name ? undefined : name;
      this.#renderDrawer();
    } }, strings[name])));
  }

  #getAdjacentPosition(direction) {
    const { step, stage } = this.target ?? { step: this.frame.step, stage: this.stage }, nextStage = stage + direction;
    if (nextStage >= 0 && nextStage <= UPDATE) return { step, stage: nextStage };
    const other = this.frameBuffer.requestFrames ? step + direction : this.frameBuffer.getFrame(step, direction)?.step;
    return other >= 0 && other !== step ? { step: other, stage: direction > 0 ? 0 : UPDATE } : { step, stage };
  }

  // Show the target's frame or, until it arrives, `intermediateFrame`.
  #seekTarget(intermediateFrame) {
    const { step, stage } = this.target, frame = this.frameBuffer.getFrame(step, 0);
    if (frame || this.#isPastEnd(step)) this.target = undefined;
    else this.frameBuffer.requestBatch(step < this.frame?.step ? Math.max(0, step - 5) : step, 1);
    const displayedFrame = frame ?? (this.#isPastEnd(step) ? this.lastFrame
      : intermediateFrame?.step < step && !(intermediateFrame.step < this.frame?.step) ? intermediateFrame : undefined);
    if (displayedFrame) this.#showFrame(displayedFrame, stage);
    else if (this.frame) this.#updateControls();
    if (!this.target && !this.isPlaying && this.frame) this.onPause({ step: this.frame.step, stage: this.stage });
  }

  #pauseAt(target = { step: this.frame.step, stage: this.stage }) {
    Object.assign(this, { isPlaying: false, target });
    this.#seekTarget();
  }

  #startPlayback() {
    const wasPaused = !this.isPlaying;
    Object.assign(this, { isPlaying: true, target: undefined, cursor: undefined, nextTickTime: 0 });
    if (wasPaused) {
      this.onPause(null);
      this.#advancePlayback();
    }
    this.#updateControls();
    this.#scheduleTick();
  }

  #scheduleTick() {
    const [interval] = SPEEDS[this.speed.value], now = performance.now();
    clearTimeout(this.timer);
    this.nextTickTime = Math.abs(now - this.nextTickTime) < interval / 2 ? this.nextTickTime + interval : now + interval; // compensates for drawing time
    this.timer = setTimeout(() => {
      this.timer = undefined;
      if (!this.element.isConnected) return;
      if (this.target) this.#seekTarget();
      else if (this.isPlaying && !this.cursor && !document.hidden) this.#advancePlayback();
      this.#scheduleTick();
    }, this.nextTickTime - now);
  }

  #advancePlayback() {
    const [, stride] = SPEEDS[this.speed.value], { step } = this.frame, next = this.frameBuffer.getFrame(step, stride || 1);
    if (!stride && this.stage < UPDATE) this.#showFrame(this.frame, this.stage + 1);
    else if (next) this.#showFrame(next, stride ? UPDATE : 0);
    else if (this.#isPastEnd(step + (stride || 1))) {
      Object.assign(this, { isPlaying: false, errorMessage: this.errorMessage ?? this.plan.strings.ended });
      this.#showFrame(this.lastFrame.step > step ? this.lastFrame : this.frame, UPDATE);
    }
    if (!this.errorMessage || !this.frameBuffer.getFrame(this.frame.step, stride || 1) && this.isPlaying)
      this.frameBuffer.prefetchFrames(this.frame.step, stride || 1);
  }

  #showFrame(frame, stage) {
    const isNew = frame !== this.frame || stage !== this.stage;
    Object.assign(this, { frame, stage, cursor: undefined });
    if (isNew) this.#drawFrame();
    if (isNew && this.panel !== "cost") this.#renderDrawer();
    this.#updateControls();
  }

  #drawFrame() {
    const { plan, frame, stage } = this, { drawing, hitAreas } = drawNetwork(plan, frame, stage);
    this.hitAreas = hitAreas;
    this.element.classList.toggle("fast", this.isPlaying && SPEEDS[this.speed.value][0] < 1000);
    this.networkSvg.replaceChildren(createSvg("g", {}, drawing), this.outlines);
    this.plot.replaceChildren(createSvg("g", {}, drawVectorPlot(plan, frame, stage)));
    this.curve.replaceChildren(createSvg("g", {}, drawLossCurve(plan, this.frameBuffer.curve, frame.step)));
    const scroller = this.networkSvg.parentElement; // on a phone, scroll to the current stage
    if (matchMedia("(max-width: 700px)").matches)
      scroller.scrollLeft = [0, 0.2, 1, 0.7, 0.4][stage] * (scroller.scrollWidth - scroller.clientWidth);
    this.#drawSentence();
    this.#updateControls();
  }

  #drawSentence() {
    const { plan: { strings, sentences }, frame: { sentence, center, inputs, targets } } = this,
      words = sentences[sentence];
    const windowMarker = this.sentence.querySelector("i") ?? this.sentence.appendChild(createHtml("i"));
    const getRole = (index) => (inputs.includes(index) ? "in" : targets.includes(index) ? "out" : "");
    const spans = words.map((word, index) =>
      createHtml("span", { class: getRole(index) }, word, createHtml("small", {}, strings[getRole(index)] ?? "\u00a0")));
    for (const previous of this.sentence.querySelectorAll("span")) previous.remove();
    this.sentence.append(...spans);
    const [first, last] = [Math.max(0, center - this.plan.window),
      Math.min(words.length - 1, center + this.plan.window)].map((index) => spans[index]);
    windowMarker.style.cssText = `left:${first.offsetLeft}px;width:${last.offsetLeft + last.offsetWidth - first.offsetLeft}px`;
    this.sentence.scrollLeft = spans[center].offsetLeft - this.sentence.clientWidth / 2;
  }

  #renderDrawer() {
    const { plan, frame, stage, panel } = this;
    const panels = { formula: () => createFormulaPanel(plan, stage), tables: () =>
      createTablesPanel(plan, frame, stage), cost: () => createCostPanel(plan, frame) };
    for (const tab of this.tabs.children) tab.ariaPressed = `${tab.name === panel}`;
    this.element.classList.toggle("open", Boolean(panel));
    this.drawer.replaceChildren(createHtml("div", {}, panels[panel]?.()));
  }

  #updateControls() {
    const { plan, frame, stage, isPlaying, cursor } = this, { strings } = plan,
      [interval, stride] = SPEEDS[this.speed.value];
    const action = isPlaying || this.#isTargetDistant ? "pause" : "play";
    Object.assign(this.buttons.play, { className: action, title: strings[action], ariaLabel: strings[action] });
    [...this.stages.children].forEach((button, n) => { button.ariaPressed = `${n === stage}`; });
    this.stepLabel.textContent = formatTemplate(strings.step,
      { step: formatInteger(frame.step + 1), epoch: formatInteger(Math.floor(frame.step / plan.windows.length) + 1) });
    this.speedLabel.textContent = this.speed.ariaValueText = stride
      ? formatTemplate(strings.perSecond, { count: Math.round((1000 * stride) / interval) }) : strings.byStage;
    this.caption.ariaLive = isPlaying && !cursor ? "off" : "polite";
    const errorMessage = !isPlaying && frame.step >= this.lastFrame.step && this.errorMessage;
    this.caption.classList.toggle("error", Boolean(errorMessage && !cursor));
    this.outlines.replaceChildren();
    if (cursor) this.#showExplanation(cursor);
    else if (this.#isTargetDistant) this.caption.textContent =
      formatTemplate(strings.seeking, { step: formatInteger(this.target.step + 1) });
    else this.caption.textContent = errorMessage || formatCaption(plan, frame, stage);
  }

  #showExplanation({ area, column }) {
    const { name, expression, value, sources } = explainCell(this.plan, this.frame, [area.table, area.row, column]);
    const areasByRow = new Map(this.hitAreas.map((rowArea) =>
      [`${rowArea.table.replace(/^d(?=[WU])/, "")} ${rowArea.row}`, rowArea]));
    const sourceOutlines = [...Map.groupBy(sources, ([table, row]) =>
      areasByRow.get(`${table} ${row}`))].flatMap(([rowArea, cells]) =>
      !rowArea ? [] : cells.length >= rowArea.columns ? createCellOutline({ ...rowArea, columns: 1 }, 0, "source")
        : cells.map(([, , j]) => createCellOutline(rowArea, j, "source")));
    this.outlines.append(...sourceOutlines, createCellOutline(area, column, "cursor"));
    const cutIndex = expression.lastIndexOf(" + ", MAX_EXPRESSION_LENGTH),
      isLong = expression.length > MAX_EXPRESSION_LENGTH + 30 && cutIndex > 0;
    const sum = createHtml("span", { class: "sum" }, isLong ? `${expression.slice(0, cutIndex)} + …` : expression);
    const parts = expression ? [createHtml("b", {}, name), " = ", sum, " = ",
      createHtml("b", { class: "value" }, formatPrecise(value, 4))]
      : area.table === "X" ? [name] : [createHtml("b", {}, name), ` = ${formatPrecise(value, 4)}: ${this.plan.strings.weight}`];
    this.caption.replaceChildren(...parts);
  }

  #addListeners() {
    const { networkSvg } = this, setCursor = (cursor) => {
      if (cursor?.area === this.cursor?.area && cursor?.column === this.cursor?.column) return;
      this.cursor = cursor;
      this.#updateControls();
    };
    networkSvg.onpointermove = networkSvg.onpointerdown = ({ clientX, clientY }) => {
      const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(networkSvg.getScreenCTM().inverse());
      const area = this.hitAreas.find((candidate) => x >= candidate.x && x < candidate.x + candidate.width &&
        y >= candidate.y - 1 && y <= candidate.y + candidate.height + 1);
      setCursor(area && { area, column: Math.floor(((x - area.x) / area.width) * area.columns) });
    };
    networkSvg.onpointerleave = ({ pointerType }) => pointerType === "mouse" && setCursor(undefined);
    networkSvg.onblur = () => setCursor(undefined);
    networkSvg.onfocus = () => networkSvg.matches(":focus-visible") &&
      setCursor({ area: this.hitAreas.find(({ table }) => table === "h") ?? this.hitAreas[0], column: 0 });
    networkSvg.onkeydown = (event) => {
      if (event.key === "Escape") setCursor(undefined);
      if (!KEY_DIRECTIONS[event.key]) return;
      event.preventDefault();
      setCursor(this.cursor ? moveCursor(this.cursor, this.hitAreas, KEY_DIRECTIONS[event.key])
        : { area: this.hitAreas[0], column: 0 });
    };
  }
}

// Move to the adjacent column, or else to the nearest hit area in that direction.
function moveCursor({ area, column }, hitAreas, [right, down]) {
  if (right && column + right >= 0 && column + right < area.columns) return { area, column: column + right };
  const getDistance = (other) => {
    const [dx, dy] = [other.x - area.x, other.y + other.height / 2 - area.y - area.height / 2], ahead = dx * right + dy * down;
    return ahead < 1 ? Infinity : right ? 20 * ahead + Math.abs(dy) : ahead + 20 * Math.abs(dx);
  };
  const next = hitAreas.reduce((best, other) => (getDistance(other) < getDistance(best) ? other : best), area);
  if (next === area) return { area, column };
  return { area: next, column: right > 0 ? 0 : Math.min(next.columns - 1, right ? Infinity : column) };
}

function formatCaption({ stages, sentences, strings, rows }, frame, stage) {
  const { outputs, U, W } = frame, joinWords = (indices) => indices.map((index) => sentences[frame.sentence][index]).join(" ");
  const probabilities = outputs.map(getBranchProbability),
    product = formatPrecise(probabilities.reduce((total, probability) => total * probability));
  const activeRowCount = new Set(outputs.flatMap((output) => output.rows)).size;
  const caption = formatTemplate(stages[stage].caption, {
    inputs: joinWords(frame.inputs), targets: joinWords(frame.targets), rows: formatInteger(rows.U), used: activeRowCount,
    p: formatPrecise(outputs.find(({ y }) => y)?.p ?? 0), product: `${probabilities.map(formatFixed).join(" × ")} = ${product}`,
    movedW: formatInteger(W.moved), movedU: formatInteger(Math.max(U.moved, frame.rest ? rows.U : activeRowCount)),
      loss: formatPrecise(frame.loss, 4), lossAfter: formatPrecise(frame.lossAfter, 4),
  });
  return stage >= ERROR && !frame.dh.some(Boolean) && !outputs.some(({ s }) => s && !frame.b)
    ? `${caption} ${strings.zeroStart}` : caption;
}
