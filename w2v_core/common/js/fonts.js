// The font of the maps, and text measurement.

// System fonts, so that an exported image uses the fonts that were measured.
export const FONT_FAMILY = "Helvetica, Arial, 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif";
export const scratchContext = document.createElement("canvas").getContext("2d");

export const formatFont = (size, isBold = false, family = FONT_FAMILY) => `${isBold ? "bold " : ""}${size}px ${family}`;

export function measureTextWidth(text, size, isBold = false, family = FONT_FAMILY) {
  scratchContext.font = formatFont(size, isBold, family);
  return scratchContext.measureText(text).width;
}

// Return the root font size relative to 16 pixels, and at least 1. It is larger in presenter mode.
export const getFontScale = () => Math.max(1, Number.parseFloat(getComputedStyle(document.documentElement).fontSize) / 16);
