// Greedy label placement: each label takes the first candidate offset at which it overlaps nothing.
//
// An offset is [dx, dy, distance = 0]. It moves the label's center from its anchor by
// dx * (halfWidth + distance) and dy * (halfHeight + distance). A box has left, right, top and bottom.

const DIRECTIONS = [[0, -1], [1, 0], [-1, 0], [0, 1], [1, -1], [-1, 1], [1, 1], [-1, -1]];

// Return offsets in eight directions at each of `distances`: above, right, left and below first.
export const createOffsets = (...distances) =>
  distances.flatMap((distance) => DIRECTIONS.map((direction) => [...direction, distance]));

export function createBox(center, halfWidth, halfHeight = halfWidth) {
  const [x, y] = center;
  return { left: x - halfWidth, right: x + halfWidth, top: y - halfHeight, bottom: y + halfHeight };
}

export const containsPoint = ({ left, right, top, bottom }, [x, y]) => x >= left && x <= right && y >= top && y <= bottom;

export class LabelPlacer {
  #occupiedBoxes = [];

  // A candidate that crosses `bounds` is rejected or, with `shouldClamp`, moved inside.
  // `isBlocked(box)` rejects further candidates.
  constructor(bounds, { shouldClamp = false, isBlocked = undefined } = {}) {
    this.bounds = bounds;
    this.shouldClamp = shouldClamp;
    this.isBlocked = isBlocked;
  }

  reserveBox(box) {
    this.#occupiedBoxes.push(box);
  }

  // Reserve and return { x, y, box, offset } for the first free one of `offsets`, or else for
  // `fallbackOffset` if there is one. `clearance` is the minimum gap to occupied boxes, in pixels.
  placeLabel([anchorX, anchorY], [halfWidth, halfHeight], offsets, { clearance = 0, fallbackOffset = undefined } = {}) {
    const { left, right, top, bottom } = this.bounds;
    const createPlacement = (offset) => {
      const [dx, dy, distance = 0] = offset;
      let x = anchorX + dx * (halfWidth + distance), y = anchorY + dy * (halfHeight + distance);
      if (this.shouldClamp) {
        x = Math.max(left + halfWidth, Math.min(right - halfWidth, x));
        y = Math.max(top + halfHeight, Math.min(bottom - halfHeight, y));
      }
      return { x, y, box: createBox([x, y], halfWidth, halfHeight), offset };
    };
    const offset = offsets.find((candidate) => this.#isFree(createPlacement(candidate).box, clearance)) ?? fallbackOffset;
    if (!offset) return undefined;
    const placement = createPlacement(offset);
    this.reserveBox(placement.box);
    return placement;
  }

  #isFree(box, clearance) {
    const { bounds } = this, { left, right, top, bottom } = box;
    const isInside = left >= bounds.left && right <= bounds.right && top >= bounds.top && bottom <= bounds.bottom;
    return (this.shouldClamp || isInside) && !this.isBlocked?.(box) && !this.#occupiedBoxes.some((other) =>
      left - clearance < other.right && other.left < right + clearance && top - clearance < other.bottom &&
        other.top < bottom + clearance);
  }
}
