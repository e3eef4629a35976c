// The results table as a component of its own.

import { ResultsView } from "./results_view.js";
import { defineComponent } from "./scripts.js";

function mount({ data, parentElement, setTriggerValue }) {
  parentElement.resultsView ??= new ResultsView();
  const view = parentElement.resultsView;
  if (view.element.parentNode !== parentElement) parentElement.append(view.element);
  view.onSelect = (number) => setTriggerValue("selected", number);
  view.element.style.setProperty("--max-rows", data.maxRows);
  view.showTable(data);
}

export default defineComponent(mount);
