// Sets the document's language, for font selection and screen readers.

import { defineComponent } from "./scripts.js";

function mount({ data }) {
  document.documentElement.lang = data.language;
}

export default defineComponent(mount);
