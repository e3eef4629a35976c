// Entry point of the exported page: the map, a search box, and a panel for the selected word or region.

import { createHtml } from "../../../common/js/dom.js";
import { MapViewer } from "./viewer.js";

const STABILITY_LABELS = ["○ low", "◐ medium", "● high"];
const data = JSON.parse(document.getElementById("data").textContent);
const { scene, names, neighbours, cosines, levels, counts, rare } = data; // `names` also has words that are not on the map
scene.words = JSON.parse(scene.dots).words;
const panel = document.getElementById("panel"), searchInput = document.querySelector("input");
const darkModeQuery = matchMedia("(prefers-color-scheme: dark)");
const viewer = new MapViewer(document.getElementById("map"), { word: selectWord, region: selectRegion });
let highlights = {};

function drawMap(newHighlights = highlights) {
  const { color, backgroundColor } = getComputedStyle(document.body);
  highlights = newHighlights;
  viewer.showScene({ ...scene, ...highlights }, { foreground: color, background: backgroundColor });
}

const formatCount = (index) => (counts ? `${counts[index].toLocaleString("en")}×${rare[index] ? " rare" : ""}` : "");

function createWordRow(index, note = "", stabilityLabel = "") {
  const disabled = index >= scene.words.length;
  return createHtml("button", { disabled, onclick: () => selectWord(index) },
    createHtml("span", { class: "word" }, names[index]), createHtml("small", {}, formatCount(index), disabled && ", off the map"),
    createHtml("span", { class: "stability" }, stabilityLabel), createHtml("span", {}, note));
}

function selectWord(index) {
  const neighbourIndices = neighbours[index];
  const stabilityLabels = levels?.[index].map((level) => STABILITY_LABELS[level]),
    hasStableNeighbour = stabilityLabels?.includes(STABILITY_LABELS.at(-1)) ?? true;
  const warningText = rare[index] ? "This word is so rare that its nearest neighbours are unreliable."
    : "No neighbour has high stability, so more text may give others.";
  const warnings = rare[index] || !hasStableNeighbour ? [createHtml("p", { class: "warning" }, warningText)] : [];
  const message = stabilityLabels ? " Stability (high, medium or low) says whether each remains one after retraining on halves of the text." : "";
  panel.replaceChildren(createHtml("h2", {}, `${names[index]} ${formatCount(index)}`), ...warnings,
    ...neighbourIndices.map((other, rank) => createWordRow(other, cosines[index][rank].toFixed(3), stabilityLabels?.[rank])),
    createHtml("p", {}, `These are its nearest neighbours${data.alone ? " among the words of this map" : ""}, by cosine similarity in the full space.${message}`),
    ...(data.sentences?.[index] ?? []).map((text, isSource) => createHtml("p", {}, isSource ? `— ${text}` : text)));
  drawMap({ chosen: [index], near: neighbourIndices.filter((other) => other < scene.words.length) });
}

function selectRegion(region) {
  const focus = [...scene.words.keys()].filter((index) => scene.entries[index] === region);
  panel.replaceChildren(createHtml("h2", {}, scene.legend[region].label), createHtml("p", {}, `${focus.length} words`),
    createHtml("button", { onclick: clearSelection }, "Back to the whole map"), ...focus.map((index) => createWordRow(index)));
  drawMap({ focus });
}

function clearSelection() {
  const regions = scene.legend.map(({ label, colour }, region) =>
    createHtml("button", { onclick: () => selectRegion(region), style: `border-left: 6px solid ${colour}` }, label));
  panel.replaceChildren(createHtml("p", {}, "Click a word or a cluster. Zoom in for finer labels."), ...regions);
  drawMap({});
}

// Normalize as the tokenizer does: "Mr. Darcy" is mr_darcy in the corpus, and 阿 Q is 阿q.
const normalizeText = (text) => text.normalize("NFKC").toLowerCase().replace(/[’‘ʼ]/g, "'").replace(/[\s._]/g, "");
searchInput.oninput = () => {
  const query = normalizeText(searchInput.value), indices = [...scene.words.keys()];
  if (!query) return clearSelection();
  const getSpellings = (index) => [names[index], ...(data.aliases?.[index] ?? [])].map(normalizeText);
  const matches = indices.filter((index) => getSpellings(index).some((spelling) => spelling.includes(query)));
  const exactMatch = matches.find((i) => names[i] === searchInput.value.trim()) ?? matches.find((i) =>
    getSpellings(i).includes(query));
  if (exactMatch !== undefined) return selectWord(exactMatch);
  const message = matches.length ? "Words that have those letters:" : "No word on this map has those letters.";
  panel.replaceChildren(createHtml("p", {}, message), ...matches.slice(0, 30).map((index) => createWordRow(index)));
  drawMap({});
};

document.title = document.querySelector("h1").textContent = data.title;
document.getElementById("caption").textContent = scene.caption;
document.getElementById("settings").textContent = data.settings;
darkModeQuery.onchange = () => drawMap();
clearSelection();
