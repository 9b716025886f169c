// Charts on a canvas, with axes, tooltips and keys. All sizes are CSS pixels.

const CHART_FONT = "11px system-ui, sans-serif";
const LINE_HEIGHT = 11;
const WHOLE_STEPS = Array.from({ length: 19 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();
const POWERS_OF_TWO = Array.from({ length: 48 }, (_, power) => 2 ** power);
// How far each arrow key moves, across and down.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// A pointer that moves less than this between press and release has clicked.
const CLICK_SLACK = 4;

const measuring = element("canvas", {}).getContext("2d");

function textWidth(text, font = CHART_FONT) {
  measuring.font = font;
  return measuring.measureText(text).width;
}

// The multiples of the smallest step that leaves room for the labels. None is negative.
function ticksIn([low, high], count, steps) {
  const step = steps.find((each) => each * count >= high - low) ?? steps.at(-1);
  const first = Math.max(0, Math.ceil(low / step));
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, number) => (first + number) * step);
}

function timeTicks(range, width) {
  const ticks = ticksIn(range, Math.max(3, width / 110), WHOLE_STEPS);
  const power = clamp(Math.floor(Math.log10(ticks.at(-1) || 1) / 3), 0, 3);
  const step = ticks[1] - ticks[0] || 1;
  const decimals = Math.max(0, 3 * power - Math.floor(Math.log10(step)));
  return ticks.map((ns) => [ns, `${(ns / 1000 ** power).toFixed(decimals)} ${TIME_UNITS[power]}`]);
}

