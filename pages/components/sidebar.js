// Expands and collapses Streamlit's sidebar by clicking its buttons, since it has no API.

export const isPhone = () => matchMedia("(max-width: 768px)").matches; // where the sidebar covers the page

export function setSidebarVisible(isVisible) {
  const selector = isVisible ? "[data-testid=stExpandSidebarButton]" : "[data-testid=stSidebarCollapseButton] button";
  if (!(isVisible && isPhone())) document.querySelector(selector)?.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  // Streamlit would store that as the user's preference, and restore it on the next visit.
  for (const key of Object.keys(localStorage)) if (key.startsWith("stSidebarCollapsed")) localStorage.removeItem(key);
}
