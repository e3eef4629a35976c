// Replaces the URL's query. Setting st.query_params would add a history entry per click, and break Back.

import { defineComponent } from "./scripts.js";

function mount({ data }) {
  const query = new URLSearchParams(data.choices).toString();
  history.replaceState(history.state, "", location.pathname + (query && `?${query}`));
}

export default defineComponent(mount);
