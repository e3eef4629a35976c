// Labels as many points of a chart's first trace as fit. `figure.labels` has the texts.

import { measureTextWidth } from "../../w2v_core/common/js/fonts.js";
import { containsPoint, createBox, createOffsets, LabelPlacer } from "../../w2v_core/common/js/label_placer.js";

const MAX_LABELS = 110;
const LABEL_SIZE = 14;
const ADJACENT_DISTANCE = 5; // pixels from its point; a more distant label gets a leader line
const LABEL_OFFSETS = createOffsets(ADJACENT_DISTANCE, 24, 44);

// Return Plotly annotations. Earlier points have priority.
export function createLabelAnnotations(chart) {
  const { x, y, text } = chart.figure.data[0];
  const { xaxis, yaxis } = chart._fullLayout;
  const { background, text: color, font } = chart.theme;
  const positions = x.map((_, index) => [xaxis.l2p(x[index]), yaxis.l2p(y[index])]);
  const placer = new LabelPlacer({ left: 0, top: 0, right: xaxis._length, bottom: yaxis._length });
  for (const position of positions) placer.reserveBox(createBox(position, 3));

  const annotations = [];
  for (const [index, position] of positions.entries()) {
    if (annotations.length >= MAX_LABELS || !containsPoint(placer.bounds, position)) continue;
    const width = measureTextWidth(chart.figure.labels[index], LABEL_SIZE, false, font);
    const placement = placer.placeLabel(position, [width / 2 + 2, LABEL_SIZE / 2 + 2], LABEL_OFFSETS);
    if (!placement) continue;
    const [ax, ay] = [placement.x - position[0], placement.y - position[1]], [, , distance] = placement.offset;
    const anchoring = distance > ADJACENT_DISTANCE
      ? { ax, ay, arrowhead: 0, arrowwidth: 1, arrowcolor: "#8b929c" }
      : { showarrow: false, xshift: ax, yshift: -ay, xanchor: "center", yanchor: "middle" };
    annotations.push({
      x: x[index], y: y[index], text: text[index], name: String(index), captureevents: chart.figure.clickable,
      font: { size: LABEL_SIZE, color, shadow: `0 0 3px ${background}, 0 0 3px ${background}` }, ...anchoring,
    });
  }
  return annotations.reverse(); // so that earlier labels are drawn over the leader lines of later ones
}
