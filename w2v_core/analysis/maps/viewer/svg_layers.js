// Builds the map's SVG layers and its exported image. On screen the dots are drawn on a canvas instead, since there
// may be 50,000.

import { createSvg, downloadFile, formatPath } from "../../../common/js/dom.js";
import { FONT_FAMILY, measureTextWidth, scratchContext } from "../../../common/js/fonts.js";
import { placeMapLabels } from "./labels.js";

const HIGHLIGHT_COLOUR = "#e08600";
const MAX_UNFADED_DOTS = 300; // so few grey dots occlude no others, and each has a label
const LINK_ATTRIBUTES = { class: "link", stroke: "#8b929c", "stroke-width": 1.3, opacity: 0.7 };
const PRINT_THEME = { background: "#ffffff", foreground: "#1b1d22" };
const PRINT_WIDTH = 3_600; // pixels: 30 cm at 300 dpi

function mixColours(colour, other, fraction) {
  const parseChannels = (text) => {
    scratchContext.fillStyle = text; // normalizes any opaque CSS colour to #rrggbb
    return [1, 3, 5].map((offset) => parseInt(String(scratchContext.fillStyle).slice(offset, offset + 2), 16));
  };
  const [from, to] = [parseChannels(colour), parseChannels(other)];
  return `rgb(${from.map((value, channel) => Math.round(value + fraction * (to[channel] - value)))})`;
}

const createLine = (from, to, attributes) => createSvg("line", { x1: from[0], y1: from[1], x2: to[0], y2: to[1], ...attributes });

// Return the region outlines and links, which are drawn below the dots.
export function createBackgroundLayer(scene, camera) {
  const project = camera.getProjection();
  const focus = new Set(scene.focus), isInFocus = (link) => !focus.size || link.some((end) => focus.has(end));
  const links = scene.links.filter(isInFocus).map((link) =>
    createLine(...link.map((end) => project(scene.points[end])), LINK_ATTRIBUTES));
  const areas = (scene.byRegion ? scene.regions : []).filter(({ outline }) => outline.length).map(({ outline, region }) => {
    const { colour } = scene.legend[region], d = outline.map((ring) => `${formatPath(ring.map(project))}Z`);
    const attributes = { "fill-opacity": 0.1, "stroke-opacity": 0.45, "fill-rule": "evenodd", "stroke-linejoin": "round" };
    return createSvg("path", { d: d.join(""), fill: colour, stroke: colour, ...attributes });
  });
  return [...areas, ...links];
}

// Group the visible dots by style, with the out-of-focus groups first.
export function groupDots(scene, camera, positions) {
  const focus = new Set(scene.focus), hasHighlight = scene.chosen.length + scene.arrows.length > 0;
  const radius = Math.max(1, Math.min(4.5, (120 / Math.sqrt(positions.length)) * camera.zoom ** 0.4));
  const groups = [0.12, hasHighlight ? 0.4 : 0.8].flatMap((opacity, focusLevel) => [scene.plain, ...scene.legend].map(
    ({ colour, label, radius: minRadius = 0 }, entry) =>
      ({ colour, opacity: opacity * (label && !entry ? (scene.words.length > MAX_UNFADED_DOTS ? 0.3 : 0.8) : 1),
        radius: Math.max(radius, minRadius * focusLevel), positions: [] })));
  positions.forEach((position, index) => {
    const focusLevel = Number(!focus.size || focus.has(index)), entry = 1 + (scene.entries[index] ?? -1);
    if (camera.isVisible(position)) groups[focusLevel * (1 + scene.legend.length) + entry].positions.push(position);
  });
  return groups.filter((group) => group.positions.length);
}

function createArrow(start, end) {
  const angle = Math.atan2(end[1] - start[1], end[0] - start[0]);
  const getPointBehindTip = (length, rotation = 0) => [0, 1].map((axis) =>
    end[axis] - 6 * Math.cos(angle - (axis * Math.PI) / 2) - length * Math.cos(angle + rotation - (axis * Math.PI) / 2));
  const head = createSvg("path", { d: `${formatPath([getPointBehindTip(13, 0.4), getPointBehindTip(0), getPointBehindTip(13, -0.4)])}Z`, fill: HIGHLIGHT_COLOUR });
  return createSvg("g", { class: "arrow" },
    createLine(start, getPointBehindTip(8), { stroke: HIGHLIGHT_COLOUR, "stroke-width": 2.5 }), head);
}

// The halo is a separate element, because not every SVG program supports `paint-order`.
function createHaloText(lines, x, y, size, attributes, { background }) {
  const createRows = (extraAttributes) => lines.map((text, row) =>
    createSvg("text", { x, y: y + size * (0.35 + 1.1 * (row - (lines.length - 1) / 2)), ...extraAttributes }, text));
  const halo = { fill: background, stroke: background, "stroke-width": 4, "stroke-linejoin": "round", opacity: 0.85 };
  return createSvg("g", { "font-size": size, "text-anchor": "middle", ...attributes },
    createRows({ ...halo, "aria-hidden": true }), createRows({ class: "name" }));
}

