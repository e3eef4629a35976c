// A Plotly chart as a component of its own.

import { createHtml } from "../../w2v_core/common/js/dom.js";
import { removeChart, showFigure } from "./plot_chart.js";
import { defineComponent } from "./scripts.js";

function mount({ data, parentElement, setTriggerValue }) {
  const chart = parentElement.querySelector(".chart") ?? parentElement.appendChild(createHtml("div"));
  chart.style.height ||= `${data.height}px`; // reserves the space until it is drawn
  chart.sendEvent = setTriggerValue;
  showFigure(chart, data);
  return () => removeChart(chart);
}

export default defineComponent(mount);
