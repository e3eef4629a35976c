// A Huffman tree as an icicle plot: the root is on the left, and each node is as tall as its subtree.

import { createSvg } from "../../common/js/dom.js";
import { createFittedText, createRect, formatInteger, truncateText } from "./shapes.js";

// `blocks` has parents before children. `probabilities` has the probability of reaching each node. If `isTable`,
// the last blocks extend to the right edge.
export function createIcicle(blocks, { x, y, width, height },
  { path = [], probabilities = undefined, fontSize = 15, labelWidth = 90, isTable = false, decorateCell = undefined }) {
  const rootDepth = blocks[0].code.length, maxDepth = Math.max(...blocks.map(({ code }) => code.length)) - rootDepth;
  const columnWidth = (width - labelWidth) / (isTable ? maxDepth : maxDepth + 1);
  const placedBlocks = new Map(blocks.map((block) => {
    const left = x + columnWidth * (block.code.length - rootDepth), top = y + height * block.top,
      isExpanded = block.split !== null;
    const blockHeight = height * (block.bottom - block.top),
      centerY = isExpanded ? y + height * block.split : top + blockHeight / 2;
    return [block.code, { ...block, left, top, blockHeight, centerY, isExpanded, blockWidth: isExpanded || !isTable
      ? columnWidth : x + width - left }];
  }));
  const labelYs = [...placedBlocks.values()].filter(({ node }) => node === path.at(-1)).map(({ centerY }) => centerY);
  const cells = [], flows = [], branches = [], labels = [];
  for (const block of placedBlocks.values()) {
    const { node, code, left, top, blockHeight, blockWidth, centerY, isExpanded, words, size } = block;
    const parent = code.length > rootDepth && placedBlocks.get(code.slice(0, -1)), gap = Math.min(1.5, blockHeight / 4);
    const isOnPath = path.includes(node),
      className = `block ${size > 1 ? (isExpanded ? "node" : "folded") : "leaf"} ${isOnPath ? "lit" : ""}`;
    const cell = createRect(left, top + gap / 2, blockWidth - 1.5, blockHeight - gap, className);
    decorateCell?.(cell, block);
    cells.push(cell);
    block.junction = [isExpanded ? left + columnWidth / 2 : left + 3, centerY];
    if (parent && (isOnPath || parent.blockHeight > 2 * fontSize)) {
      const d = `M${parent.junction}V${centerY}H${block.junction[0]}`;
      if (probabilities) flows.push(createSvg("path", { d, class: "flow",
        "stroke-width": (0.8 * Math.min(columnWidth, 50) * probabilities[node]) / probabilities[blocks[0].node] }));
      branches.push(createSvg("path", { d, class: `branch ${isOnPath ? "lit" : ""}` }));
    }
    if (isExpanded && blockHeight > 2 * fontSize)
      branches.push(createSvg("circle",
        { cx: block.junction[0], cy: centerY, r: Math.min(4, columnWidth / 3), class: `fork ${isOnPath ? "lit" : ""}` }));
    // Label the smallest block that fits a line of text, and the end of the path.
    const fitsLabel = (other) => other.blockHeight >= 0.7 * fontSize, isPathEnd = node === path.at(-1),
      labelY = top + blockHeight / 2;
    const isSmallest = fitsLabel(block) && !(isExpanded && ["0", "1"].some((bit) => fitsLabel(placedBlocks.get(code + bit))));
    if (isPathEnd || (isSmallest && labelYs.every((other) => Math.abs(other - labelY) > fontSize))) {
      const descendants = [...placedBlocks.values()].filter((other) => other.code.startsWith(code));
      const subtreeRight = Math.max(...descendants.map((other) => other.left + other.blockWidth));
      const labelX = 7 + (isTable || (size === 1 && fitsLabel(block))
        ? Math.min(left, x + width - labelWidth) : subtreeRight), suffix = size > 1 ? ` +${formatInteger(size - 1)}` : "";
      const text = truncateText(words[0], (x + width - labelX) / 11 - 0.56 * suffix.length) + suffix;
      labels.push(createFittedText(labelX, labelY, text, isPathEnd
        ? `strong ${fitsLabel(block) ? "" : "halo"}` : size > 1 && !isTable ? "faint" : "", x + width - labelX, fontSize));
      labelYs.push(labelY);
    }
  }
  return { placedBlocks: [...placedBlocks.values()],
    drawing: createSvg("g", { class: "icicle" }, cells, flows, branches, labels) };
}
