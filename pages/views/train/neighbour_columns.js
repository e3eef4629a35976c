// The nearest neighbours of one watched word, in a column for each run.

import { createHtml } from "../../../w2v_core/common/js/dom.js";
import { createSwatch } from "../../components/results_view.js";
import { createSegments, createTextBox } from "./controls.js";

export class NeighbourColumns {
  header = createHtml("div", { class: "toolbar" }); columns = createHtml("div", { class: "columns" });
  element = createHtml("div", { class: "neighbours" }, this.header, this.columns);
  data; word; #dataKey; #textBox;

  constructor(sendEvent) {
    this.sendEvent = sendEvent;
  }

  showNeighbours(data) {
    const dataKey = JSON.stringify(data), { words, strings } = data;
    if (dataKey === this.#dataKey) return;
    const previous = this.data;
    // A word that was just added is the one to show.
    this.word = (previous && words.findLast((word) => !previous.words.includes(word) && words.some((w) => previous.words.includes(w))))
      ?? (words.includes(this.word) ? this.word : words[0]);
    [this.data, this.#dataKey] = [data, dataKey];
    if (strings.watch !== previous?.strings.watch) {
      this.#textBox = createTextBox({ label: strings.watch, placeholder: strings.watch }, (text) => this.sendEvent("watch", text));
      this.header.replaceChildren(createHtml("div"), this.#textBox.element);
    }
    this.#textBox.show({ value: data.text });
    const picker = createSegments({ name: "watched-word", label: strings.title, options: words.map((word) => [word, word]) }, (word) => {
      this.word = word;
      this.#drawColumns();
    });
    picker.show({ value: this.word });
    this.header.firstChild.replaceWith(picker.element);
    this.#drawColumns();
  }

  #drawColumns() {
    const { words, columns, strings } = this.data, index = words.indexOf(this.word);
    const createNeighbour = (number, other) => createHtml("li", { title: other }, number
      ? createHtml("button", { title: strings.explain, onclick: () => this.sendEvent("explain", [number, this.word, other]) }, other) : other);
    this.columns.replaceChildren(createHtml("span", { class: "title" }, strings.title), ...columns.map(({ heading, name, colour, explainedRun, neighbours, warnings }) =>
      createHtml("div", {}, createHtml("b", { title: `${strings.title}: ${name}` }, createSwatch(colour), heading),
        createHtml("ol", { "aria-label": `${strings.title}: ${name}` }, neighbours[index]?.map((other) => createNeighbour(explainedRun, other))),
        warnings[index] && createHtml("em", {}, warnings[index]))));
  }
}