// `x` and `y` are on the screen. The tip is placed on the page, so that it stays with its chart when the page scrolls.
function showTip(text, x = 0, y = 0) {
  const tip = byId("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = "0";
  const left = clamp(x + 12, 0, document.documentElement.clientWidth - tip.offsetWidth - 8);
  const top = y + 16 + tip.offsetHeight > innerHeight ? y - 16 - tip.offsetHeight : y + 16;
  Object.assign(tip.style, { left: `${left + scrollX}px`, top: `${top + scrollY}px` });
}

// A subclass sets `x` and `y`, the values at the left and right and at the top and bottom, and has these methods:
//   layout(width)     the height of the plot, and the margins that hold the axes
//   xTicks, yTicks()  pairs of a value and its label
//   paint(context)    what lies between the axes
//   tipAt(x, y)       the text for a point
//   focused()         the box that the keyboard is on, as [left, top, right, bottom] in values
//   move(key)         moves that box, and returns false for a key that it does not use
class Chart {
  axisOnTop = false;

  constructor(parent, label) {
    this.canvas = element("canvas", {});
    this.cursor = element("div", { className: "cursor" });
    this.plot = element("div", { className: "plot", tabIndex: 0, role: "application", ariaLabel: label }, this.cursor);
    this.node = element("div", { className: "chart" }, this.canvas, this.plot);
    parent.append(this.node);
    this.plot.addEventListener("pointermove", (event) => this.point(event));
    this.plot.addEventListener("pointerdown", (event) => this.point(event));
    this.plot.addEventListener("mouseleave", () => showTip(null));
    this.plot.addEventListener("blur", () => showTip(null));
    this.plot.addEventListener("focus", () => this.plot.matches(":focus-visible") && this.showFocused());
    this.plot.addEventListener("keydown", (event) => {
      if (event.key === "Escape") showTip(null);
      if (event.ctrlKey || event.metaKey || event.altKey || !this.press(event)) return;
      event.preventDefault();
      this.draw();
      if (document.activeElement === this.plot) this.showFocused();
    });
    // The observer also asks for the first drawing. It watches a node whose size a drawing does not change.
    const ruler = this.node.appendChild(element("div", {}));
    this.observer = new ResizeObserver(() => this.draw());
    this.observer.observe(ruler);
    this.redraw = () => this.draw();
    addEventListener("themechange", this.redraw);
  }

  destroy() {
    this.observer.disconnect();
    removeEventListener("themechange", this.redraw);
  }

  across = (x) => ((x - this.x[0]) / (this.x[1] - this.x[0])) * this.width;
  down = (y) => ((y - this.y[0]) / (this.y[1] - this.y[0])) * this.height;

  pointedAt(event) {
    const box = this.plot.getBoundingClientRect();
    const fractions = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
    return [between(...this.x, fractions[0]), between(...this.y, fractions[1])];
  }

  point(event) {
    showTip(this.tipAt(...this.pointedAt(event)), event.clientX, event.clientY);
  }

  press(event) {
    return this.move(event.key);
  }

  focusedText() {
    const [left, top, right, bottom] = this.focused();
    return this.tipAt((left + right) / 2, (top + bottom) / 2);
  }

  showFocused() {
    if (!this.width) this.draw();
    this.cursor.scrollIntoView({ block: "nearest" });
    const box = this.cursor.getBoundingClientRect();
    showTip(this.focusedText(), box.left, box.bottom - 10);
  }

  draw() {
    const whole = this.node.clientWidth;
    if (!whole) return;
    const { height, top, right, bottom, left } = this.layout(whole);
    [this.width, this.height] = [whole - left - right, height];
    const size = [whole, top + height + bottom];
    [this.canvas.width, this.canvas.height] = size.map((each) => Math.round(each * devicePixelRatio));
    placeBox(this.canvas, 0, 0, ...size);
    placeBox(this.plot, left, top, this.width, height);
    const context = this.canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(left, top);
    Object.assign(context, { font: CHART_FONT, textBaseline: "middle" });
    this.drawAxes(context, left, right);
    context.beginPath();
    context.rect(0, 0, this.width, height);
    context.clip();
    context.textAlign = "left";
    this.paint(context);
    this.placeOn(this.cursor, this.focused());
  }

  placeOn(node, [left, top, right, bottom]) {
    const [from, to] = [left, right].map((x) => clamp(this.across(x), 0, this.width));
    placeBox(node, from, this.down(top), Math.max(2, to - from), this.down(bottom) - this.down(top));
  }

  drawAxes(context, left, right) {
    const [faint, line] = [themed("faint"), themed("line")];
    context.textAlign = "center";
    for (const [x, label] of this.xTicks()) {
      const half = textWidth(label) / 2;
      context.fillStyle = line;
      context.fillRect(Math.round(this.across(x)), this.axisOnTop ? -4 : 0, 1, this.height + 4);
      context.fillStyle = faint;
      const middle = clamp(this.across(x), half - left, this.width + right - half);
      context.fillText(label, middle, this.axisOnTop ? -12 : this.height + 13);
    }
    Object.assign(context, { textAlign: "right", fillStyle: faint });
    for (const [y, label] of this.yTicks()) {
      const lines = label.split("\n");
      const top = this.down(y) - ((lines.length - 1) * LINE_HEIGHT) / 2;
      for (const [number, text] of lines.entries()) context.fillText(text, -6, top + number * LINE_HEIGHT);
    }
  }
}

// Rows of bars against time. A subclass calls `cover` once, and may have `click(x, y)`.
class TimeChart extends Chart {
  axisOnTop = true;

  constructor(parent, label) {
    super(parent, `${label} The arrow keys move, plus and minus zoom, and 0 shows all.`);
    this.band = this.plot.appendChild(element("div", { className: "band", hidden: true }));
    this.plot.addEventListener("pointerdown", (event) => this.startDrag(event));
    this.plot.addEventListener("pointerup", (event) => this.endDrag(event));
    this.plot.addEventListener("pointercancel", () => this.stopDrag());
    this.plot.addEventListener("dblclick", () => this.zoom(...this.whole));
    this.plot.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
  }

  cover(whole, rowCount, narrowest) {
    Object.assign(this, { whole, narrowest, x: whole, y: [0, rowCount] });
  }

  xTicks() {
    return timeTicks(this.x, this.width);
  }

  // The left edge and the width of a bar, cut to the view.
  span(start, end) {
    const [left, right] = [start, end].map((time) => clamp(this.across(time), 0, this.width));
    return [left, right - left];
  }

  zoom(from, to) {
    const [first, last] = this.whole;
    const span = Math.min(Math.max(to - from, this.narrowest), last - first);
    const left = clamp(from, first, last - span);
    this.x = [left, left + span];
    this.draw();
  }

  zoomAround(time, factor) {
    this.zoom(...this.x.map((edge) => time + (edge - time) * factor));
  }

  pan(fraction) {
    this.zoom(...this.x.map((edge) => edge + fraction * (this.x[1] - this.x[0])));
  }

  bringIntoView() {
    const [start, , end] = this.focused();
    const half = (this.x[1] - this.x[0]) / 2;
    if (end < this.x[0] || start > this.x[1]) this.zoom(start - half, start + half);
    else this.draw();
  }

  press({ key, shiftKey }) {
    const factor = { "+": 0.5, "=": 0.5, "-": 2, 0: Number.MAX_SAFE_INTEGER }[key];
    if (factor) this.zoomAround(clamp(this.focused()[0], ...this.x), factor);
    else if (shiftKey && ARROWS[key]) this.pan(ARROWS[key][0] / 4);
    else return this.move(key);
    return true;
  }

  turnWheel(event) {
    const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const factor = Math.exp(clamp(event.deltaY / 100, -0.4, 0.4));
    if (event.ctrlKey || event.metaKey) this.zoomAround(this.pointedAt(event)[0], factor);
    else if (isSideways) this.pan((event.deltaX || event.deltaY) / 1000);
    else return;
    event.preventDefault();
  }

  startDrag(event) {
    if (event.button) return;
    this.pressed = event;
    this.plot.setPointerCapture(event.pointerId);
  }

  dragged(event) {
    return [this.pressed, event].map((each) => this.pointedAt(each)[0]).sort((a, b) => a - b);
  }

  point(event) {
    super.point(event);
    this.band.hidden = !this.pressed;
    if (!this.pressed) return;
    const [left, width] = this.span(...this.dragged(event));
    placeBox(this.band, left, 0, width, this.height);
  }

  endDrag(event) {
    if (!this.pressed) return;
    if (Math.abs(event.clientX - this.pressed.clientX) >= CLICK_SLACK) this.zoom(...this.dragged(event));
    else this.click?.(...this.pointedAt(event));
    this.stopDrag();
  }

  stopDrag() {
    this.pressed = null;
    this.band.hidden = true;
  }
}

// Moves among rows of bars, each row in the order of time. `place` is a row's number and a position in that row.
function stepAmongBars(rows, startOf, [row, position], key) {
  if (key === "Home" || key === "End") return [row, key === "Home" ? 0 : rows[row].length - 1];
  if (!ARROWS[key]) return null;
  const [across, down] = ARROWS[key];
  if (across) return [row, clamp(position + across, 0, rows[row].length - 1)];
  const next = clamp(row + down, 0, rows.length - 1);
  if (next === row) return [row, position];
  const distances = rows[next].map((bar) => Math.abs(startOf(bar) - startOf(rows[row][position])));
  return [next, distances.reduce((best, distance, at) => (distance < distances[best] ? at : best), 0)];
}
