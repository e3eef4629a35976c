// A sortable table of runs, from the data that `results_table.py` builds.

import { createHtml, downloadFile } from "../../w2v_core/common/js/dom.js";

export const createSwatch = (colour) => createHtml("i", { class: "swatch", style: `background:${colour ?? "none"}` });

export class ResultsView {
  table; tableKey; onSelect; sortKey; sortSign = 1;
  scroller = createHtml("div", { class: "scroller", tabindex: 0 });
  lines = createHtml("div", { class: "verdict", role: "status" });
  element = createHtml("div", { class: "results" }, this.scroller, createHtml("footer", {}, this.lines,
    createHtml("button", { class: "download", onclick: () => downloadFile("results.csv", this.table.csv) }, "CSV")));

  showTable(table) {
    const tableKey = JSON.stringify(table);
    if (tableKey === this.tableKey) return;
    Object.assign(this, { table, tableKey });
    this.lines.replaceChildren(...table.lines.map((line) => createHtml("p", {}, line)));
    this.#drawRows();
    const { scroller } = this, row = scroller.querySelector("tr.selected");
    // scrollIntoView would scroll the page too.
    if (row instanceof HTMLElement) scroller.scrollTop = Math.max(row.offsetTop + row.offsetHeight - scroller.clientHeight,
      Math.min(scroller.scrollTop, row.offsetTop - scroller.querySelector("thead").offsetHeight));
  }

  #sortBy(key) {
    this.sortSign = key === this.sortKey ? -this.sortSign : -1;
    this.sortKey = key;
    this.#drawRows();
  }

  #drawRows() {
    const { heading, columns, rows } = this.table, sortIndex = columns.findIndex(({ key }) => key === this.sortKey);
    const getValue = ({ number, cells }) => (sortIndex < 0 ? number : cells[sortIndex]?.[0] ?? this.sortSign * Infinity);
    const sortedRows = this.sortKey ? rows.toSorted((a, b) =>
      this.sortSign * (+(getValue(a) > getValue(b)) - +(getValue(a) < getValue(b)))) : rows;
    const createHeading = ({ key, label, unit = "", help = undefined }) => createHtml("th",
      { title: help, "aria-sort": key === this.sortKey && (this.sortSign > 0 ? "ascending" : "descending") },
      createHtml("button", { name: key, onclick: () => this.#sortBy(key) }, label, createHtml("small", {}, unit)));
    const createCell = (cell) => {
      const [, text, margin, isMuted] = cell ?? [null, "–"];
      return createHtml("td", { class: isMuted && "muted", title: text }, text, margin && createHtml("small", {}, ` ${margin}`));
    };
    const createRow = ({ number, name, colour, isSelected, mark, cells }) =>
      createHtml("tr", { class: isSelected && "selected", onclick: () => number && this.onSelect(number) },
        createHtml("th", { scope: "row", title: [name, mark].filter(Boolean).join(" · ") },
          createHtml("button", { name: number && `run-${number}`, "aria-current": isSelected && "true" }, createSwatch(colour), name)),
        columns.map((_, index) => createCell(cells[index])));
    const focusedName = this.scroller.querySelector(":focus")?.getAttribute("name");
    this.scroller.replaceChildren(createHtml("table", {},
      createHtml("thead", {}, createHtml("tr", {}, [{ key: "run", label: heading }, ...columns].map(createHeading))),
      createHtml("tbody", {}, sortedRows.map(createRow))));
    [...this.scroller.querySelectorAll("button")].find(({ name }) => name === focusedName)?.focus({ preventScroll: true });
  }
}
