// Element builders. A string child always becomes a text node, so no word is parsed as markup.

// `on*` attributes are event handlers. Nullish and false attributes and falsy children are skipped,
// arrays of children are flattened, and numeric attributes are rounded to two decimals.
function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element[name] = value;
    else if (name === "style") element.style.cssText = value; // a content security policy may block the attribute
    else element.setAttribute(name, typeof value === "number" ? +value.toFixed(2) : value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

export const createHtml = (tag, attributes = {}, ...children) =>
  populateElement(document.createElement(tag), attributes, children);

export const createSvg = (tag, attributes = {}, ...children) =>
  populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Return the `d` attribute of a polyline through `positions`.
export const formatPath = (positions) => `M${positions.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;

export function downloadFile(name, contents) {
  const url = URL.createObjectURL(new Blob([contents]));
  createHtml("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
