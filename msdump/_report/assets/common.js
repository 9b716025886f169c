// The scripts are joined into one module, in the order that page.py gives.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const between = (low, high, fraction) => low * (1 - fraction) + high * fraction;

// The only way that names enter the page. Strings become text nodes, never markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function button(text, onclick, properties = {}) {
  return element("button", { type: "button", onclick, ...properties }, text);
}

function table(header, rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = element("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return element("table", {}, element("thead", {}, row("th", header)), body);
}

// The keyboard can scroll it.
function scrollBox(className, label, ...children) {
  return element("div", { className, tabIndex: 0, role: "group", ariaLabel: label }, ...children);
}

function swatch(colour) {
  const node = element("span", { className: "swatch" });
  node.style.background = colour;
  return node;
}

function placeBox(node, left, top, width, height) {
  for (const [name, pixels] of Object.entries({ left, top, width, height })) node.style[name] = `${pixels}px`;
}

// A colour or a font of the current theme, from theme.css.
const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

// White text can be read on each. None is red, orange or pink, which mark failures, differences and NaNs.
const KERNEL_COLOURS = ["#3d74c5", "#23877b", "#7568c0", "#8a7d24", "#2f86ad", "#588a3e", "#8c6f5c", "#6c7886"];
const kernelColour = (kernel) => KERNEL_COLOURS[kernel % KERNEL_COLOURS.length];

function unpack(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

const countText = (count) => count.toLocaleString("en");

function numberText(value, digits = 4) {
  const size = Math.abs(value);
  const rounded = Number(value.toPrecision(digits));
  return size && (size < 1e-3 || size >= 1e6) ? rounded.toExponential() : String(rounded);
}

function scaledText(value, step, units) {
  if (value === null) return "–";
  let power = 0;
  while (power < units.length - 1 && Math.abs(value) >= step ** (power + 1)) power++;
  return `${numberText(value / step ** power, 3)} ${units[power]}`;
}

const TIME_UNITS = ["ns", "µs", "ms", "s"];
const timeText = (ns) => scaledText(ns, 1000, TIME_UNITS);
const sizeText = (bytes) => scaledText(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
