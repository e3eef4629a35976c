// A ranked list of words, each with a bar for its score.

import { createHtml } from "../../w2v_core/common/js/dom.js";
import { defineComponent } from "./scripts.js";

const formatPercent = (fraction) => `${100 * Math.max(fraction, 0)}%`;

function mount({ data, parentElement, setTriggerValue }) {
  const { strings } = data;
  parentElement.querySelector(".rows").replaceChildren(...data.rows.map(([word, barFraction], index) => {
    const [count, isReliable] = data.counts?.[index] ?? ["", true];
    const [level, symbol, levelName, description] = data.stability[index] ?? [];
    const createButton = (event, attributes, ...children) =>
      createHtml("button", { ...attributes, onclick: () => setTriggerValue(event, { word }) }, children);
    const style = `--bar: ${formatPercent(barFraction)}; --baseline: ${data.baseline === null ? "-9px" : formatPercent(data.baseline)}`;
    return createHtml("span", { class: "row" },
      createButton("clicked", { class: "entry", style, disabled: !data.clickable },
        createHtml("span", { class: "word" }, word),
        createHtml("span", { class: isReliable
          ? "count" : "count rare", title: count && strings.count, "data-rare": strings.rare }, count),
        level && createHtml("span", { class: `stability ${level}`, title: description,
          "aria-label": `${strings.stability}: ${levelName}` },
          symbol, createHtml("span", { class: "level-name" }, levelName)),
        createHtml("span", { class: "score" }, data.texts[index])),
      data.explainable && createButton("why", { class: "why", title: strings.why, "aria-label": `${strings.why} ${word}` }, "?"),
      data.quotable && createButton("quoted",
        { class: "quote", title: strings.quote, "aria-label": `${strings.quotations}: ${word}` }, "”"));
  }));
}

export default defineComponent(mount);
