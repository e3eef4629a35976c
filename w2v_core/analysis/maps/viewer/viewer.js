// The interactive map, in the app and in the exported page. `scene.py` defines a scene.

import { CanvasRenderer } from "../../../common/js/canvas_renderer.js";
import { createHtml, createSvg, formatPath } from "../../../common/js/dom.js";
import { FONT_FAMILY, getFontScale } from "../../../common/js/fonts.js";
import { containsPoint } from "../../../common/js/label_placer.js";
import { Camera } from "./camera.js";
import { isInsidePolygon, listenForGestures } from "./gestures.js";
import { placeMapLabels } from "./labels.js";
import { createBackgroundLayer, createLegend, createOverlayLayer, createPrintImage, downloadImage, groupDots } from "./svg_layers.js";

export class MapViewer {
  element; handlers; backgroundLayer; overlayLayer; legend; scene; theme;

  // `handlers` has word(index), region(index) and, to enable the lasso, lasso(indices).
  constructor(element, handlers) {
    Object.assign(this, { element, handlers, lasso: null });
    this.renderer = new CanvasRenderer(createHtml("canvas"));
    [this.backgroundLayer, this.overlayLayer, this.legend] =
      [0, 1, 2].map(() => createSvg("svg", { "font-family": FONT_FAMILY }));
    this.tooltip = createHtml("div", { class: "tip" });
    this.surface = createHtml("div", { class: "surface" }, this.backgroundLayer, this.renderer.canvas,
      this.overlayLayer, this.tooltip);
    element.viewer = this;
    element.classList.add("word-map");
    element.replaceChildren(this.surface, this.legend, this.#createToolbar());
    this.legend.classList.add("legend");
    this.translateButtons({});
    listenForGestures(this.surface, {
      tap: (position, isTouch) => this.#handleTap(position, isTouch),
      drag: (...movement) => this.#handleDrag(...movement),
      release: () => this.#handleRelease(),
      zoom: (factor, position) => this.#updateView(() => this.camera.zoomBy(factor, position)),
      hover: (position) => this.#handleHover(position),
    });
    this.resizeObserver = new ResizeObserver(() => this.#updateView());
    this.resizeObserver.observe(element);
  }

  // The camera is reset only when `scene.key` changes.
  showScene(scene, theme) {
    const previous = this.scene, getTargetIndices = (source) => [...source.chosen, ...source.arrows.flat()];
    const { words, points, isContent } = scene.dots === previous?.dots ? previous : JSON.parse(scene.dots);
    scene = { ...scene, words, points, isContent };
    Object.assign(this, { scene, theme });
    if (scene.key !== previous?.key) this.camera = new Camera(scene.points);
    this.#updateSize();
    if (previous && `${getTargetIndices(scene)}` !== `${getTargetIndices(previous)}`)
      this.camera.revealPoints(getTargetIndices(scene));
    this.element.style.setProperty("--ink", theme.foreground);
    this.element.style.setProperty("--paper", theme.background);
    this.#drawMap();
  }

  // `strings` maps the buttons' English texts to their translations.
  translateButtons(strings) {
    for (const button of this.element.querySelectorAll(".tools button")) {
      const [textContent, title] = button.sourceTexts.map((sourceText) => strings[sourceText] ?? sourceText);
      Object.assign(button, { textContent, title, ariaLabel: title });
    }
  }

  #createToolbar() {
    const createButton = (text, title, onclick) =>
      Object.assign(createHtml("button", { onclick }), { sourceTexts: [text, title] });
    const createSaveHandler = (format) => () => downloadImage(createPrintImage(this.scene, this.camera, this.positions), format);
    this.lassoButton = createButton("Lasso", "Lasso", () => this.#setLasso(this.lasso ? null : []));
    return createHtml("div", { class: "tools" },
      createButton("+", "Zoom in", () => this.#updateView(() => this.camera.zoomBy(1.7, this.#getZoomCenter()))),
      createButton("−", "Zoom out", () => this.#updateView(() => this.camera.zoomBy(1 / 1.7, this.#getZoomCenter()))),
      createButton("All", "Whole map", () => this.#updateView(() => this.camera.reset())),
      ...(this.handlers.lasso ? [this.lassoButton] : []),
      createButton("SVG", "Save as SVG", createSaveHandler("svg")), createButton("PNG", "Save as PNG", createSaveHandler("png")));
  }

  // Return the selected word's position if it is visible. With undefined, the camera zooms about the center.
  #getZoomCenter() {
    const project = this.camera.getProjection();
    return this.scene.chosen.map((index) => project(this.scene.points[index])).find((position) =>
      this.camera.isVisible(position));
  }

  #setLasso(lasso) {
    this.lasso = lasso;
    this.lassoButton.ariaPressed = String(Boolean(lasso));
  }

  // Apply `update` and schedule a redraw, at most one per animation frame.
  #updateView(update) {
    if (!this.scene) return;
    update?.();
    this.tooltip.hidden = true;
    this.frameRequest ||= requestAnimationFrame(() => this.#drawMap());
  }

  #updateSize() {
    const { scene, element } = this, width = element.clientWidth;
    const { elements: entries, height } =
      createLegend(scene.byRegion ? { ...scene, legend: [] } : scene, width, 0, this.theme.foreground);
    this.legend.replaceChildren(...entries);
    this.legend.style.height = `${height}px`;
    this.camera.resize(width, this.surface.clientHeight, scene.closeUp ? 60 : undefined);
  }

  #drawMap() {
    this.frameRequest = cancelAnimationFrame(this.frameRequest);
    this.#updateSize();
    const { scene, camera, renderer } = this;
    this.positions = scene.points.map(camera.getProjection());
    this.labels = placeMapLabels(scene, camera, this.positions, getFontScale());
    this.backgroundLayer.replaceChildren(...createBackgroundLayer(scene, camera));
    const lassoPaths = this.lasso?.length ? [createSvg("path", { d: formatPath(this.lasso), class: "lasso" })] : [];
    this.overlayLayer.replaceChildren(...createOverlayLayer(scene, this.positions, this.labels, this.theme), ...lassoPaths);

    // A click seldom changes the dots, and 50,000 of them are slow to draw.
    const { key, entries, legend, plain, focus, chosen, arrows } = scene,
      [first, last] = [this.positions[0], this.positions.at(-1)];
    const dotsKey = JSON.stringify([key, entries, legend, plain, focus, chosen.length + arrows.length > 0,
      first, last, camera.zoom, camera.width, camera.height, devicePixelRatio]);
    if (dotsKey === this.drawnDotsKey) return;
    this.drawnDotsKey = dotsKey;
    renderer.beginFrame(camera.width, camera.height);
    for (const group of groupDots(scene, camera, this.positions)) renderer.drawDots(group.positions, group);
  }

  #handleDrag(position, dx, dy, isPanning) {
    this.#updateView(() => {
      if (this.lasso && !isPanning) this.lasso.push(position);
      else if (this.camera.is3d && !isPanning) this.camera.rotateBy(dx, dy);
      else this.camera.panBy(dx, dy);
    });
  }

  #handleRelease() {
    if (!this.lasso?.length) return;
    const enclosedIndices = [...this.positions.keys()].filter((index) => isInsidePolygon(this.positions[index], this.lasso));
    this.#updateView(() => this.#setLasso(null));
    if (enclosedIndices.length) this.handlers.lasso(enclosedIndices);
  }

  // Hit-test labels first, then dots within `maxDistance`, then shaded regions.
  #findTargetAt([x, y], maxDistance) {
    const label = this.labels.find(({ box }) => containsPoint(box, [x, y]));
    if (label) return label;
    let index;
    this.positions.forEach(([px, py], candidate) => {
      const distance = Math.hypot(px - x, py - y);
      if (distance < maxDistance) [index, maxDistance] = [candidate, distance];
    });
    if (index !== undefined || !this.scene.byRegion) return { index };
    const project = this.camera.getProjection();
    const containsPointer = ({ outline }) => outline.filter((ring) => isInsidePolygon([x, y], ring.map(project))).length % 2;
    return { region: this.scene.regions.find(containsPointer)?.region };
  }

  #handleTap(position, isTouch) {
    const { index, region } = this.#findTargetAt(position, isTouch ? 12 : 5);
    if (index !== undefined) this.handlers.word(index);
    else if (region !== undefined) this.handlers.region(region);
  }

  #handleHover(position) {
    const { index, region } = position && this.scene ? this.#findTargetAt(position, 5) : {};
    this.surface.style.cursor = this.lasso ? "crosshair" : (index ?? region) === undefined ? "grab" : "pointer";
    this.tooltip.hidden = index === undefined;
    if (index === undefined) return;
    this.tooltip.textContent = this.scene.words[index];
    Object.assign(this.tooltip.style, { left: `${position[0]}px`, top: `${Math.max(position[1] - 34, 0)}px` });
  }
}
