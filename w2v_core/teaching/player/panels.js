// The drawer's panels: a stage's formulas and code, its numbers as tables, and the computational cost.

import { createHtml } from "../../common/js/dom.js";
import { getOneHotValue, getOutputName, getRowName } from "./arithmetic.js";
import { formatInteger, formatPrecise, formatTemplate } from "./shapes.js";

export function createFormulaPanel({ stages, strings, rate }, stage) {
  const { formulas, notes, code } = stages[stage];
  return [
    createHtml("p", { class: "formulas" },
      [...formulas, ...(formulas.join().includes("η") ? [`η = ${rate}`] : [])].map((text) => createHtml("span", {}, text))),
    createHtml("p", {}, notes.join(" ")),
    code.map(([line, text]) => [createHtml("small", {}, formatTemplate(strings.lines, { line })), createHtml("pre", {}, text)]),
  ];
}

// Return tables with every number that the formulas of `stage` use. No column is omitted.
export function getTables(plan, frame, stage) {
  const { strings } = plan, { W, U, b, outputs, pooling, rest } = frame;
  const getRowNames = (table) => frame[table].names.map((_, row) => getRowName(plan, frame, table, row));
  const createVectorTable = (title, rows, values) =>
    values && { title, rows, values, columns: values[0].map((_, j) => `${j + 1}`) };
  const words = frame.inputs.map((index) => plan.sentences[frame.sentence][index]);
  const createOutputTable = (...requestedFields) => {
    const fields = [...requestedFields, "times"].filter((field) =>
      (field === "times" ? outputs.some(({ times }) => times > 1) : field in outputs[0]));
    const titles = { s: strings.score, p: strings.p, y: strings.label, e: strings.error, loss: strings.loss,
      times: strings.times, lnQ: "ln Q" };
    return {
      title: plan.layer, rows: outputs.map((output) => getOutputName(plan, frame, output)),
      columns: fields.map((field) => titles[field]), values: outputs.map((output) => fields.map((field) => output[field])),
    };
  };
  const [h, dh] = [createVectorTable("h", ["h"], [frame.h]), createVectorTable("∂L/∂h", ["h"], [frame.dh])];
  const weights = pooling && createVectorTable("a", ["a"], [pooling]);
  const u = [createVectorTable("W′", getRowNames("U"), U.before), weights,
    pooling && createVectorTable("u", createOutputTable().rows, outputs.map((output) => output.u))];
  const othersLabel = rest?.count && formatTemplate(strings.others, { count: formatInteger(rest.count) });
  const createUpdateTables = (title, table) => frame[table] && [["Δ", "change"], ["m: ", "m"],
    ["√v: ", "v"]].map(([prefix, field]) => createVectorTable(prefix + title, getRowNames(table), frame[table][field]));
  return [
    () => [{ title: "X", rows: words, columns: W.names,
      values: words.map((_, c) => W.names.map((_, row) => getOneHotValue(frame, c, row))) }],
    () => [createVectorTable("E", words, frame.E), h, createVectorTable("W", W.names, W.before)],
    () => [createOutputTable("lnQ", "s", "p", "y", "loss"), h, u,
      b && createVectorTable("b", getRowNames("b"), b.before), rest && createVectorTable("Σ exp(s)", [""], [[rest.total]])],
    () => [createOutputTable("p", "y", "e"), dh, u, othersLabel && createVectorTable("Σ e u", [othersLabel], [rest.dh])],
    () => [createUpdateTables("W", "W"), dh, createUpdateTables("W′", "U"), createUpdateTables("b", "b"),
      createOutputTable("e"), h, weights],
  ][stage]().flat().filter(Boolean);
}

export function createTablesPanel(plan, frame, stage) {
  return createHtml("div", { class: "tables" },
    getTables(plan, frame, stage).map(({ title, rows, columns, values }) => createHtml("table", {},
    createHtml("caption", {}, title),
    createHtml("tr", {}, createHtml("td"), columns.map((name) => createHtml("th", { scope: "col" }, name))),
    rows.map((name, i) => createHtml("tr", {}, createHtml("th", { scope: "row" }, name),
      values[i].map((value) => createHtml("td", { class: value ? "" : "faint" }, formatPrecise(value, 4))))))));
}

export function createCostPanel({ costs, strings, dim, layer, wordOrder }, frame) {
  const width = wordOrder ? frame.h.length : dim, title = createHtml("b"), bars = createHtml("div", { class: "costs" });
  const showCost = (index) => {
    const { words, rows } = costs[index], maxRows = Math.max(...Object.values(rows));
    title.textContent = slider.ariaValueText = formatTemplate(strings.vocabulary, { count: formatInteger(words) });
    bars.replaceChildren(...Object.entries(rows).map(([name, count]) => createHtml("div", { class: name === layer ? "ours" : "" },
      createHtml("span", {}, name), createHtml("b", {}, formatInteger(3 * count * width)),
        createHtml("i", { style: `width:${(100 * count) / maxRows}%` }))));
  };
  const value = costs.findIndex(({ isOurs }) => isOurs);
  const slider = createHtml("input",
    { type: "range", min: 0, max: costs.length - 1, value, oninput: () => showCost(slider.value) });
  showCost(value);
  return [createHtml("label", {}, title, slider), bars,
    createHtml("p", {}, formatTemplate(strings.costDescription, { dim: width })), createHtml("small", {}, strings.depthDescription)];
}
