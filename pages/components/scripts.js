// Streamlit imports a script again for each change of its data, and imports can finish in any order. It still makes
// an outdated call, and cleans it up at once. So each call is deferred until after that.

// `mount` is called for new data, and may return a cleanup function.
export const defineComponent = (mount) => (args) => {
  let cleanUp;
  const timer = setTimeout(() => {
    (args.parentElement.host ?? args.parentElement).dataset.mounted = ""; // the browser tests wait for this
    cleanUp = mount(args);
  });
  return () => {
    clearTimeout(timer);
    cleanUp?.();
  };
};

// Keep `--height` at the space left above the tour's bar or the next page's link. Return a cleanup function.
export function fitToWindow(element) {
  const updateHeight = () => {
    const scrollTop = element.getRootNode().host?.closest("[data-testid=stMain]")?.scrollTop ?? 0;
    const top = Math.round(element.getBoundingClientRect().top + scrollTop);
    element.style.setProperty("--height", `max(22rem, 100vh - ${top}px - var(--tour-height, 1.8rem) - 0.4rem)`);
  };
  const resizeObserver = new ResizeObserver(() => requestAnimationFrame(updateHeight));
  for (const target of [element, ...document.querySelectorAll("[data-testid=stMainBlockContainer]")]) resizeObserver.observe(target);
  updateHeight();
  return () => resizeObserver.disconnect();
}
