// The hyperparameter controls. They display the server's settings, and own only a gesture in progress.

import { createHtml } from "../../../w2v_core/common/js/dom.js";
import { showFigure } from "../../components/plot_chart.js";

const formatNumber = (value) => (typeof value === "number" ? value.toFixed(8).replace(/\.?0+$/, "") : value ?? "");
let popoverCount = 0;

function createPopover(buttonAttributes, buttonText, ...contents) {
  const id = `train-popover-${popoverCount++}`;
  return [createHtml("button", { popovertarget: id, ...buttonAttributes }, buttonText),
    createHtml("div", { id, popover: "" }, contents)];
}

// Each builder returns an element, and a function that shows a control's data in it.
export function createSegments({ name, label, options }, onEdit) {
  const inputs = options.map(([value]) => createHtml("input", { type: "radio", name, value, onchange: () => onEdit(value) }));
  const element = createHtml("div", { class: "segments", role: "radiogroup", "aria-label": label },
    options.map(([, text], index) => createHtml("label", {}, inputs[index], text)));
  return { element, show: ({ value, isDisabled = false }) => {
    for (const input of inputs) Object.assign(input, { checked: input.value === value, disabled: isDisabled });
  } };
}

function createSelect({ label }, onEdit) {
  const element = createHtml("select", { "aria-label": label, onchange: () => onEdit(element.value) });
  return { element, show: ({ value, options, isDisabled = false }) => {
    if (element.textContent !== options.map(([, text]) => text).join(""))
      element.replaceChildren(...options.map(([option, text]) => createHtml("option", { value: option }, text)));
    Object.assign(element, { value, disabled: isDisabled });
  } };
}

function createCheckbox({ label, stops }, onEdit) {
  const element = createHtml("input", { type: "checkbox", "aria-label": label, onchange: () => onEdit(stops[+element.checked]) });
  return { element, show: ({ value, isDisabled }) => Object.assign(element, { checked: value !== stops[0], disabled: isDisabled }) };
}

export function createTextBox({ label, placeholder }, onEdit) {
  let isTyping = false;
  const commitText = () => {
    if (!isTyping) return;
    isTyping = false;
    onEdit(element.value);
  };
  const element = createHtml("input", { type: "text", "aria-label": label, placeholder, maxlength: 200,
    oninput: () => { isTyping = true; },
    onblur: commitText,
    onkeydown: ({ key, isComposing }) => { if (key === "Enter" && !isComposing) commitText(); } });
  return { element, show: ({ value, isDisabled = false }) => {
    element.disabled = isDisabled;
    if (isTyping || element.value === formatNumber(value)) return;
    const isSelected = element.selectionStart < element.selectionEnd; // about to be typed over
    element.value = formatNumber(value);
    if (isSelected && element.matches(":focus")) element.select();
  } };
}

// The readout can be edited, for a value between the stops.
function createSlider(control, onEdit) {
  let { stops } = control, isDragging = false;
  const readout = createTextBox(control, onEdit);
  const showValue = (value) => {
    readout.show({ value, isDisabled: slider.disabled });
    slider.ariaValueText = formatNumber(value);
  };
  const endDrag = () => { isDragging = false; };
  const slider = createHtml("input", { type: "range", "aria-label": control.label,
    onpointerdown: () => { isDragging = true; },
    onpointerup: () => setTimeout(endDrag), onpointercancel: endDrag, onblur: endDrag,
    oninput: () => showValue(stops[slider.value]),
    onchange: () => {
      endDrag();
      onEdit(stops[slider.value]);
    } });
  return { element: [readout.element, slider], show: (data) => {
    slider.disabled = data.isDisabled;
    if (isDragging) return;
    // Until the server has answered, a value may be missing from its stops.
    if (data.stops.includes(data.value)) stops = data.stops;
    slider.max = stops.length - 1;
    if (stops.includes(data.value)) slider.value = stops.indexOf(data.value);
    showValue(data.value);
  } };
}

const BUILDERS = { segments: createSegments, select: createSelect, checkbox: createCheckbox, box: createTextBox, slider: createSlider };

export class ControlPanel {
  element = createHtml("div", { class: "controls" });
  #widgets = new Map(); #language; #morePanel; #noiseChart; #noiseFigure;

  constructor(onEdit) {
    this.onEdit = onEdit;
  }

  // `pendingValues` has the edits that the server has not yet acknowledged, by name.
  showControls(groups, pendingValues) {
    this.element.hidden = !groups;
    if (!groups) return;
    const { strings, noiseFigure, ...controlsByGroup } = groups, isNew = strings.more !== this.#language;
    if (isNew) this.#widgets.clear();
    this.#language = strings.more;
    const elements = Object.fromEntries(Object.entries(controlsByGroup).map(([group, controls]) =>
      [group, controls.map((control) => this.#showControl(control, strings, pendingValues))]));
    if (isNew) {
      [this.#morePanel, this.#noiseChart] = [createHtml("div", { class: "more" }), createHtml("div")];
      this.element.replaceChildren(
        createHtml("div", { class: "row" }, elements.model),
        createHtml("div", { class: "row" }, elements.preset,
          createHtml("div", { class: "row", role: "group", "aria-label": strings.extensions },
            createHtml("span", { class: "group-label" }, strings.extensions), elements.extensions),
          createPopover({ class: "button" }, strings.more, this.#morePanel, this.#noiseChart)),
        createHtml("div", { class: "sliders" }, elements.sliders));
      this.#noiseChart.parentElement.ontoggle = () => this.#drawNoiseChart();
    }
    if (this.#morePanel.childElementCount !== elements.more.length) this.#morePanel.replaceChildren(...elements.more);
    this.#noiseFigure = noiseFigure;
    this.#drawNoiseChart();
  }

  #drawNoiseChart() {
    this.#noiseChart.hidden = !this.#noiseFigure;
    if (this.#noiseChart.clientWidth) showFigure(this.#noiseChart, this.#noiseFigure);
  }

  #showControl(control, strings, pendingValues) {
    const { name, kind, label } = control, key = `${kind} ${name}`;
    if (!this.#widgets.has(key)) {
      const widget = BUILDERS[kind](control, (value) => this.onEdit(name, value));
      const [helpButton, help] = createPopover({ class: "help", "aria-label": strings.help }, "?");
      const element = createHtml("div", { class: `control ${kind}-control`, "data-setting": name }, kind === "checkbox"
        ? [createHtml("label", { class: "label" }, widget.element, label), helpButton]
        : [createHtml("span", { class: "label" }, label), helpButton, widget.element], help);
      this.#widgets.set(key, { ...widget, element, help });
    }
    const { element, help, show } = this.#widgets.get(key);
    element.title = help.textContent = control.help;
    element.classList.toggle("changed", Boolean(control.isChanged));
    element.classList.toggle("disabled", Boolean(control.isDisabled));
    show(name in pendingValues ? { ...control, value: pendingValues[name] } : control);
    return element;
  }
}
