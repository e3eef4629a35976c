// Draws the network at one stage of one frame, from the one-hot inputs to the output probabilities.

import { createSvg } from "../../common/js/dom.js";
import { getBranchProbability, getInputOrder, getOneHotValue, getOutputName } from "./arithmetic.js";
import { createIcicle } from "./icicle.js";
import { createFittedText, createRect, createText, createVectorStrip, createWire, formatFixed, formatInteger, formatPrecise, formatTemplate, getMaxMagnitude } from "./shapes.js";

export const [LOOK_UP, PREDICT, ERROR, UPDATE] = [1, 2, 3, 4];
export const NETWORK_SIZE = { width: 720, height: 410 };
const TOP = 46, CONTENT_HEIGHT = NETWORK_SIZE.height - TOP - 2, CENTER_Y = TOP + CONTENT_HEIGHT / 2;
const COLUMN_X = { W: 132, h: 256, U: 380, out: 478 }, VECTOR_WIDTH = 92; // each column's left edge, and a vector's width
const MAX_ROW_HEIGHT = 32, GAUGE_WIDTH = 7;

// Return the drawing, and the hit areas of its numbers.
export function drawNetwork(plan, frame, stage) {
  const { strings } = plan, { W, U, outputs } = frame, hitAreas = [];
  const addHitArea = (table, row, columns, x, y, width, height) =>
    hitAreas[hitAreas.push({ table, row, columns, x, y, width, height }) - 1];
  const createStageGroup = (firstStage, ...parts) =>
    createSvg("g", { class: stage < firstStage ? "ahead" : stage === firstStage ? "now" : "" }, parts);
  const weights = [...W.before, ...U.before].flat(); // one colour scale for all, robust to a few large weights
  const scale = Math.min(getMaxMagnitude([weights]),
    1e-12 + (2.5 * weights.reduce((sum, value) => sum + Math.abs(value), 0)) / weights.length);
  const tree = frame.tree && createIcicle(frame.tree,
    { x: COLUMN_X.out + 88, y: TOP, width: NETWORK_SIZE.width - COLUMN_X.out - 88, height: CONTENT_HEIGHT },
    { path: stage >= PREDICT ? frame.path : [], labelWidth: plan.rows.U < 16
      ? 66 : 84, fontSize: Math.min(15, (1.8 * CONTENT_HEIGHT) / (frame.tree.length + 1)), isTable: true });

  const rowLayouts = { W: spaceRowsEvenly(W.rows.length), U: spaceRowsEvenly(U.rows.length) };
  if (tree) { // align each node's row of W′ with the node
    const height = Math.min(MAX_ROW_HEIGHT, CONTENT_HEIGHT / (U.rows.length + 1));
    rowLayouts.U = U.names.map((code) => ({ y: tree.placedBlocks.find((block) => block.code === code).centerY, height }));
  }
  const activeRows = { W: new Set(frame.parts.flat()), U: new Set(outputs.flatMap(({ rows }) => rows)) };

  function drawMatrix(name, firstStage) {
    const { before, change, rows } = frame[name], x = COLUMN_X[name];
    const elements = before.map((values, i) => {
      const { y, height } = rowLayouts[name][i], isUpdated = stage === UPDATE && change[i].some(Boolean);
      const area = addHitArea(isUpdated
        ? `d${name}` : name, i, values.length, x, y - height / 2 + 1, VECTOR_WIDTH, height - Math.min(2, height / 4));
      const isActive = activeRows[name].has(i) && stage >= firstStage;
      return createSvg("g", { class: isActive || isUpdated || stage < firstStage ? "" : "idle" },
        createVectorStrip(area, isUpdated ? values.map((value, j) => value + change[i][j]) : values, scale),
        (isActive || isUpdated) && createRect(x - 1, area.y, VECTOR_WIDTH + 1, area.height,
          `${name === "W" ? "in" : "out"} ring ${isUpdated ? "flash" : ""}`));
    });
    const size = `${formatInteger(plan.rows[name])} × ${formatInteger(before[0].length)}`;
    const isPartial = rows.length < plan.rows[name], gaugeX = name === "W" ? x + VECTOR_WIDTH + 5 : x - 5 - GAUGE_WIDTH;
    // Mark the positions of the drawn rows within the whole matrix.
    const gauge = isPartial && [createRect(gaugeX, TOP, GAUGE_WIDTH, CONTENT_HEIGHT, "zero"),
      rows.map((row) => createRect(gaugeX, TOP + (CONTENT_HEIGHT * row) / plan.rows[name], GAUGE_WIDTH,
        Math.max(1.5, CONTENT_HEIGHT / plan.rows[name]), name === "W" ? "in" : "out"))];
    return [createHeading(x + VECTOR_WIDTH / 2, name === "W" ? "W" : "W′", size), gauge, elements];
  }

  function drawInputs() {
    const count = frame.parts.length, width = Math.min(count, 4) * 14, x = COLUMN_X.W - 4 - width;
    return [createText(COLUMN_X.W - 4, 33, strings.oneHot, "small end"), W.names.map((name, i) => {
      const { y, height } = rowLayouts.W[i],
        area = addHitArea("X", i, count, x, y - height / 2 + 1, width, height - Math.min(2, height / 4));
      const cells = getInputOrder(frame).map((input, c) => {
        const value = getOneHotValue(frame, input, i), left = x + (c * width) / count;
        return [createRect(left, area.y, width / count - 1, area.height, value ? "in" : "zero"),
          count <= 4 && height >= 14 && value % 1 === 0 &&
            createText(left + 6.5, y, `${value}`, value ? "number on" : "number faint")];
      });
      const size = Math.min(16, height * 1.05);
      return [cells, size >= 8 && createFittedText(x - 5, y, name, `end ${activeRows.W.has(i) ? "strong in" : "faint"}`,
        x - 7, size)];
    })];
  }

  function drawVector(table, values, y, size, title) {
    const area = addHitArea(table, 0, values.length, COLUMN_X.h, y - 15, VECTOR_WIDTH, 30);
    return [createText(COLUMN_X.h + VECTOR_WIDTH / 2, y - 28, title, "strong middle"),
      createVectorStrip(area, values, size), createRect(COLUMN_X.h - 1, y - 15, VECTOR_WIDTH + 1, 30, "ring")];
  }

  // Draw one row per output: its score, and its probability as a bar followed by the error.
  function drawOutputs() {
    const isPooled = Boolean(frame.pooling),
      outputLayouts = isPooled ? spaceRowsEvenly(outputs.length, 44) : outputs.map(({ rows, y }) => {
      const { y: centerY, height } = rowLayouts.U[rows[0]],
        isShared = outputs.filter((other) => other.rows[0] === rows[0]).length > 1;
      return isShared ? { y: centerY + (y ? -height : height) / 4, height: height / 2 } : { y: centerY, height };
    });
    const [scoreX, barX, barWidth] = tree
      ? [COLUMN_X.out - 4, COLUMN_X.out + 41, 44] : [COLUMN_X.out + 76, COLUMN_X.out + 126, 66];
    const elements = outputs.map((output, k) => {
      const { y, height } = outputLayouts[k], { p, e, times } = output, barHeight = Math.min(22, height * 0.8),
        top = y - barHeight / 2;
      const size = Math.min(16, height * 1.05), isError = stage >= ERROR;
      const valueX = tree ? barX : barX + barWidth + 2, textAttributes = { "font-size": Math.min(14, size) };
      addHitArea("s", k, 1, scoreX, top, 44, barHeight);
      if (isError) addHitArea("e", k, 1, valueX, top, 44, barHeight);
      addHitArea("p", k, 1, barX, top, isError || tree ? barWidth : barWidth + 46, barHeight);
      const [probability, target] = tree ? [getBranchProbability(output), 1] : [p, output.y];
      const name = (times > 1 ? `${times}× ` : "") + getOutputName(plan, frame, output);
      return [
        isPooled && output.rows.map((row) =>
          createWire(COLUMN_X.U + VECTOR_WIDTH, rowLayouts.U[row].y, COLUMN_X.out + 8, y, "wire")),
        createRect(barX, top, barWidth, barHeight, "zero"),
        isError && createRect(barX + barWidth * Math.min(probability, target), top,
          barWidth * Math.abs(probability - target), barHeight, `gap ${e < 0 ? "plus" : "minus"}`),
        createRect(barX, top, barWidth * probability, barHeight, `bar ${target ? "out" : "other"}`),
        size >= 8 && [
          !tree && createFittedText(COLUMN_X.out + (isPooled ? 10 : 0), y, name, output.y ? "strong out" : "", isPooled
            ? 72 : 80, size),
          createText(scoreX + 22, y, formatFixed(output.s), "number", textAttributes),
          createText(valueX + 22, y, formatFixed(isError ? e : probability), `number ${target ? "strong" : ""}`, textAttributes)],
      ];
    });
    const valueSymbol = stage >= ERROR ? "e" : "p", titles = [
      createText(scoreX + 22, 33, "s", "small middle"),
      createText(barX + barWidth / 2, 33, tree && stage >= ERROR ? valueSymbol : strings.probability, "small middle"),
      !tree && createText(barX + barWidth + 24, 33, valueSymbol, "small middle")];
    const inactiveLabels = !tree && !isPooled && U.names.map((name, i) =>
      !activeRows.U.has(i) && createFittedText(COLUMN_X.out, rowLayouts.U[i].y, name, "faint", 80, 16));
    return [titles, inactiveLabels, elements];
  }

  const createWires = (name, y, className, getAttributes = (_) => ({})) => [...activeRows[name]].map((i) => name === "W"
    ? createWire(COLUMN_X.W + VECTOR_WIDTH, rowLayouts.W[i].y, COLUMN_X.h, y, className, getAttributes(i))
      : createWire(COLUMN_X.h + VECTOR_WIDTH, y, COLUMN_X.U, rowLayouts.U[i].y, className, getAttributes(i)));
  const sumRowError = (i) => outputs.reduce((sum, { rows, e, times }) => sum + (rows.includes(i) ? e * times : 0), 0);
  const getErrorAttributes = (i) => ({ "stroke-width": 1 + 5 * Math.min(1, Math.abs(sumRowError(i))),
    style: `stroke:var(--${sumRowError(i) < 0 ? "plus" : "minus"})` });
  const [hiddenY, gradientY] = [CENTER_Y - 34, CENTER_Y + 50], isBackward = stage >= ERROR;
  addHitArea("L", 0, 1, COLUMN_X.h - 6, TOP + CONTENT_HEIGHT - 30, VECTOR_WIDTH + 12, 26);
  const drawing = [
    !isBackward && [createStageGroup(LOOK_UP, createWires("W", hiddenY, "wire in")),
      createStageGroup(PREDICT, createWires("U", hiddenY, "wire out"))],
    isBackward && createStageGroup(ERROR, createWires("U", gradientY, "wire back", getErrorAttributes),
      createWires("W", gradientY, "wire back in")),
    createStageGroup(0, drawInputs()), drawMatrix("W", LOOK_UP), drawMatrix("U", PREDICT), tree?.drawing,
    createStageGroup(LOOK_UP, drawVector("h", frame.h, hiddenY, scale, "h")),
    createStageGroup(PREDICT, drawOutputs(), createText(COLUMN_X.h + VECTOR_WIDTH / 2, TOP + CONTENT_HEIGHT - 17,
      `${strings.loss} ${formatFixed(frame.loss)}`, "strong middle loss"),
      frame.rest?.count && createText(NETWORK_SIZE.width, 12,
        `${formatTemplate(strings.others, { count: formatInteger(frame.rest.count) })}: p = ${formatPrecise(frame.rest.p)}`, "small end")),
    isBackward && createStageGroup(ERROR,
      drawVector("dh", frame.dh, gradientY, Math.max(getMaxMagnitude([frame.dh]), scale / 4), "∂L/∂h")),
  ];
  const firstStages = { h: LOOK_UP, s: PREDICT, p: PREDICT, L: PREDICT, dh: ERROR };
  return { drawing, hitAreas: hitAreas.filter(({ table }) => stage >= (firstStages[table] ?? 0)) };
}

function spaceRowsEvenly(count, maxHeight = MAX_ROW_HEIGHT) {
  const height = Math.min(maxHeight, CONTENT_HEIGHT / count);
  return Array.from({ length: count }, (_, i) => ({ y: CENTER_Y + height * (i + 0.5 - count / 2), height }));
}

const createHeading = (x, name, size) => [createText(x, 13, name, "title middle"), createText(x, 33, size, "small middle")];

export const createCellOutline = ({ x, y, width, height, columns }, column, className) =>
  createRect(x + (column * width) / columns - 0.5, y, Math.max(2, width / columns), height, className);
