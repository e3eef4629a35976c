// Draws a figure with Plotly.react in the page's theme, and updates its labels after each zoom.

import { createHtml } from "../../w2v_core/common/js/dom.js";
import { createLabelAnnotations } from "./plot_labels.js";

export function loadPlotly(path) {
  window.plotlyPromise ??= new Promise((resolve, reject) => {
    // Resolve against the initial URL, as Streamlit's own scripts do: only the browser knows a proxy's path prefix.
    const src = new URL(path, performance.getEntriesByType("navigation")[0].name);
    const script = createHtml("script", { src });
    script.onload = () => resolve(window.Plotly);
    script.onerror = reject;
    document.head.append(script);
  });
  return window.plotlyPromise;
}

function readTheme(element) {
  const style = getComputedStyle(element);
  const getVariable = (name) => style.getPropertyValue(`--st-${name}`).trim();
  return { text: getVariable("text-color"), background: getVariable("background-color"), font: getVariable("font") };
}

function createTemplate({ text, background, font }) {
  const axis = {
    gridcolor: "rgba(128,128,128,0.18)", zeroline: false, automargin: true, title: { standoff: 12 },
  };
  return {
    data: { heatmap: [{ textfont: { color: text } }] },
    layout: {
      font: { family: font, size: 14, color: text },
      paper_bgcolor: background,
      plot_bgcolor: background,
      margin: { l: 8, r: 8, t: 8, b: 8 },
      xaxis: axis,
      yaxis: axis,
      hovermode: "closest",
      hoverlabel: { bgcolor: background, font: { color: text, size: 14 } },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      modebar: { bgcolor: "rgba(0,0,0,0)", color: "#8b929c", activecolor: text },
    },
  };
}

const NARROW_WIDTH = 560; // pixels
const isNarrow = (chart) => chart.clientWidth < NARROW_WIDTH;

// Merge `changes` into `target` recursively. Changes to an array are keyed by index.
function mergeChanges(target, changes) {
  for (const [key, value] of Object.entries(changes)) {
    const isNested = value?.constructor === Object && target[key] instanceof Object;
    target[key] = isNested ? mergeChanges(target[key], value) : value;
  }
  return target;
}

// Return a copy of the figure, since Plotly mutates it. A narrow chart gets the changes in `figure.narrow`.
function adaptFigure(chart) {
  const figure = structuredClone(chart.figure);
  chart.wasNarrow = isNarrow(chart);
  if (matchMedia("(pointer: coarse)").matches) figure.layout.dragmode = false; // so that a touch scrolls the page
  return chart.wasNarrow ? mergeChanges(figure, figure.narrow ?? {}) : figure;
}

const getAnnotations = (chart) => [...(chart.figure.layout.annotations ?? []), ...createLabelAnnotations(chart)];

// Return the state, other than the figure, on which the label positions depend.
function getViewKey({ _fullLayout: { xaxis, yaxis } }) {
  return JSON.stringify([xaxis, yaxis].map((axis) => [axis?.range, axis?._length]));
}

async function updateLabels(chart) {
  if (chart.figure.labels && chart.isConnected) await window.Plotly.relayout(chart, { annotations: getAnnotations(chart) });
}

// Run tasks in sequence, since Plotly's calls do not wait for each other.
function enqueueTask(chart, task) {
  chart.pendingTasks = (chart.pendingTasks ?? Promise.resolve()).then(() => task(chart)).catch(console.error);
}

function addListeners(chart) {
  const sendClick = (event, value) =>
    value !== undefined && chart.figure.clickable && chart.sendEvent(event, { value });
  chart.on("plotly_click", ({ points }) => sendClick("clicked", points[0].customdata));
  chart.on("plotly_clickannotation", ({ annotation }) =>
    sendClick("clicked", chart.figure.data[0].customdata[annotation.name]));
  chart.on("plotly_relayout", (change) => {
    if (!("annotations" in change)) enqueueTask(chart, updateLabels);
  });
  chart.on("plotly_afterplot", () => chart.onDraw?.());
  chart.resizeObserver = new ResizeObserver(() => {
    const { width, height } = chart._fullLayout ?? {};
    if (!chart.clientWidth || (chart.clientWidth === width && chart.clientHeight === height)) return;
    window.Plotly.Plots.resize(chart);
    if (chart.figure.narrow && chart.wasNarrow !== isNarrow(chart)) enqueueTask(chart, drawChart);
  });
  chart.resizeObserver.observe(chart);
}

async function drawChart(chart) {
  const Plotly = await loadPlotly(chart.figure.plotly);
  if (!chart.isConnected) return;
  const { config, labels, name, strings } = chart.figure;
  const { data, layout, frames, height } = adaptFigure(chart);
  if (height) chart.style.height = `${height}px`;
  chart.theme = readTheme(chart);
  // If the view is unchanged, as after a click, the points and the labels are drawn in one call.
  const isViewUnchanged = labels && chart.layout && chart.layout.uirevision === layout.uirevision;
  const viewKey = isViewUnchanged && getViewKey(chart);
  if (isViewUnchanged) layout.annotations = getAnnotations(chart);
  const svgButton = { name: "toSvg", title: strings["Download plot as an SVG"], icon: Plotly.Icons.disk, click: () => downloadImage(chart, "svg") };
  await Plotly.react(chart, {
    data,
    frames,
    layout: { ...layout, template: createTemplate(chart.theme), selectionrevision: Date.now() },
    config: {
      displaylogo: false,
      toImageButtonOptions: { filename: name, scale: 2 },
      doubleClick: "autosize",
      showTips: false,
      locale: "page",
      locales: { page: { dictionary: strings } },
      ...config,
      modeBarButtons: (config?.modeBarButtons ?? [["toImage", "zoomIn2d", "zoomOut2d", "autoScale2d"]])
        .map((group) => group.flatMap((button) => (button === "toImage" ? [button, svgButton] : [button]))),
    },
  });
  if (!chart._fullLayout) return; // it was removed meanwhile
  if (!chart.resizeObserver) addListeners(chart);
  chart.onDraw?.();
  if (chart.clientWidth && chart.clientHeight !== chart._fullLayout.height) await Plotly.Plots.resize(chart);
  if (chart._fullLayout && viewKey !== getViewKey(chart)) await updateLabels(chart);
}

// Draw `figure` in the element `chart`, unless it is unchanged. Without a `height`, it fills the element.
export function showFigure(chart, figure) {
  chart.classList.add("chart");
  chart.dataset.chart = figure.name;
  const dataKey = JSON.stringify([figure, readTheme(chart)]);
  if (dataKey === chart.drawnDataKey) return;
  chart.drawnDataKey = dataKey;
  enqueueTask(chart, () => dataKey === chart.drawnDataKey && drawChart(Object.assign(chart, { figure })));
}

// Save the chart as it is displayed, with `layoutChanges`.
export function downloadImage(chart, format, layoutChanges = {}) {
  const layout = { ...chart.layout, width: chart.clientWidth, height: chart.clientHeight, ...layoutChanges };
  return window.Plotly.downloadImage({ data: chart.data, layout },
    { format, filename: chart.figure.name, width: layout.width, height: layout.height, scale: format === "png" ? 2 : 1 });
}

export function removeChart(chart) {
  chart.resizeObserver?.disconnect();
  chart.resizeObserver = chart.drawnDataKey = undefined;
  window.Plotly?.purge(chart);
}
