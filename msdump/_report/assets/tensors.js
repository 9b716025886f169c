// As in pictures.py.
const [TOP_SHADE, BLANK, CLOSE, INFINITE, NAN] = [251, 252, 253, 254, 255];
const CHART_HEIGHT = 124;
const POWERS_OF_TWO = Array.from({ length: 48 }, (_, power) => 2 ** power);

// `names` are for a cell of one element, and for a cell of several.
const VALUES = {
  names: ["value", "mean"],
  ramp: ["#eef4fb", "#6fa8d8", "#0d2f66"],
  marks: { [NAN]: ["#e5004c", "NaN"], [INFINITE]: ["#ffb000", "infinity"] },
};
const ERRORS = {
  names: ["error", "largest error"],
  ramp: ["#fdb863", "#e2571e", "#7a0c0c"],
  marks: {
    [BLANK]: ["#eef1f5", "equal"],
    [CLOSE]: ["#9cc7e8", "within tolerance"],
    [NAN]: ["#b000d4", "NaN or infinity on one side"],
  },
};

function rampCanvas({ ramp }) {
  const canvas = element("canvas", { width: TOP_SHADE + 1, height: 1 });
  const context = canvas.getContext("2d");
  context.fillStyle = context.createLinearGradient(0, 0, canvas.width, 0);
  for (const [stop, colour] of ramp.entries()) context.fillStyle.addColorStop(stop / (ramp.length - 1), colour);
  context.fillRect(0, 0, canvas.width, 1);
  return canvas;
}

function cellImage(map, scheme) {
  const shades = rampCanvas(scheme)
    .getContext("2d")
    .getImageData(0, 0, TOP_SHADE + 1, 1).data;
  const canvas = element("canvas", { width: map.columns, height: map.rows });
  const context = canvas.getContext("2d");
  map.cells.forEach((cell, position) => {
    const mark = scheme.marks[cell]?.[0] ?? "#fff";
    context.fillStyle = cell > TOP_SHADE ? mark : `rgb(${shades.slice(4 * cell, 4 * cell + 3).join()})`;
    context.fillRect(position % map.columns, Math.floor(position / map.columns), 1, 1);
  });
  return canvas;
}

const between = (low, high, fraction) => low * (1 - fraction) + high * fraction;

function indexText(map, row, column) {
  if (!map.shape) return `[${Math.min(row * map.width + column, map.count - 1)}]`;
  const index = [column];
  let rest = row;
  for (const size of map.shape.slice(0, -1).reverse()) {
    index.unshift(rest % size);
    rest = Math.floor(rest / size);
  }
  return `[${index.join(", ")}]`;
}

const quantity = (map, scheme) => scheme.names[Number(map.cell_height * map.cell_width > 1)];

function cellText(map, scheme, x, y) {
  const [row, column] = [Math.floor(y / map.cell_height), Math.floor(x / map.cell_width)];
  const [top, left] = [row * map.cell_height, column * map.cell_width];
  if (x < 0 || y < 0 || column >= map.columns || top * map.width + left >= map.count) return null;
  const bottom = Math.min(top + map.cell_height, Math.ceil(map.count / map.width)) - 1;
  const corners = [indexText(map, top, left), indexText(map, bottom, Math.min(left + map.cell_width, map.width) - 1)];
  const position = row * map.columns + column;
  const [cell, value] = [map.cells[position], `${quantity(map, scheme)} ${map.tips[position]}`];
  const text = cell === CLOSE ? `${value}, within tolerance` : (scheme.marks[cell]?.[1] ?? value);
  return `${[...new Set(corners)].join(" to ")}\n${text}`;
}

