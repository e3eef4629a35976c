// Projects map points to screen pixels. A 3D map is rotated and then projected orthographically.

const MARGIN = 22; // pixels
const MAX_ZOOM = 400;

export class Camera {
  width = 0; height = 0; yaw = 0;

  constructor(points) {
    this.points = points;
    this.is3d = points[0].length === 3;
    const getRange = (axis) => points.reduce(
      ([low, high], point) => [Math.min(low, point[axis] ?? 0), Math.max(high, point[axis] ?? 0)],
      [Infinity, -Infinity]);
    const ranges = [0, 1, 2].map(getRange);
    this.center = ranges.map(([low, high]) => (low + high) / 2);
    // The diameter of a sphere that contains a 3D map at every rotation.
    const diameter = 2 * points.reduce(
      (maximum, point) => Math.max(maximum, Math.hypot(...point.map((value, axis) => value - this.center[axis]))), 0);
    this.extent = this.is3d ? [diameter, diameter] : ranges.slice(0, 2).map(([low, high]) => high - low);
    this.reset();
  }

  reset() {
    Object.assign(this, { zoom: 1, pan: [0, 0], yaw: this.is3d ? 0.5 : 0, pitch: this.is3d ? 0.3 : 0 });
  }

  // `margin` is the space for the labels of the outermost points, in pixels.
  resize(width, height, margin = MARGIN) {
    Object.assign(this, { width, height });
    const availableSize = [width - 2 * Math.max(margin, 0.08 * width), height - 2 * margin];
    this.baseScale = Math.min(...availableSize.map((pixels, axis) => Math.max(pixels, 1) / (this.extent[axis] || 1e-6)));
  }

  // Return a function from a map point to its [x, y] on the screen.
  getProjection() {
    const { center, pan, width, height } = this, scale = this.baseScale * this.zoom;
    const [cosYaw, sinYaw, cosPitch, sinPitch] = [this.yaw, this.pitch].flatMap((angle) => [Math.cos(angle), Math.sin(angle)]);
    return (point) => {
      const x = point[0] - center[0], y = point[1] - center[1], z = (point[2] ?? 0) - center[2];
      const viewX = x * cosYaw + z * sinYaw, viewY = y * cosPitch - (z * cosYaw - x * sinYaw) * sinPitch;
      return [width / 2 + scale * (viewX + pan[0]), height / 2 - scale * (viewY + pan[1])];
    };
  }

  isVisible([x, y]) {
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height;
  }

  panBy(dx, dy) {
    const scale = this.baseScale * this.zoom;
    this.pan = [this.pan[0] + dx / scale, this.pan[1] - dy / scale];
  }

  rotateBy(dx, dy) {
    this.yaw += dx / 160;
    this.pitch = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, this.pitch + dy / 160));
  }

  // Zoom by `factor`, keeping the point under [x, y] fixed.
  zoomBy(factor, [x, y] = [this.width / 2, this.height / 2]) {
    const [dx, dy] = [x - this.width / 2, y - this.height / 2];
    this.panBy(-dx, -dy);
    this.zoom = Math.max(0.5, Math.min(MAX_ZOOM, this.zoom * factor));
    this.panBy(dx, dy);
  }

  // If any of `indices` is off screen, center on them and zoom out until all are visible.
  revealPoints(indices) {
    const project = this.getProjection(), positions = indices.map((index) => project(this.points[index]));
    if (positions.every((position) => this.isVisible(position))) return;
    const [[left, right], [top, bottom]] = [0, 1].map((axis) =>
      [Math.min, Math.max].map((reducer) => reducer(...positions.map((position) => position[axis]))));
    this.panBy((this.width - left - right) / 2, (this.height - top - bottom) / 2);
    this.zoomBy(Math.min(1, (0.8 * this.width) / (right - left), (0.8 * this.height) / (bottom - top)));
  }
}
