// Mounts the library's map viewer, and sends its selection events to Python.

import { MapViewer } from "../../../w2v_core/analysis/maps/viewer/viewer.js";
import { createHtml } from "../../../w2v_core/common/js/dom.js";
import { defineComponent } from "../../components/scripts.js";

function mount({ data, parentElement, setTriggerValue }) {
  const element =
    parentElement.querySelector("[data-map]") ?? parentElement.appendChild(createHtml("div"));
  element.dataset.map = "";
  element.style.height = `calc(var(--map-height, 530px) - ${3.67 * data.rowsBelow}rem)`;
  // Include the key, since the layout may have changed by the time that Python handles the event.
  element.sendEvent = (event, value) => setTriggerValue("picked", { event, value, key: data.scene.key });
  const createHandlerEntry = (event) => [event, (value) => element.sendEvent(event, value)];
  if (!element.viewer) new MapViewer(element, Object.fromEntries(["word", "region", "lasso"].map(createHandlerEntry)));
  element.viewer.translateButtons(data.strings);
  const getThemeColour = (name) => getComputedStyle(element).getPropertyValue(`--st-${name}-color`).trim();
  element.viewer.showScene(data.scene, { foreground: getThemeColour("text"), background: getThemeColour("background") });
  return () => element.viewer.resizeObserver.disconnect();
}

export default defineComponent(mount);
