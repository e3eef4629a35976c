// The presenter's bar and the tour's keyboard shortcuts. With null data, it restores the normal page.

import { createHtml } from "../../w2v_core/common/js/dom.js";
import { defineComponent } from "./scripts.js";
import { setSidebarVisible } from "./sidebar.js";

const KEY_DIRECTIONS = { PageDown: 1, ArrowRight: 1, PageUp: -1, ArrowLeft: -1 };
// Elements that handle these keys natively, without calling preventDefault.
const USES_PAGE_KEYS = "textarea, select, [type=range]";
const USES_ARROWS = `${USES_PAGE_KEYS}, input:not([type=checkbox]), [role=radiogroup], [role=tablist]`;
const OPEN_POPUP = "[role=combobox][aria-expanded=true], [role=listbox], [aria-modal=true]";

// Attached to the document body, so that it persists while Streamlit replaces the page.
class PresenterBar {
  data; sendState; style; sentence; progressLabel; pendingStep; pendingDeadline; wasClicked = false;
  abortController = new AbortController();
  highlightObserver = new ResizeObserver(([{ target }]) => target.scrollIntoView({ block: "nearest" }));

  constructor() {
    const createButton = (className, onclick) => createHtml("button", { class: className, onclick });
    this.buttons = {
      back: createButton("back", () => this.#moveStep(-1)), on: createButton("on", () => this.#moveStep(1)),
      end: createButton("end", () => this.#requestStep("end")), leave: createButton("leave", () => this.#requestStep("leave")),
    };
    const { back, on: next, end, leave } = this.buttons;
    [this.style, this.sentence, this.progressLabel] =
      [createHtml("style"), createHtml("p", { role: "status" }), createHtml("small")];
    this.element = createHtml("nav", { class: "presenter" }, this.style, back, next, this.sentence, this.progressLabel,
      end, leave);
    document.body.append(this.element);
    this.resizeObserver = new ResizeObserver(() =>
      document.documentElement.style.setProperty("--tour-height", `${this.element.offsetHeight}px`));
    this.resizeObserver.observe(this.element);

    const { signal } = this.abortController, captureOptions = { signal, capture: true };
    // The highlighted element may be drawn late and then grow, so it is scrolled into view on each resize.
    window.addEventListener("animationstart", ({ animationName, target }) => {
      if (animationName !== "tour-highlight" || !(target instanceof Element)) return;
      this.highlightObserver.disconnect();
      this.highlightObserver.observe(target);
    }, captureOptions);
    window.addEventListener("pointerdown", () => { this.wasClicked = true; }, captureOptions);
    // A control focused by a click must not consume a remote's Page keys. One focused by Tab keeps its keys.
    window.addEventListener("keydown", (event) => {
      if (event.key === "Tab") this.wasClicked = false;
      if (this.wasClicked && event.key.startsWith("Page") && isEventWithin(event, USES_ARROWS)) this.#handleKey(event);
    }, captureOptions);
    window.addEventListener("keydown", (event) => {
      if (!isEventWithin(event, event.key.startsWith("Page") ? USES_PAGE_KEYS : USES_ARROWS)) this.#handleKey(event);
    }, { signal });
  }

  showStep(data, theme) {
    const { steps, stepIndex, strings } = data;
    this.data = data;
    if (this.pendingStep === steps[stepIndex] || !steps.includes(this.pendingStep)) this.pendingStep = undefined;
    Object.assign(this.element.style, theme);
    this.style.textContent = data.style;
    if (this.sentence.textContent !== data.sentence) this.sentence.textContent = data.sentence;
    this.progressLabel.textContent =
      [stepIndex >= 0 && `${stepIndex + 1} / ${steps.length}`, data.run].filter(Boolean).join("  |  ");
    for (const [name, button] of Object.entries(this.buttons)) button.textContent = button.title = strings[name];
    this.buttons.end.hidden = stepIndex < 0;
    this.buttons.back.ariaDisabled = String(!this.#getAdjacentStep(-1));
    this.buttons.on.ariaDisabled = String(!this.#getAdjacentStep(1));
  }

  remove() {
    this.abortController.abort();
    this.resizeObserver.disconnect();
    this.highlightObserver.disconnect();
    this.element.remove();
    document.documentElement.style.removeProperty("--tour-height");
  }

  #handleKey(event) {
    const isUnmodified = !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey);
    if (!KEY_DIRECTIONS[event.key] || !isUnmodified || event.defaultPrevented || isEventWithin(event, OPEN_POPUP)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.repeat) return;
    if (!isEventWithin(event, ".presenter")) event.composedPath()[0].blur?.();
    this.#moveStep(KEY_DIRECTIONS[event.key]);
  }

  // Rapid key presses count from `pendingStep`, which the server may not have rendered yet.
  #getAdjacentStep(direction) {
    const { steps, stepIndex, isAway } = this.data;
    const isWaiting = this.pendingStep && performance.now() < this.pendingDeadline;
    return steps[isWaiting ? steps.indexOf(this.pendingStep) + direction : isAway ? stepIndex : stepIndex + direction];
  }

  #moveStep(direction) {
    if (this.#getAdjacentStep(direction)) this.#requestStep(this.#getAdjacentStep(direction));
  }

  #requestStep(target) {
    this.pendingStep = this.data.steps.find((step) => step === target);
    this.pendingDeadline = performance.now() + 5_000;
    this.sendState("command", { to: target, time: Date.now() });
  }
}

const isEventWithin = (event, selector) => event.composedPath().some((node) => node.matches?.(selector));

function mount({ data, parentElement, setStateValue }) {
  if (Boolean(data) !== Boolean(window.presenter)) {
    window.presenter?.remove();
    window.presenter = data && new PresenterBar();
    setSidebarVisible(!data);
  }
  if (!data) return;
  const getVariable = (name) => getComputedStyle(parentElement).getPropertyValue(`--st-${name}`);
  window.presenter.sendState = setStateValue;
  window.presenter.showStep(data, { color: getVariable("text-color"),
    background: getVariable("secondary-background-color"), fontFamily: getVariable("font") });
}

export default defineComponent(mount);
