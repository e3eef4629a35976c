// The plots beside the network: the vectors, the forces on them, and the loss curve.

import { createSvg } from "../../common/js/dom.js";
import { createBox, LabelPlacer } from "../../common/js/label_placer.js";
import { getRowName } from "./arithmetic.js";
import { ERROR, LOOK_UP, UPDATE } from "./network.js";
import { createRect, createText, estimateTextWidth, formatPrecise, formatTemplate, truncateText } from "./shapes.js";

export const [PLOT_SIZE, CURVE_SIZE] = [{ width: 320, height: 300 }, { width: 320, height: 80 }];
const FONT_SIZE = 16, MARGIN = 26, ARROW_LENGTH = 42; // the longest arrow is magnified to about ARROW_LENGTH
const LABEL_GAP = 6, LABEL_HALF_HEIGHT = 7, LINE_HEIGHT = 15;
// Left or right of the point, and up to two lines above or below it.
const LABEL_OFFSETS = [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [-1, 1], [1, 1], [-1, -1], [0, -2], [0, 2], [1, -2], [-1, 2]]
  .map(([dx, lines]) => [dx, (lines * LINE_HEIGHT) / (LABEL_HALF_HEIGHT + LABEL_GAP), LABEL_GAP]);

export function drawVectorPlot(plan, frame, stage) {
  const { inputs, outputs, h } = frame.points, { strings } = plan, height = PLOT_SIZE.height - 36;
  const points = [...inputs, ...outputs], getExtent = (axis) => Math.max(1e-9, ...points.map((point) => Math.abs(point[axis])));
  // Quantize the scale, so that it does not jitter between frames.
  const maxScale = Math.min((PLOT_SIZE.width / 2 - MARGIN) / getExtent(0), (height / 2 - MARGIN / 2) / getExtent(1));
  const scale = 1.1 ** Math.floor(Math.log(maxScale) / Math.log(1.1));
  const toPixels = (x, y) => [PLOT_SIZE.width / 2 + scale * x, height / 2 - scale * y];
  const getPosition = (point) => (stage === UPDATE ? toPixels(point[2], point[3]) : toPixels(point[0], point[1]));
  const maxUpdateLength = Math.max(1e-9, ...points.map(([x, y, toX, toY]) => scale * Math.hypot(toX - x, toY - y)));
  const magnification = [1000, 500, 200, 100, 50, 20, 10, 5, 2].find((factor) =>
    factor * maxUpdateLength <= 1.5 * ARROW_LENGTH) ?? 1;

  const createArrow = ([x, y, toX, toY], className) => {
    const [left, top] = toPixels(x, y), [dx, dy] = [toX - x, y - toY].map((delta) => delta * scale * magnification),
      length = Math.hypot(dx, dy);
    const transform = `translate(${left} ${top})rotate(${(Math.atan2(dy, dx) * 180) / Math.PI})`;
    return length > 7 && createSvg("path", { d: `M0 0H${length}m-6 -4l6 4l-6 4`, transform, class: `arrow ${className}` });
  };
  const forces = stage >= ERROR && frame.outputs.flatMap(({ rows, e }) => rows.map((row) => createSvg("path", {
    d: `M${toPixels(h[0], h[1])}L${getPosition(outputs[row])}`, class: `force ${e < 0 ? "plus" : "minus"}`,
      "stroke-width": 0.6 + 4 * Math.abs(e),
  })));

  const sentence = plan.sentences[frame.sentence], inputWords = frame.inputs.map((index) => sentence[index]);
  const targetRows = frame.outputs.filter(({ y }) => y || !frame.rest).flatMap(({ rows }) => rows);
  const labelledPoints = [
    ...plan.words.map((word, i) => ({ word, point: inputs[i], className: `in ${inputWords.includes(word) ? "strong" : ""}` })),
    ...[...new Set(targetRows)].map((row) =>
      ({ word: getRowName(plan, frame, "U", row), point: outputs[row], className: "out small" })),
  ];
  const placer = new LabelPlacer({ left: 0, top: 0, right: PLOT_SIZE.width, bottom: height - 2 });
  for (const point of inputs) placer.reserveBox(createBox(getPosition(point), 3));
  const labels = labelledPoints.map(({ word, point, className }) => {
    const text = truncateText(word, 8), [x, y] = getPosition(point),
      textWidth = FONT_SIZE * estimateTextWidth(text) * (className.includes("small") ? 0.85 : 1);
    const placement = placer.placeLabel([x, y - 1], [textWidth / 2, LABEL_HALF_HEIGHT], LABEL_OFFSETS); // glyphs lie a pixel above y
    return placement && createText(placement.box.left, placement.y + 1, text, `halo ${className}`);
  });

  const [hX, hY] = toPixels(h[0], h[1]);
  const notes = [stage === UPDATE && `→ ${formatTemplate(strings.arrows, { times: magnification })}`,
    plan.dim > 2 && strings.flattened].filter(Boolean);
  const legend = [["●", "in", strings.inputVectors], ["■", "out", strings.outputVectors], ["━", "plus", strings.pull],
    ["┅", "minus", strings.push]];
  return [
    createRect(0.5, 0.5, PLOT_SIZE.width - 1, height, "frame"),
    createSvg("path", { d: `M0 ${height / 2}H${PLOT_SIZE.width}M${PLOT_SIZE.width / 2} 0V${height}`, class: "axis" }),
    forces,
    outputs.map(getPosition).map(([x, y], row) =>
      createRect(x - 4, y - 4, 8, 8, `out ${targetRows.includes(row) ? "" : "idle"}`)),
    inputs.map(getPosition).map(([cx, cy]) => createSvg("circle", { cx, cy, r: 5, class: "in" })),
    stage === UPDATE && [inputs.map((point) => createArrow(point, "in")), outputs.map((point) => createArrow(point, "out"))],
    labels,
    stage >= LOOK_UP && [createSvg("circle", { cx: hX, cy: hY, r: 8, class: "hidden" }),
      createText(hX, hY, "h", "number strong")],
    createSvg("text", { x: 0, y: height + 12, class: "small" },
      legend.map(([symbol, className, text]) => [createSvg("tspan", { class: className }, symbol), ` ${text}\u2002`])),
    createText(0, height + 28, notes.join(" · "), "small"),
  ];
}

export function drawLossCurve({ strings }, curve, step) {
  const points = curve.filter(([pointStep]) => pointStep <= step), top = 20, { width, height } = CURVE_SIZE;
  const maxLoss = Math.max(1e-9, ...points.map(([, loss]) => loss)), lastStep = Math.max(30, step);
  const vertices = points.map(([pointStep, loss]) =>
    `${2 + ((width - 4) * pointStep) / lastStep} ${height - 2 - ((height - top - 4) * loss) / maxLoss}`);
  return [
    createSvg("path", { d: `M1 ${top}V${height - 1}H${width}`, class: "axis" }),
    vertices.length && [createSvg("path", { d: `M${vertices.join("L")}h0`, class: "curve" }),
      createText(0, 9, formatTemplate(strings.curve, { loss: formatPrecise(points.at(-1)[1]) }), "small")],
  ];
}
