// Buffers the player's frames, and prefetches those that it will soon need.

const PREFETCH_FRAMES = 14, MAX_FRAMES = 160; // frames
const RETRY_DELAY_MS = 8_000; // milliseconds

export class FrameBuffer {
  frames = new Map(); curve = []; requestTime = -Infinity;

  // Without `requestFrames`, the frames are a recording, and no more will arrive.
  constructor(requestFrames) { this.requestFrames = requestFrames; }

  addBatch({ frames, curve }, currentStep) {
    for (const frame of frames) this.frames.set(frame.step, frame);
    this.curve = curve;
    this.requestTime = -Infinity;
    const evictableSteps = [...this.frames.keys()].sort((a, b) =>
      Math.abs(a - currentStep) - Math.abs(b - currentStep)).slice(MAX_FRAMES);
    if (this.requestFrames) for (const step of evictableSteps) if (!frames.some((frame) => frame.step === step))
      this.frames.delete(step);
  }

  // Return the frame at `step + stride`. A recording has gaps, so it returns the next one in that direction.
  getFrame(step, stride) {
    const targetStep = Math.max(0, step + stride);
    if (this.requestFrames) return this.frames.get(targetStep);
    const steps = [...this.frames.keys()];
    return this.frames.get(stride < 0
      ? steps.findLast((other) => other <= targetStep) : steps.find((other) => other >= targetStep));
  }

  prefetchFrames(step, stride) {
    for (let ahead = 1; ahead <= PREFETCH_FRAMES; ahead++) if (!this.frames.has(step + ahead * stride))
      return this.requestBatch(step + ahead * stride, stride);
  }

  requestBatch(firstStep, stride) {
    if (!this.requestFrames || performance.now() - this.requestTime < RETRY_DELAY_MS) return;
    this.requestTime = performance.now();
    this.requestFrames(firstStep, stride);
  }
}
