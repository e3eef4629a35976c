// SVG shapes, and formatting of numbers and text.

import { createSvg } from "../../common/js/dom.js";

const COLOUR_LEVELS = 10; // on each side of zero

export const createRect = (x, y, width, height, className, attributes = {}) =>
  createSvg("rect", { x, y, width, height, class: className, ...attributes });
export const createText = (x, y, text, className = "", attributes = {}) =>
  createSvg("text", { x, y, class: className, ...attributes }, text);
export const createWire = (x, y, toX, toY, className, attributes = {}) =>
  createSvg("path", { d: `M${x} ${y}C${(x + toX) / 2} ${y} ${(x + toX) / 2} ${toY} ${toX} ${toY}`, class: className,
    ...attributes });

export const formatTemplate = (template, values) => template.replace(/\{(\w+)\}/g, (_, name) => values[name]);
export const formatInteger = (count) => count.toLocaleString("en");
export const formatFixed = (value) =>
  value.toFixed(Math.abs(value) < 9.995 ? 2 : 1).replace(/^-(?=[0.]+$)/, "").replace("-", "−");
export const formatPrecise = (value, digits = 3) => `${+value.toPrecision(digits)}`.replace(/^-/, "−");
export const getMaxMagnitude = (rows) => rows.flat().reduce((maximum, value) => Math.max(maximum, Math.abs(value)), 1e-12);

// Estimate the width in ems. Measuring would force a reflow for each word.
export const estimateTextWidth = (text) => [...text].reduce((sum, character) => sum + (character > "\u2e7f" ? 1 : 0.56), 0);

export function truncateText(text, maxWidth) {
  const characters = [...text];
  while (characters.length > 1 && estimateTextWidth(characters.join("")) > maxWidth) characters.splice(-2, 2, "…");
  return characters.join("");
}

// Return a text element that fits `maxWidth`, by reducing its font size and only then truncating it.
export function createFittedText(x, y, text, className, maxWidth, maxFontSize) {
  const size = Math.min(maxFontSize, Math.max(11, maxWidth / estimateTextWidth(text)));
  return createText(x, y, truncateText(text, maxWidth / size + 0.01), className, { "font-size": size });
}

// Draw a vector as coloured cells. Cells of one colour share a path, since there may be hundreds.
export function createVectorStrip({ x, y, width, height }, values, scale, formatValue = formatFixed) {
  const cellWidth = width / values.length, gap = cellWidth > 8 ? 1 : 0, paths = new Map();
  values.forEach((value, i) => {
    const level = Math.round(COLOUR_LEVELS * Math.max(-1, Math.min(1, value / scale)));
    paths.set(level, `${paths.get(level) ?? ""}M${x + i * cellWidth} ${y}h${cellWidth - gap}v${height}h${gap - cellWidth}z`);
  });
  const colours = [...paths].map(([level, d]) => createSvg("path", {
    d, class: level > 0 ? "plus" : level ? "minus" : "zero", "fill-opacity": level
      ? 0.08 + (0.6 * Math.abs(level)) / COLOUR_LEVELS : undefined,
  }));
  const texts = values.map(formatValue),
    hasSpace = height >= 13 && texts.every((text) => 14 * estimateTextWidth(text) <= cellWidth + 1);
  return [colours, hasSpace && texts.map((text, i) => createText(x + (i + 0.5) * cellWidth, y + height / 2, text, "number"))];
}
