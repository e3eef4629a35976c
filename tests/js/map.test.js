import assert from "node:assert/strict";
import test from "node:test";
import { Camera } from "../../w2v_core/analysis/maps/viewer/camera.js";
import { isInsidePolygon } from "../../w2v_core/analysis/maps/viewer/gestures.js";

const SQUARE = [[0, 0], [4, 0], [4, 4], [0, 4]];
const CUBE = [0, 4].flatMap((z) => SQUARE.map((corner) => [...corner, z]));
const assertClose = (a, b) => assert.ok(Math.hypot(a[0] - b[0], a[1] - b[1]) < 1e-9, `${a} is not ${b}`);

function createCamera(points) {
  const camera = new Camera(points);
  camera.resize(500, 300, 50);
  return camera;
}

test("the projection fits the shorter side, with y increasing upwards", () => {
  const project = createCamera(SQUARE).getProjection();
  assertClose(project([0, 0]), [150, 250]);
  assertClose(project([4, 4]), [350, 50]);
});

test("zoomBy keeps the point under the pointer fixed", () => {
  const camera = createCamera(SQUARE), position = camera.getProjection()([1, 3]);
  camera.zoomBy(7, position);
  assertClose(camera.getProjection()([1, 3]), position);
});

test("a 3D map stays visible at every rotation", () => {
  const camera = createCamera(CUBE);
  for (let step = 0; step < 50; step++) {
    camera.rotateBy(37, 11 - step);
    assert.ok(CUBE.map(camera.getProjection()).every((position) => camera.isVisible(position)));
  }
});

test("revealPoints makes off-screen points visible", () => {
  const camera = createCamera(SQUARE);
  camera.zoomBy(50);
  camera.revealPoints([0, 2]);
  assert.ok([SQUARE[0], SQUARE[2]].map(camera.getProjection()).every((position) => camera.isVisible(position)));
});

test("isInsidePolygon handles a concave polygon", () => {
  const lasso = [[0, 0], [6, 0], [6, 6], [4, 6], [4, 2], [2, 2], [2, 6], [0, 6]];
  assert.deepEqual([[1, 5], [3, 5], [3, 1], [7, 1]].map((position) => isInsidePolygon(position, lasso)), [true, false, true, false]);
});
