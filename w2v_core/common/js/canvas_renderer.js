// Draws dots, lines and text on a canvas. Coordinates are CSS pixels, at any device pixel ratio.

const MAX_SQUARE_RADIUS = 1.2; // pixels; so small a circle looks like a square, which is much faster to draw

export class CanvasRenderer {
  // An opaque canvas is faster to composite, but each frame needs a `background`.
  constructor(canvas, { isOpaque = false } = {}) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d", { alpha: !isOpaque });
  }

  // Resize the canvas if necessary, and clear it.
  beginFrame(width, height, background = undefined) {
    const { canvas, context } = this, ratio = devicePixelRatio;
    const size = { width: Math.round(width * ratio), height: Math.round(height * ratio) };
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
    context.resetTransform();
    if (background) this.#setFill(background).fillRect(0, 0, size.width, size.height);
    else context.clearRect(0, 0, size.width, size.height);
    context.scale(ratio, ratio);
    Object.assign(context, { textAlign: "center", textBaseline: "middle" });
  }

  drawDots(positions, { colour, opacity, radius, isSquare = radius <= MAX_SQUARE_RADIUS }) {
    const context = this.#setFill(colour, opacity), side = 1.8 * radius; // about the circle's area
    for (const [x, y] of positions) {
      if (isSquare) {
        context.fillRect(x - side / 2, y - side / 2, side, side);
        continue;
      }
      context.beginPath();
      context.arc(x, y, radius, 0, 2 * Math.PI);
      context.fill();
    }
  }

  // Each of `segments` is a pair of positions.
  drawLines(segments, colour, lineWidth) {
    const context = Object.assign(this.context, { strokeStyle: colour, lineWidth, globalAlpha: 1 });
    context.beginPath();
    for (const [start, end] of segments) {
      context.moveTo(...start);
      context.lineTo(...end);
    }
    context.stroke();
  }

  drawRoundedBox({ left, right, top, bottom }, colour, cornerRadius) {
    const context = this.#setFill(colour);
    context.beginPath();
    context.roundRect(left, top, right - left, bottom - top, cornerRadius);
    context.fill();
  }

  setFont(font) {
    this.context.font = font;
  }

  // Draw `text` centered on [x, y].
  drawText(text, [x, y], colour) {
    this.#setFill(colour).fillText(text, x, y);
  }

  #setFill(colour, opacity = 1) {
    return Object.assign(this.context, { fillStyle: colour, globalAlpha: opacity });
  }
}
