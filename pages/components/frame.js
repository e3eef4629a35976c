// Recovers what Streamlit would drop silently: uncommitted text, the reason for a rejected upload, and a navigation
// click. It also collapses the sidebar after a selection.

import { defineComponent } from "./scripts.js";
import { isPhone, setSidebarVisible } from "./sidebar.js";

const PAGE_LINK = "[data-testid=stSidebarNavLink]";
const NAVIGATION_CONTROL = `${PAGE_LINK}, .st-key-language_switch button`;
const OPEN_RUN_PICKER = "[class*=st-key-run_picker] [aria-expanded=true]";
const SELECTION_EVENTS = ["click", "pointerup", "keydown"];

function mount({ setTriggerValue }) {
  // A text input commits its value on blur, but Escape would close its popover first.
  const commitTextInput = ({ key, target }) =>
    key === "Escape" && target.matches("textarea, input:not([role=combobox])") && target.blur();
  window.addEventListener("keydown", commitTextInput, true);

  // The browser rejects an oversized file itself, and exposes the reason only to screen readers.
  const uploadObserver = new MutationObserver(() => {
    const alerts = [...document.querySelectorAll("[data-testid=stFileChip] [role=alert]:not([data-reported])")];
    const rejections = alerts.map((alert) => {
      alert.setAttribute("data-reported", "");
      const name = alert.closest("[data-testid=stFileChip]").querySelector("[data-testid=stFileChipName]");
      const limit = alert.textContent.match(/must be (.+) or smaller/);
      return [name.getAttribute("title") ?? name.textContent, alert.textContent, limit?.[1]];
    });
    if (rejections.length) setTriggerValue("rejected", rejections);
  });
  uploadObserver.observe(document.body, { childList: true, subtree: true });

  // On a busy server, a rerun of the old page can override a click on a page link. The retry timer is on `window`,
  // since this component may be remounted meanwhile.
  const scheduleNavigationRetry = ({ target, isTrusted, ctrlKey, metaKey, shiftKey }) => {
    clearTimeout(window.navigationRetryTimer);
    const clickedLink = target.closest?.(PAGE_LINK), originalPath = location.pathname;
    const retryNavigation = () => {
      const link = [...document.querySelectorAll("a")].find((a) => a.matches(PAGE_LINK) && a.href === clickedLink.href);
      if (location.pathname !== originalPath) return;
      if (document.querySelector("[data-test-script-state=notRunning]")) link?.click();
      else window.navigationRetryTimer = setTimeout(retryNavigation, 500);
    };
    const isUnmodified = isTrusted && !(ctrlKey || metaKey || shiftKey);
    if (clickedLink && clickedLink.pathname !== originalPath && isUnmodified)
      window.navigationRetryTimer = setTimeout(retryNavigation, 2_000);
  };
  const cancelNavigationRetry = () => clearTimeout(window.navigationRetryTimer);
  window.addEventListener("click", scheduleNavigationRetry, true);

  const hideSidebarAfterSelection = (event) => {
    const { type, key, target } = event;
    const isOption = type === "keydown" ? key === "Enter" : target.closest?.("[role=option]");
    const isSelection = (type === "click" && target.closest?.(NAVIGATION_CONTROL)) ||
      (isOption && document.querySelector(OPEN_RUN_PICKER));
    if (isSelection && (isPhone() || window.presenter)) setTimeout(() => setSidebarVisible(false));
  };
  for (const type of SELECTION_EVENTS) window.addEventListener(type, hideSidebarAfterSelection, true);
  window.addEventListener("popstate", cancelNavigationRetry);

  return () => {
    for (const type of SELECTION_EVENTS) window.removeEventListener(type, hideSidebarAfterSelection, true);
    window.removeEventListener("popstate", cancelNavigationRetry);
    window.removeEventListener("click", scheduleNavigationRetry, true);
    window.removeEventListener("keydown", commitTextInput, true);
    uploadObserver.disconnect();
  };
}

export default defineComponent(mount);
