// Recognizes tap, drag, pinch and wheel gestures from mouse, pen and touch. Labels receive no pointer events.

const MAX_TAP_DISTANCE = 6; // pixels; a pointer that moves further is dragging, even if it returns

// `handlers` has tap(position, isTouch), drag(position, dx, dy, isPanning), release(), zoom(factor, position) and
// hover(position).
export function listenForGestures(element, handlers) {
  const pointers = new Map();
  let startPosition, isTap;
  const getPosition = ({ clientX, clientY }) => {
    const { left, top } = element.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };
  const getDistance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

  element.onpointerdown = (event) => {
    if (event.button) return;
    element.setPointerCapture(event.pointerId);
    startPosition = getPosition(event);
    pointers.set(event.pointerId, startPosition);
    isTap = pointers.size === 1;
  };
  element.onpointermove = (event) => {
    const current = getPosition(event), previous = pointers.get(event.pointerId);
    if (!previous) return handlers.hover(current);
    isTap &&= getDistance(current, startPosition) <= MAX_TAP_DISTANCE;
    if (isTap) return;
    pointers.set(event.pointerId, current);
    const [dx, dy] = [current[0] - previous[0], current[1] - previous[1]];
    const other = [...pointers.values()].find((position) => position !== current);
    if (!other) return handlers.drag(current, dx, dy, event.shiftKey);
    handlers.drag(current, dx / 2, dy / 2, true);
    handlers.zoom(getDistance(current, other) / (getDistance(previous, other) || 1),
      [0, 1].map((axis) => (current[axis] + other[axis]) / 2));
  };
  element.onpointerup = element.onpointercancel = (event) => {
    if (!pointers.delete(event.pointerId) || pointers.size) return;
    if (isTap && event.type === "pointerup") handlers.tap(getPosition(event), event.pointerType === "touch");
    else handlers.release();
  };
  element.onpointerleave = () => handlers.hover(null);
  element.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 20 : 1) * (event.ctrlKey ? 4 : 1); // a touchpad's pinch has ctrlKey
    handlers.zoom(Math.exp(-Math.max(-300, Math.min(300, pixels)) / 350), getPosition(event));
  }, { passive: false });
}

export function isInsidePolygon([x, y], ring) {
  return ring.reduce((isInside, [x1, y1], index) => {
    const [x2, y2] = ring.at(index - 1);
    return isInside !== (y1 > y !== y2 > y && x < x1 + ((x2 - x1) * (y - y1)) / (y2 - y1));
  }, false);
}
