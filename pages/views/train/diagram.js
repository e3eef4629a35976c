// Displays the SVG that diagram.py renders.

import { defineComponent } from "../../components/scripts.js";

function mount({ data, parentElement }) {
  parentElement.querySelector("div").innerHTML = data.svg;
}

export default defineComponent(mount);