function heatMap(parent, map, scheme) {
  const height = Math.max(1, Math.ceil(map.count / map.width));
  const image = cellImage(map, scheme);
  const axis = { ...AXIS, grid: { show: false }, incrs: POWERS_OF_TWO };
  const labels = (factor) => (_, splits) =>
    splits.map((split) => numberText(split * factor, split * factor < 1e6 ? 6 : 2));
  const plot = chart(parent, {
    height: CHART_HEIGHT,
    padding: [6, 16, 0, 0],
    data: [
      [0, map.width],
      [0, height],
    ],
    scales: { x: { time: false }, y: { range: () => [0, height], dir: -1 } },
    axes: [
      { ...axis, size: 22, values: labels(1) },
      { ...axis, size: 52, space: 20, values: labels(map.shape ? 1 : map.width) },
    ],
    draw: ({ ctx, bbox }) => {
      ctx.imageSmoothingEnabled = false;
      // The last row and column of cells may reach past the tensor, and are clipped.
      const wide = (bbox.width * map.columns * map.cell_width) / map.width;
      ctx.drawImage(image, bbox.left, bbox.top, wide, (bbox.height * map.rows * map.cell_height) / height);
    },
    tipAt: (x, y) => cellText(map, scheme, x, y),
  });
  parent.append(legend(map, scheme));
  return plot;
}

function legend(map, scheme) {
  const items = Object.entries(scheme.marks)
    .filter(([mark]) => map.cells.includes(Number(mark)))
    .map(([, [colour, name]]) => [swatch(colour), name]);
  if (map.cells.some((cell) => cell <= TOP_SHADE)) {
    const range = map.low === map.high ? [] : [rampCanvas(scheme), map.high];
    items.unshift([`${quantity(map, scheme)} ${map.low}`, ...range]);
  }
  if (map.cell_height * map.cell_width > 1) items.push([`${map.cell_height} × ${map.cell_width} per cell`]);
  if (!map.shape && map.rows > 1) items.push([`wrapped at ${map.width}`]);
  return element("div", { className: "legend" }, ...items.map((parts) => element("span", {}, ...parts)));
}

// Plotted by bin number, since values near the limits of a float would overflow the axis.
function histogram(parent, { counts, low, high, whole, edges }) {
  const bins = counts.length;
  const label = (x) => (whole ? edges[Math.floor(x)] : numberText(between(low, high, x / bins), 3));
  const splits = whole ? [...new Set([0, bins >> 1, bins - 1])].map((bin) => bin + 0.5) : [0, bins / 2, bins];
  const bars = { fill: "#3d74c5", width: 0, paths: uPlot.paths.bars({ size: [0.9, 40] }), points: { show: false } };
  return chart(parent, {
    height: CHART_HEIGHT,
    padding: [6, 24, 0, 0],
    data: [counts.map((_, bin) => bin + 0.5), counts],
    series: [{}, bars],
    scales: { x: { time: false, range: () => [0, bins] }, y: { range: () => [0, Math.max(1, ...counts)] } },
    axes: [
      { ...AXIS, size: 22, splits: () => splits, values: () => splits.map(label) },
      { ...AXIS, size: 48, space: 24, incrs: WHOLE_STEPS, values: (_, ticks) => ticks.map((tick) => numberText(tick)) },
    ],
    tipAt: (x) => {
      const bin = Math.floor(x);
      return bin in counts && `${edges[bin]}${whole ? "" : ` to ${edges[bin + 1]}`}: ${countText(counts[bin])}`;
    },
  });
}

// Returns the plots, which the caller destroys.
function showTensor(parent, tensor) {
  const card = element(
    "div",
    { className: "tensor" },
    element("h3", {}, tensor.name, element("small", {}, tensor.about)),
  );
  parent.append(card);
  const plots = [];
  for (const picture of [...tensor.errors, ...tensor.values]) {
    const isError = tensor.errors.includes(picture);
    const title = element("b", { className: isError ? "differs" : "" }, picture.title);
    const [left, right] = [element("div", { className: "histogram" }), element("div", { className: "heat-map" })];
    const charts = element("div", { className: "charts" }, ...(isError ? [right] : [left, right]));
    const caption = element("figcaption", {}, title, element("small", {}, picture.summary));
    card.append(element("figure", { className: isError ? "errors" : "values" }, caption, charts));
    if (picture.histogram) plots.push(histogram(left, picture.histogram));
    if (picture.map) plots.push(heatMap(right, picture.map, isError ? ERRORS : VALUES));
  }
  return plots;
}
