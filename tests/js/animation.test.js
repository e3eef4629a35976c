import assert from "node:assert/strict";
import test from "node:test";
import { FrameCache } from "../../pages/views/train/frame_cache.js";
import { computeLayout, computeNeighbourRecall, createReferenceLayout, normalizeCoordinates } from "../../w2v_core/analysis/maps/viewer/animation_layout.js";

const [GROUP_COUNT, GROUP_SIZE, K] = [12, 9, 8];
const WORDS = Array.from({ length: GROUP_COUNT * GROUP_SIZE }, (_, i) => `word${i}`);
const ANIMATION = { words: WORDS, nearest: K };
const createFrame = (getNeighbour) => Uint8Array.from({ length: WORDS.length * K }, (_, index) => getNeighbour(Math.floor(index / K), index % K));
const GROUPED = createFrame((i, n) => i - (i % GROUP_SIZE) + ((i + n + 1) % GROUP_SIZE));

function createRandomFrame(seed) {
  return createFrame((i) => {
    seed = (seed * 48271) % 2147483647;
    return (i + 1 + (seed % (WORDS.length - 1))) % WORDS.length;
  });
}

function layOutFrames(frames, referenceLayout) {
  return frames.reduce((coordinates, neighbours, index) => computeLayout(ANIMATION, neighbours, coordinates, referenceLayout, index === frames.length - 1), undefined);
}

function computeMeanDisplacement(first, second) {
  const [a, b] = [normalizeCoordinates(first), normalizeCoordinates(second)];
  return WORDS.reduce((sum, _, i) => sum + Math.hypot(a[2 * i] - b[2 * i], a[2 * i + 1] - b[2 * i + 1]), 0) / WORDS.length;
}

const createAnimation = (frames, overrides) =>
  ({ ...ANIMATION, id: "a", text: "t", frames: frames.map((neighbours) => btoa(String.fromCharCode(...neighbours))), ...overrides });

test("computeLayout separates planted clusters", () => {
  assert.ok(computeNeighbourRecall(GROUPED, K, layOutFrames([createRandomFrame(1), GROUPED, GROUPED])) > 0.95);
});

test("a reference layout reproduces positions from a different random start", () => {
  const first = layOutFrames([createRandomFrame(1), GROUPED, GROUPED]), secondFrames = [createRandomFrame(2), createRandomFrame(3), GROUPED, GROUPED];
  assert.ok(computeMeanDisplacement(first, layOutFrames(secondFrames, createReferenceLayout(ANIMATION, GROUPED, first))) < 0.05);
  assert.ok(computeMeanDisplacement(first, layOutFrames(secondFrames)) > 0.15);
});

test("a reference layout does not raise the neighbour recall of random frames", () => {
  const referenceLayout = createReferenceLayout(ANIMATION, GROUPED, layOutFrames([GROUPED]));
  assert.ok(computeNeighbourRecall(GROUPED, K, computeLayout(ANIMATION, createRandomFrame(4), undefined, referenceLayout, false)) < 0.4);
});

test("a frame's layout does not depend on later frames", () => {
  const [partialCache, completeCache] = [new FrameCache({}), new FrameCache({})];
  partialCache.loadAnimation(createAnimation([createRandomFrame(1), createRandomFrame(2)]));
  completeCache.loadAnimation(createAnimation([createRandomFrame(1), createRandomFrame(2), GROUPED], { complete: true, finished: true }));
  assert.deepEqual(partialCache.getFrame(1).coordinates, completeCache.getFrame(1).coordinates);
});

test("FrameCache keeps hues, and does not save a random layout as the reference", () => {
  const sharedState = {}, cache = new FrameCache(sharedState), finishedFlags = { complete: true, finished: true };
  cache.loadAnimation(createAnimation([createRandomFrame(1), GROUPED], finishedFlags));
  cache.getFrame(Infinity);
  const { referenceLayout } = sharedState, hues = new Map(sharedState.hues);
  cache.loadAnimation(createAnimation([createRandomFrame(5)], { ...finishedFlags, id: "b" }));
  cache.getFrame(Infinity);
  assert.equal(sharedState.referenceLayout, referenceLayout);
  cache.loadAnimation(createAnimation([createRandomFrame(6), GROUPED], { ...finishedFlags, id: "c" }));
  cache.getFrame(Infinity);
  assert.deepEqual(sharedState.hues, hues);
});
