// The heat map and the histogram of a tensor.

// As in pictures.py.
const [TOP_SHADE, BLANK, CLOSE, INFINITE, NAN] = [251, 252, 253, 254, 255];
const MAP_LAYOUT = { height: 96, top: 6, right: 8, bottom: 22, left: 48 };

// `names` are for a cell of one element, and for a cell of several. A mark has a colour of the theme, and a name.
const VALUES = {
  names: ["value", "mean"],
  ramp: ["#eef4fb", "#6fa8d8", "#0d2f66"],
  marks: { [NAN]: ["nan-fill", "NaN"], [INFINITE]: ["infinity-fill", "infinity"] },
};
const ERRORS = {
  names: ["error", "largest error"],
  ramp: ["#fdb863", "#e2571e", "#a11212"],
  marks: {
    [BLANK]: ["shade", "equal"],
    [CLOSE]: ["close-fill", "within tolerance"],
    [NAN]: ["nan-fill", "NaN or infinity on one side"],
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
  const ramp = rampCanvas(scheme).getContext("2d");
  const shades = ramp.getImageData(0, 0, TOP_SHADE + 1, 1).data;
  const marks = new Map(Object.entries(scheme.marks).map(([mark, [name]]) => [Number(mark), themed(name)]));
  const canvas = element("canvas", { width: map.columns, height: map.rows });
  const context = canvas.getContext("2d");
  map.cells.forEach((cell, position) => {
    const mark = marks.get(cell) ?? "transparent";
    context.fillStyle = cell > TOP_SHADE ? mark : `rgb(${shades.slice(4 * cell, 4 * cell + 3).join()})`;
    context.fillRect(position % map.columns, Math.floor(position / map.columns), 1, 1);
  });
  return canvas;
}

function indexText(grid, row, column) {
  if (!grid.shape) return `[${Math.min(row * grid.width + column, grid.count - 1)}]`;
  const index = [column];
  let rest = row;
  for (const size of grid.shape.slice(0, -1).reverse()) {
    index.unshift(rest % size);
    rest = Math.floor(rest / size);
  }
  return `[${index.join(", ")}]`;
}

class HeatMap extends Chart {
  // `map.focus` is the cell that deserves the first look, or null. It gets a ring, and the keyboard starts there.
  constructor(parent, map, scheme, title) {
    super(parent, `Map of ${title}. The arrow keys move from cell to cell, and N goes to the next marked cell.`);
    Object.assign(this, { map, scheme, cell: map.focus ?? 0 });
    this.x = [0, map.width];
    this.y = [0, Math.max(1, Math.ceil(map.count / map.width))];
    this.quantity = scheme.names[Number(map.cell_height * map.cell_width > 1)];
    if (map.focus !== null) this.ring = this.plot.appendChild(element("div", { className: "ring" }));
    parent.append(this.legend());
  }

  layout() {
    return MAP_LAYOUT;
  }

  labelled(ticks, factor) {
    return ticks.map((tick) => [tick, numberText(tick * factor, tick * factor < 1e6 ? 6 : 2)]);
  }

  xTicks() {
    return this.labelled(ticksIn(this.x, this.width / 48, POWERS_OF_TWO), 1);
  }

  yTicks() {
    return this.labelled(ticksIn(this.y, this.height / 20, POWERS_OF_TWO), this.map.shape ? 1 : this.map.width);
  }

  // The last row and column of cells may reach past the tensor.
  boxOf(cell) {
    const { columns, cell_width: width, cell_height: height } = this.map;
    const [left, top] = [(cell % columns) * width, Math.floor(cell / columns) * height];
    return [left, top, Math.min(left + width, this.x[1]), Math.min(top + height, this.y[1])];
  }

  holdsElements(cell) {
    const [left, top] = this.boxOf(cell);
    return cell >= 0 && top * this.map.width + left < this.map.count;
  }

  focused() {
    return this.boxOf(this.cell);
  }

  move(key) {
    const { columns, cells } = this.map;
    const start = this.cell - (this.cell % columns);
    const [across, down] = ARROWS[key] ?? { Home: [-columns, 0], End: [columns, 0] }[key] ?? [];
    let next = clamp(this.cell + across, start, start + columns - 1) + down * columns;
    if (key.toLowerCase() === "n") {
      const isMarked = (cell) => (this.scheme === ERRORS ? cell !== BLANK : cell >= INFINITE);
      next = cells.findIndex((cell, at) => at > this.cell && isMarked(cell));
      if (next < 0) next = cells.findIndex(isMarked);
    }
    if (this.holdsElements(next)) this.cell = next;
    return !Number.isNaN(next);
  }

  tipAt(x, y) {
    const { map } = this;
    const position = Math.floor(y / map.cell_height) * map.columns + Math.floor(x / map.cell_width);
    if (x < 0 || x >= map.width || !this.holdsElements(position)) return null;
    const [left, top, right, bottom] = this.boxOf(position);
    const corners = new Set([indexText(map, top, left), indexText(map, bottom - 1, right - 1)]);
    const [cell, value] = [map.cells[position], `${this.quantity} ${map.tips[position]}`];
    const text = cell === CLOSE ? `${value}, within tolerance` : (this.scheme.marks[cell]?.[1] ?? value);
    return `${[...corners].join(" to ")}\n${text}`;
  }

  paint(context) {
    const { map } = this;
    context.imageSmoothingEnabled = false;
    const size = [this.across(map.columns * map.cell_width), this.down(map.rows * map.cell_height)];
    context.drawImage(cellImage(map, this.scheme), 0, 0, ...size);
    if (this.ring) this.placeOn(this.ring, this.boxOf(map.focus));
  }

  legend() {
    const { map, scheme } = this;
    const items = Object.entries(scheme.marks)
      .filter(([mark]) => map.cells.includes(Number(mark)))
      .map(([, [colour, name]]) => [swatch(`var(--${colour})`), name]);
    if (map.cells.some((cell) => cell <= TOP_SHADE)) {
      const range = map.low === map.high ? [] : [rampCanvas(scheme), map.high];
      items.unshift([`${this.quantity} ${map.low}`, ...range]);
    }
    if (map.cell_height * map.cell_width > 1) items.push([`${map.cell_height} × ${map.cell_width} per cell`]);
    if (!map.shape && map.rows > 1) items.push([`wrapped at ${map.width}`]);
    return element("div", { className: "legend" }, ...items.map((parts) => element("span", {}, ...parts)));
  }
}

// Plotted by bin number, since values near the limits of a float would overflow the axis.
class Histogram extends Chart {
  bin = 0;

  constructor(parent, bins, title) {
    super(parent, `Histogram of ${title}. The arrow keys move from bar to bar.`);
    this.bins = bins;
    this.x = [0, bins.counts.length];
    this.y = [Math.max(1, ...bins.counts), 0];
  }

  layout() {
    return MAP_LAYOUT;
  }

  xTicks() {
    const { low, high, whole, edges } = this.bins;
    const count = this.x[1];
    if (whole) return [...new Set([0, count >> 1, count - 1])].map((bin) => [bin + 0.5, edges[bin]]);
    return [0, 0.5, 1].map((fraction) => [fraction * count, numberText(between(low, high, fraction), 3)]);
  }

  yTicks() {
    return ticksIn([0, this.y[0]], this.height / 24, WHOLE_STEPS).map((tick) => [tick, numberText(tick)]);
  }

  focused() {
    return [this.bin, this.y[0], this.bin + 1, 0];
  }

  move(key) {
    const step = ARROWS[key]?.[0] || { Home: -this.x[1], End: this.x[1] }[key];
    if (step) this.bin = clamp(this.bin + step, 0, this.x[1] - 1);
    return Boolean(step);
  }

  tipAt(x) {
    const { counts, whole, edges } = this.bins;
    const bin = Math.floor(x);
    return bin in counts && `${edges[bin]}${whole ? "" : ` to ${edges[bin + 1]}`}: ${countText(counts[bin])}`;
  }

  paint(context) {
    const width = Math.min(40, 0.9 * this.across(1));
    context.fillStyle = kernelColour(0);
    this.bins.counts.forEach((count, bin) => {
      // A few outliers among millions still get a bar.
      const height = count && Math.max(1, this.height - this.down(count));
      context.fillRect(this.across(bin + 0.5) - width / 2, this.height - height, width, height);
    });
  }
}