export function createOverlayLayer(scene, positions, labels, theme) {
  const createDotFactory = (r, className) => (index) =>
    createSvg("circle", { class: className, cx: positions[index][0], cy: positions[index][1], r, fill: HIGHLIGHT_COLOUR,
      stroke: theme.foreground });
  const spokes = scene.chosen.flatMap((from) =>
    scene.near.map((to) => createLine(positions[from], positions[to], { stroke: HIGHLIGHT_COLOUR, opacity: 0.55 })));
  const leaders = labels.filter(({ leaderStart }) => leaderStart).map(({ leaderStart, box }) => {
    const edge = [Math.max(box.left, Math.min(box.right, leaderStart[0])),
      Math.max(box.top, Math.min(box.bottom, leaderStart[1]))];
    return createLine(leaderStart, edge,
      { stroke: theme.foreground, opacity: 0.4, "stroke-dasharray": scene.links.length ? "2 2" : "none" });
  });
  const hasHighlight = labels.some(({ kind }) => kind === "lit");
  const texts = labels.map(({ kind, lines, x, y, size, isBold, region }) => {
    const isTinted = region !== undefined && scene.byRegion;
    const fill = isTinted ? mixColours(scene.legend[region].colour, theme.foreground, 0.45) : theme.foreground;
    const opacity = hasHighlight && kind !== "lit" ? 0.75 : 1;
    return createHaloText(lines, x, y, size, { class: kind, fill, opacity, "font-weight": isBold ? 700 : 400 }, theme);
  });
  return [...spokes, ...leaders, ...scene.arrows.map(([from, to]) => createArrow(positions[from], positions[to])),
    ...[...scene.near, ...scene.arrows.flat()].map(createDotFactory(4, "near")),
      ...scene.chosen.map(createDotFactory(7, "chosen")), ...texts];
}

// Lay out the legend's entries in rows of `width` pixels, and return the elements and their height.
export function createLegend({ legend, plain }, width, top, foreground) {
  const entries = [...legend, ...(plain.label ? [plain] : [])];
  let [x, y] = [12, top + 14];
  const elements = entries.map(({ label, colour }) => {
    const entryWidth = 16 + measureTextWidth(label, 13);
    if (x > 12 && x + entryWidth > width) [x, y] = [12, y + 20];
    const entry = createSvg("g", { class: "entry", "font-size": 13 },
      createSvg("circle", { cx: x + 5, cy: y - 4, r: 5, fill: colour }),
        createSvg("text", { x: x + 15, y, fill: foreground }, label));
    x += entryWidth + 18;
    return entry;
  });
  return { elements, height: entries.length ? y - top + 8 : 0 };
}

// Return the current view as an SVG on white, with its legend and caption below. No label covers a dot.
export function createPrintImage(scene, camera, positions) {
  const { height } = camera, labels = placeMapLabels(scene, camera, positions, 1, true);
  const left = Math.floor(Math.min(0, ...labels.map(({ box }) => box.left)));
  const width = Math.ceil(Math.max(camera.width, ...labels.map(({ box }) => box.right))) - left;
  const dots = groupDots(scene, camera, positions).map(({ colour, opacity, radius, positions }) =>
    createSvg("g", { fill: colour, "fill-opacity": opacity },
      positions.map(([cx, cy]) => createSvg("circle", { cx, cy, r: radius }))));
  const { elements: legend, height: legendHeight } = createLegend(scene, width, height + 4, PRINT_THEME.foreground);
  const size = Math.min(13, (13 * (width - 24)) / measureTextWidth(scene.caption, 13)), totalHeight = height + legendHeight + 32;
  return createSvg("svg", { width, height: totalHeight, viewBox: `0 0 ${width} ${totalHeight}`, "font-family": FONT_FAMILY },
    createSvg("rect", { width, height: totalHeight, fill: PRINT_THEME.background }),
    createSvg("svg", { x: -left, width: camera.width, height }, createBackgroundLayer(scene, camera), dots),
    createSvg("svg", { width, height, viewBox: `${left} 0 ${width} ${height}` },
      createOverlayLayer(scene, positions, labels, PRINT_THEME)),
    legend, createSvg("text", { x: 12, y: totalHeight - 10, "font-size": size, fill: "#555" }, scene.caption));
}

export async function downloadImage(svgImage, format) {
  // XML cannot represent most control characters.
  const text = new XMLSerializer().serializeToString(svgImage).replace(/(?![\t\n\r])[\p{Cc}\ufffe\uffff]/gu, "\ufffd");
  let file = new Blob([text], { type: "image/svg+xml" });
  if (format === "png") {
    const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(text.toWellFormed())}` });
    await image.decode();
    const canvas = new OffscreenCanvas(PRINT_WIDTH, Math.round((PRINT_WIDTH * image.height) / image.width));
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    file = await canvas.convertToBlob();
  }
  downloadFile(`map.${format}`, file);
}
