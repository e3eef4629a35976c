// Explains how each number of a frame derives from the others. This only formats the expressions: every operand and
// result is read from the frame. A cell is [table, row, column].

import { formatInteger, formatPrecise, formatTemplate } from "./shapes.js";

export const getRowName = ({ strings }, frame, table, row) => {
  const name = frame[table].names[row];
  return table !== "W" && frame.tree ? (name ? formatTemplate(strings.node, { code: name }) : strings.root) : name;
};
export const getOutputName = (plan, frame, { rows }) => rows.map((row) => getRowName(plan, frame, "U", row)).join(" ");
export const getOneHotValue = (frame, input, row) =>
  frame.parts[input].filter((part) => part === row).length / frame.parts[input].length;
export const getInputOrder = ({ inputs }) => [...inputs.keys()].sort((a, b) => inputs[a] - inputs[b]); // in sentence order
// Return the probability of the correct branch at a node of the Huffman tree.
export const getBranchProbability = ({ p, y }) => (y ? p : 1 - p);

// Return the cell's name, expression and value, and the cells that the expression uses.
export function explainCell(plan, frame, [table, i, j]) {
  const { strings, dim, rate } = plan, { outputs, parts, h, dh, pooling, rest } = frame, sources = [];
  const formatOperand = (value) => (value < 0 ? `(${formatPrecise(value, 4)})` : formatPrecise(value, 4));
  const citeCell = (value, ...cell) => sources.push(cell) && formatOperand(value);
  const formatProduct = (...factors) => factors.filter((factor) => factor && factor !== "1").join(" × ") || "1";
  const formatSum = (terms) => terms.join(" + ") || "0";
  const citeWeight = (name, row, column) => citeCell(frame[name].before[row][column], name, row, column);
  const citeOutputVector = (k, column) =>
    pooling ? `(${formatSum(outputs[k].rows.map((row, n) => formatProduct(formatOperand(pooling[n]), citeWeight("U", row, column))))})` : citeWeight("U", outputs[k].rows[0], column);
  const citeError = (k) => formatProduct(`${outputs[k].times}`, citeCell(outputs[k].e, "e", k, 0));
  const formatCellName = (name, row) =>
    `${{ U: "W′" }[name] ?? name}[${getRowName(plan, frame, name, row)}${name === "b" ? "" : `, ${j + 1}`}]`;

  // The terms of a weight's gradient: one for each time that the example uses its row.
  const getGradientTerms = (name) => name === "W"
    ? parts.flatMap((rows, c) => rows.filter((row) => row === i).map(() => {
      const column = plan.wordOrder ? c * dim + j : j;
      return citeCell(dh[column], "dh", 0, column);
    }))
    : outputs.flatMap(({ rows }, k) => rows.flatMap((row, n) => row !== i ? [] :
      formatProduct(pooling && formatProduct(`${pooling.length}`, formatOperand(pooling[n])), citeError(k),
        name === "U" && citeCell(h[j], "h", 0, j))));

  const explainUpdate = (name) => {
    const { change, m, v } = frame[name];
    const terms = m ? [`${formatOperand(m[i][j])} ÷ (${formatOperand(v[i][j])} + 1e-8)`] : getGradientTerms(name);
    const expression = terms.length > 1 ? `(${formatSum(terms)})` : formatSum(terms);
    return [`Δ${formatCellName(name, i)}`, `−${rate} × ${expression}`, change[i][j]];
  };
  const formatOutputSymbol = (symbol) => `${symbol}[${getOutputName(plan, frame, outputs[i])}]`;
  const explainers = {
    X: () => [formatTemplate(strings.row, { word: frame.W.names[i], row: formatInteger(frame.W.rows[i] + 1),
      rows: formatInteger(plan.rows.W) }), "", getOneHotValue(frame, getInputOrder(frame)[j], i)],
    W: () => [formatCellName("W", i), "", frame.W.before[i][j]],
    U: () => [formatCellName("U", i), "", frame.U.before[i][j]],
    h: () => {
      const words = plan.wordOrder ? [parts[Math.floor(j / dim)]] : parts;
      const formatVector = (rows) =>
        (rows.length > 1 ? `(${formatSum(rows.map((row) => citeWeight("W", row, j % dim)))}) ÷ ${rows.length}`
          : citeWeight("W", rows[0], j % dim));
      return [`h[${j + 1}]`, `(${formatSum(words.map(formatVector))}) ÷ ${parts.length}`, h[j]];
    },
    s: () => {
      const { rows, lnQ, s } = outputs[i],
        terms = h.map((value, column) => `${citeOutputVector(i, column)} × ${citeCell(value, "h", 0, column)}`);
      return [formatOutputSymbol("s"),
        formatSum(terms) + (frame.b ? ` + ${citeWeight("b", rows[0], 0)} − ${formatOperand(lnQ)}` : ""), s];
    },
    p: () => {
      const { s, p } = outputs[i], score = citeCell(s, "s", i, 0);
      if (rest) sources.push(...outputs.map((_, k) => ["s", k, 0]));
      if (frame.tree && !outputs[i].y) return [`1 − ${formatOutputSymbol("p")}`, `1 − 1 ÷ (1 + exp(−${score}))`, 1 - p];
      return [formatOutputSymbol("p"), rest
        ? `exp(${formatPrecise(s, 4)}) ÷ ${formatOperand(rest.total)}` : `1 ÷ (1 + exp(−${score}))`, p];
    },
    e: () => [formatOutputSymbol("e"), `${citeCell(outputs[i].p, "p", i, 0)} − ${outputs[i].y}`, outputs[i].e],
    L: () => {
      const formatLogTerm = ({ y, p, times: sampleCount }, k) =>
        y || !rest ? formatProduct(`${sampleCount}`, `ln(${y ? "" : "1 − "}${citeCell(p, "p", k, 0)})`) : [];
      return [strings.loss, `−(${formatSum(outputs.flatMap(formatLogTerm))})`, frame.loss];
    },
    dh: () => [`∂L/∂h[${j + 1}]`, formatSum([...outputs.map((_, k) => `${citeError(k)} × ${citeOutputVector(k, j)}`),
      ...(rest?.count ? [formatOperand(rest.dh[j])] : [])]), dh[j]],
    dW: () => explainUpdate("W"),
    dU: () => explainUpdate("U"),
    db: () => explainUpdate("b"),
  };
  const [name, expression, value] = explainers[table]();
  if (table === "X") sources.push(...frame.W.before[i].map((_, column) => ["W", i, column]));
  return { name, expression, value, sources };
}
