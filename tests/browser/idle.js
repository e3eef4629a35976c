// Resolves once the app has answered the last user action, and has drawn the answer. It reads the state of
// Streamlit's root component, since the DOM does not show that a request has been sent.
async (timeoutMs) => {
  // Streamlit never answers a request for a fragment that has been removed.
  const DROPPED_REQUEST_MS = 3_000;
  const startTime = performance.now();
  let lastRunningTime = startTime;

  const findApp = () => {
    const element = document.querySelector("[data-testid=stApp]");
    let fiber = element?.[Object.keys(element).find((key) => key.startsWith("__reactFiber"))];
    while (fiber && !fiber.stateNode?.widgetMgr) fiber = fiber.return;
    return fiber?.stateNode;
  };
  const isMounted = (component) => component.querySelector("[data-mounted]");
  const findPendingWork = () => {
    const app = findApp(), now = performance.now();
    if (!document.querySelector("[data-test-script-state=notRunning]")) {
      lastRunningTime = now;
      return "the script";
    }
    if (app.widgetMgr.flushScheduled || (!app.hasReceivedNewSession && now - lastRunningTime < DROPPED_REQUEST_MS))
      return "a rerun request";
    if (app.uploadClient.pendingFileURLsRequests.size || document.querySelector("[data-testid=stFileChipIconSpinner]"))
      return "an upload";
    if (document.querySelector("[data-testid=stSkeleton]")) return "an element's code";
    if (![...document.querySelectorAll(".stBidiComponent")].every(isMounted)) return "a component";
  };

  // React's effects and our components' `mount` run in later tasks, so the app must be idle in consecutive frames.
  for (let idleFrameCount = 0; idleFrameCount < 3; ) {
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const pendingWork = findPendingWork();
    idleFrameCount = pendingWork ? 0 : idleFrameCount + 1;
    if (!pendingWork) continue;
    if (performance.now() - startTime > timeoutMs) throw new Error(`Timed out waiting for ${pendingWork}`);
    await new Promise((resolve) => setTimeout(resolve, 30)); // a loop of frames would keep a core busy
  }
}
