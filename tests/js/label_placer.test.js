import assert from "node:assert/strict";
import test from "node:test";
import { createBox, createOffsets, LabelPlacer } from "../../w2v_core/common/js/label_placer.js";

const BOUNDS = { left: 0, top: 0, right: 100, bottom: 100 };
const HALF_SIZE = [10, 5];
const getCenter = (placement) => placement && [placement.x, placement.y];

test("placeLabel takes the first free offset, and returns undefined when none is left", () => {
  const placer = new LabelPlacer(BOUNDS), offsets = createOffsets(2).slice(0, 4);
  placer.reserveBox(createBox([50, 43], 1));
  const centers = [0, 1, 2, 3].map(() => getCenter(placer.placeLabel([50, 50], [10, 3], offsets)));
  assert.deepEqual(centers, [[62, 50], [38, 50], undefined, undefined]);
});

test("placeLabel rejects a label that crosses the bounds, unless shouldClamp is set", () => {
  const placeInCorner = (options) => getCenter(new LabelPlacer(BOUNDS, options).placeLabel([0, 100], HALF_SIZE, [[0, 0]]));
  assert.deepEqual([placeInCorner({}), placeInCorner({ shouldClamp: true })], [undefined, [10, 95]]);
});

test("placeLabel allows touching boxes only without clearance", () => {
  const placer = new LabelPlacer(BOUNDS);
  placer.reserveBox(createBox([30, 50], 10));
  assert.equal(placer.placeLabel([50, 50], HALF_SIZE, [[0, 0]], { clearance: 1 }), undefined);
  assert.deepEqual(getCenter(placer.placeLabel([50, 50], HALF_SIZE, [[0, 0]])), [50, 50]);
});

test("placeLabel uses fallbackOffset when every offset is blocked", () => {
  const placer = new LabelPlacer(BOUNDS, { isBlocked: () => true });
  assert.deepEqual(getCenter(placer.placeLabel([50, 50], HALF_SIZE, createOffsets(0), { fallbackOffset: [0, 2] })), [50, 60]);
});
