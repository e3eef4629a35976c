// The Train page: the controls, a run's animated map and learning curves, and the results.

import { createHtml } from "../../../w2v_core/common/js/dom.js";
import { getFontScale } from "../../../w2v_core/common/js/fonts.js";
import { loadPlotly } from "../../components/plot_chart.js";
import { ResultsView } from "../../components/results_view.js";
import { defineComponent } from "../../components/scripts.js";
import { ControlPanel } from "./controls.js";
import { LearningChart } from "./learning_chart.js";
import { MapPlayer } from "./map_player.js";
import { NeighbourColumns } from "./neighbour_columns.js";

const POLL_INTERVAL_MS = 110; // between requests for frames, at the start of a run

class TrainingView {
  data; setState; pendingEvents = []; lastEventId = 0; #noticesKey;
  status = createHtml("span", { class: "status" }); device = createHtml("span", { class: "device" });
  notices = createHtml("div", { class: "notices" });

  constructor(element) {
    const sendEvent = (type, value) => this.sendEvent(type, value);
    this.element = element;
    this.enlargeButtons = ["map", "chart"].map((name) => createHtml("button",
      { class: "enlarge button", "aria-pressed": "false", onclick: () => this.#toggleEnlarged(name) }));
    this.controls = new ControlPanel((name, value) => sendEvent("set", [name, value]));
    this.chart = new LearningChart({ onEdit: (name, value) => sendEvent("chart", [name, value]),
      onSeek: (epoch) => this.player.seekToEpoch(epoch), enlargeButton: this.enlargeButtons[1] });
    this.player = new MapPlayer({ onWordClick: (word) => sendEvent("toggle_word", word),
      onEpoch: (epoch) => this.chart.moveCursor(epoch), enlargeButton: this.enlargeButtons[0] });
    this.results = Object.assign(new ResultsView(), { onSelect: (number) => sendEvent("select", number) });
    this.neighbours = new NeighbourColumns(sendEvent);
    this.runPanel = createHtml("div", { class: "run" }, [this.player, this.chart, this.results, this.neighbours].map((part) => part.element));
    element.replaceChildren(this.controls.element, createHtml("div", { class: "status-line" }, this.status, this.device), this.notices, this.runPanel);
    this.resizeObserver = new ResizeObserver(() => requestAnimationFrame(() => element.isConnected && this.resize()));
    for (const target of [this.player.canvas, ...document.querySelectorAll("[data-testid=stMain], .st-key-train_header")]) this.resizeObserver.observe(target);
  }

  // Streamlit can drop a value when reruns overlap. So all events are sent again until the server acknowledges them.
  sendEvent(type, value) {
    this.lastEventId = Math.max(this.lastEventId, this.data.acknowledged) + 1;
    this.pendingEvents.push({ id: this.lastEventId, type, value });
    this.setState("events", { token: this.data.token, events: [...this.pendingEvents] });
    this.#showRequest();
  }

  showData(data) {
    const previous = this.data?.run, { run } = data;
    this.pendingEvents = data.token === this.data?.token ? this.pendingEvents.filter(({ id }) => id > data.acknowledged) : [];
    this.data = data;
    this.device.textContent = this.device.title = data.device;
    this.status.textContent = this.status.title = run?.status ?? "";
    this.runPanel.hidden = !run;
    this.#showNotices();
    this.#showRequest();
    loadPlotly(data.plotly); // before the first run needs it
    if (!run) return this.resize();
    const isSameStream = run.stream && run.stream === previous?.stream;
    if (isSameStream && previous.animation.frames.length > run.animation.frames.length) run.animation = previous.animation;
    for (const button of this.enlargeButtons) button.title = button.ariaLabel = run.player.enlarge;
    this.results.showTable(run.table);
    this.neighbours.showNeighbours(run.neighbours);
    this.resize();
    this.player.showAnimation(run.animation, run.player);
    this.chart.showChart(run.chart, Boolean(run.stream));
    if (run.stream && !isSameStream) this.#pollProgress(run.stream).catch(() => {}); // reruns update the page too
  }

  // The view fills the remaining height, which changes as elements above it appear and disappear.
  resize() {
    const { element } = this, main = element.closest("[data-testid=stMain]");
    element.style.setProperty("--available-height", `${Math.round(main.clientHeight - element.getBoundingClientRect().top - main.scrollTop)}px`);
    this.chart.fontScale = getFontScale();
    this.player.resize();
  }

  remove() {
    this.resizeObserver.disconnect();
    this.chart.remove();
    this.element.remove();
  }

  #showRequest() {
    const edits = this.pendingEvents.filter(({ type }) => type === "set");
    this.controls.showControls(this.data.controls, Object.fromEntries(edits.map(({ value }) => value)));
    this.element.classList.toggle("stale", this.data.isStale || edits.length > 0);
    this.element.ariaBusy = String(this.pendingEvents.length > 0);
  }

  #showNotices() {
    const { notices } = this.data, noticesKey = JSON.stringify(notices);
    if (noticesKey === this.#noticesKey) return;
    this.#noticesKey = noticesKey;
    this.notices.replaceChildren(...notices.map(({ text, level, action, event }) =>
      createHtml("p", { class: level, role: level === "info" ? "status" : "alert" }, text, " ",
        action && createHtml("button", { onclick: () => this.sendEvent(event[0], event[1]) }, action))));
  }

  #toggleEnlarged(name) {
    const { dataset } = this.runPanel;
    dataset.enlarged = dataset.enlarged === name ? "" : name;
    for (const button of this.enlargeButtons) button.ariaPressed = String(Boolean(dataset.enlarged));
    this.resize();
  }

  async #pollProgress(stream) {
    const isCurrent = () => this.element.isConnected && this.data.run?.stream === stream;
    for (const startTime = performance.now(); isCurrent(); ) {
      const receivedFrames = this.data.run.animation.frames;
      const response = await fetch(new URL(`${stream}&have=${receivedFrames.length}`, performance.getEntriesByType("navigation")[0].name));
      const update = await response.json(), { run } = this.data;
      if (!isCurrent()) return;
      if (!update) return this.sendEvent("ended", null);
      if (update.animation) run.animation = { ...run.animation, ...update.animation, frames: [...receivedFrames, ...update.animation.frames] };
      this.player.showAnimation(run.animation, run.player);
      if (update.curve.epoch.length > run.chart.runs[0].loss.epoch.length) {
        run.chart.runs[0].loss = update.curve;
        this.status.textContent = run.statusTemplate.replace("{}", Math.ceil(update.curve.epoch.at(-1)));
        this.chart.showChart(run.chart, true);
      }
      await new Promise((resolve) => setTimeout(resolve, Math.min(1000, POLL_INTERVAL_MS + (performance.now() - startTime) / 30)));
    }
  }
}

function mount({ data, parentElement, setStateValue }) {
  const element = parentElement.querySelector(".training-view") ?? parentElement.appendChild(createHtml("div", { class: "training-view" }));
  element.view ??= new TrainingView(element);
  element.view.setState = setStateValue;
  element.view.showData(data);
  return () => element.view.remove();
}

export default defineComponent(mount);
