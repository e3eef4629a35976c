// The losses or a score of several runs, by epoch or by time. Losses that cannot be compared get separate panels.

import { createHtml, downloadFile } from "../../../w2v_core/common/js/dom.js";
import { downloadImage, removeChart, showFigure } from "../../components/plot_chart.js";
import { createSegments } from "./controls.js";

const STREAM_INTERVAL_MS = 350; // between redraws during training, which they would slow
const FONT_SIZE = 12;

function buildLossTraces({ name, colour, loss, overfittingIndex }, x, strings) {
  const createTrace = (kind, dash) => ({ x: loss[x], y: loss[kind], customdata: loss.epoch, mode: "lines",
    name: `${name}: ${strings[kind]}`, line: { color: colour, width: 2, dash },
    hovertemplate: `${name}<br>${strings[kind]}: %{y:.3f}<br>${strings[x]}: %{x:.2f}<extra></extra>` });
  const traces = [createTrace("training", "solid"), createTrace("validation", "dot")];
  if (overfittingIndex === null) return traces;
  return [...traces, { x: [loss[x][overfittingIndex]], y: [loss.validation[overfittingIndex]], mode: "markers+text",
    text: [strings.overfitting], textposition: "top right", cliponaxis: false, showlegend: false, textfont: { color: colour },
    marker: { color: colour, symbol: "triangle-up", size: 11 }, hovertemplate: `${strings.overfittingHelp}<extra></extra>` }];
}

function buildScoreTraces({ name, colour, scores }, x, strings, measure) {
  return scores ? [{ x: scores[x], y: scores[measure], customdata: scores.epoch, mode: "lines+markers", name, line: { color: colour },
    hovertemplate: `${name}<br>${strings[measure]}: %{y:.2f}<br>${strings[x]}: %{x:.2f}<extra></extra>` }] : [];
}

function buildLearningFigure({ runs, panels: lossPanels, epochs, measure, x, strings, message }, fontSize) {
  const isLoss = measure === "loss", panels = isLoss && lossPanels.length ? lossPanels : [""];
  const columns = Math.ceil(Math.sqrt(panels.length)), rows = Math.ceil(panels.length / columns);
  const layout = { font: { size: fontSize }, showlegend: false, uirevision: `${measure} ${x} ${panels}`, annotations: [],
    grid: { rows, columns, pattern: "independent", xgap: 0.22, ygap: 0.36 }, margin: { l: 8, r: 12, t: 20, b: 8 },
    legend: { orientation: "v", x: 1.02, y: 1, yanchor: "top" } };
  const addText = (text, options) => text && layout.annotations.push({ text, showarrow: false, xref: "paper", yref: "paper", ...options });
  const data = panels.flatMap((title, index) => {
    const suffix = index ? index + 1 : "", members = runs.filter(({ panel }) => !isLoss || panel === index);
    const createTitle = (text, isShown) => ({ text: isShown ? text : "", standoff: 4 });
    layout[`xaxis${suffix}`] = { title: createTitle(strings[x], index + columns >= panels.length), rangemode: "tozero",
      ...(x === "epoch" && { autorangeoptions: { include: epochs } }) };
    // A diverging run is clipped at the top, so that it does not flatten the others.
    const initialLoss = Math.max(...members.map(({ loss }) => loss.training[0] ?? 0));
    layout[`yaxis${suffix}`] = { title: createTitle(strings[measure], index % columns === 0),
      ...(isLoss && initialLoss > 0 && { autorangeoptions: { clipmax: 2 * initialLoss } }) };
    if (panels.length > 1) addText(title, { xref: `x${suffix} domain`, yref: `y${suffix} domain`, x: 0.5, y: 1, yanchor: "bottom" });
    return members.toReversed().flatMap((run) => (isLoss ? buildLossTraces : buildScoreTraces)(run, x, strings, measure))
      .map((trace) => ({ ...trace, xaxis: `x${suffix}`, yaxis: `y${suffix}` }));
  });
  if (!data.length) for (const name of ["xaxis", "yaxis"]) layout[name].visible = false;
  addText(message, { x: 0.5, y: 0.5 });
  return { data, layout, clickable: true, config: { modeBarButtons: [["zoomIn2d", "zoomOut2d", "autoScale2d"]] } };
}

export class LearningChart {
  chart = createHtml("div"); cursor = createHtml("div", { class: "cursor" });
  toolbar = createHtml("div", { class: "toolbar" }); legend = createHtml("div", { class: "caption" });
  element = createHtml("div", { class: "learning-chart" }, this.toolbar, createHtml("div", { class: "plot" }, this.chart, this.cursor), this.legend);
  data; onEdit; enlargeButton; epoch = 0; fontScale = 1; #pickers; #language; #timer; #drawTime = 0; #wasStreaming = false;

  constructor({ onEdit, onSeek, enlargeButton }) {
    Object.assign(this, { onEdit, enlargeButton });
    Object.assign(this.chart, { sendEvent: (_, { value }) => onSeek(value), onDraw: () => this.moveCursor(this.epoch) });
  }

  // With `isStreaming`, the redraw may be delayed.
  showChart(data, isStreaming = false) {
    this.data = data;
    if (data.strings.epoch !== this.#language) this.#buildToolbar(data);
    this.#language = data.strings.epoch;
    for (const [name, { show }] of Object.entries(this.#pickers)) show({ value: data[name] });
    this.legend.textContent = this.legend.title = data.legend;
    if (isStreaming && !this.#wasStreaming) this.#drawTime = performance.now(); // the map moves first
    this.#wasStreaming = isStreaming;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#drawTime = performance.now();
      showFigure(this.chart, { ...data.plot, ...buildLearningFigure(this.data, FONT_SIZE * this.fontScale), name: "learning_curves" });
    }, isStreaming ? this.#drawTime + STREAM_INTERVAL_MS - performance.now() : 0);
  }

  // Mark the `epoch` that the map shows, in the first panel, which has the displayed run.
  moveCursor(epoch) {
    this.epoch = epoch;
    const { xaxis, yaxis } = this.chart._fullLayout ?? {}, left = xaxis?.l2p?.(epoch);
    this.cursor.hidden = !(this.data?.x === "epoch" && this.chart.data?.length && left >= 0 && left <= xaxis._length);
    if (!this.cursor.hidden) this.cursor.style.cssText = `translate:${xaxis._offset + left}px ${yaxis._offset}px;height:${yaxis._length}px`;
  }

  remove() {
    clearTimeout(this.#timer);
    removeChart(this.chart);
  }

  #buildToolbar({ pickers }) {
    this.#pickers = Object.fromEntries(pickers.map((picker) => [picker.name, createSegments(picker, (value) => this.onEdit(picker.name, value))]));
    const createDownload = (format) => createHtml("button", { class: "download", onclick: () => (format === "csv"
      ? downloadFile("learning_curves.csv", this.data.csv)
      : downloadImage(this.chart, format, { showlegend: true, width: 1100, height: 550 })) }, format.toUpperCase());
    this.toolbar.replaceChildren(...Object.values(this.#pickers).map(({ element }) => element),
      createHtml("span", { class: "downloads" }, ["png", "svg", "csv"].map(createDownload)), this.enlargeButton);
  }
}
