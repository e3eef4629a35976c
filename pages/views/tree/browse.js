// Draws the Huffman tree at its container's size, with a path's probabilities above its branches.

import { createHtml, createSvg } from "../../../w2v_core/common/js/dom.js";
import { createIcicle } from "../../../w2v_core/teaching/player/icicle.js";
import { createText, formatFixed, formatInteger, formatPrecise, formatTemplate } from "../../../w2v_core/teaching/player/shapes.js";
import { defineComponent, fitToWindow } from "../../components/scripts.js";

function mount({ data: { blocks, path, probabilities, branchProbabilities, strings },
  parentElement, setTriggerValue }) {
  const element = parentElement.querySelector(".tree") ?? parentElement.appendChild(createHtml("div", { class: "tree drawn" }));
  const decorateCell = (cell, { node, code, words, size, weight }) => {
    const wordList = words.join(", ") + (size > words.length ? ` +${formatInteger(size - words.length)}` : "");
    const lines = [formatTemplate(strings.block, { words: wordList, times: formatInteger(weight) }), code,
      probabilities && `p = ${formatPrecise(probabilities[node])}`];
    cell.append(createSvg("title", {}, lines.filter(Boolean).join("\n")));
    cell.onclick = () => setTriggerValue("clicked", node);
  };
  const drawTree = () => {
    const { clientWidth: width, clientHeight: height } = element,
      fontSize = Number.parseFloat(getComputedStyle(element).fontSize);
    if (!width) return; // it has been removed or hidden, and has no font size
    const labelWidth = Math.min(9 * fontSize, 0.4 * width), area = { x: 0, y: fontSize / 2, width, height: height - fontSize };
    const { drawing, placedBlocks } = createIcicle(blocks, area, { path, probabilities, fontSize, labelWidth, decorateCell });
    // Label each branch of the path with its bit or, if the model predicts, its probability.
    const branchLabels = placedBlocks.filter(({ node }) => path.includes(node)).slice(1).map(({ code, left, centerY }) => {
      const text = branchProbabilities.length ? formatFixed(branchProbabilities[code.length - 1]).replace(/^0/, "") : code.at(-1);
      return placedBlocks[0].blockWidth > 0.55 * fontSize * text.length &&
        createText(left - 2, centerY + (centerY < 2 * fontSize ? 0.8 : -0.8) * fontSize, text, "probability strong halo middle");
    });
    element.replaceChildren(createSvg("svg", { role: "img", "aria-label": strings.tree }, drawing, branchLabels));
  };
  const stopFitting = fitToWindow(element), resizeObserver = new ResizeObserver(drawTree);
  resizeObserver.observe(element);
  return () => {
    stopFitting();
    resizeObserver.disconnect();
  };
}

export default defineComponent(mount);
