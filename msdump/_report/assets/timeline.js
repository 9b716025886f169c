// In the order of drawing, so that no neighbour hides a flagged launch.
const FLAGS = ["", "differs", "nan", "fault"];
const NARROWEST_NS = 100;
const BAR_HEIGHT = 20;
// The room above the bars for the pins that name a failure or the first NaN.
const PIN_HEIGHT = 13;
const PIN_FONT = `600 ${CHART_FONT}`;
// Browsers limit the height of a canvas.
const MAX_TIMELINE_HEIGHT = 8000;

function clockText(launches) {
  const timed = launches.inOrder.filter((index) => launches.duration[index] !== null);
  if (!timed.length) return "Host launch times. To see how long the kernels ran, capture with --profile.";
  const clocks = new Set(timed.map((index) => launches.laneOf(index).clock));
  const parts = [];
  if (clocks.has("device")) parts.push("Kernel times on the device.");
  if (clocks.has("cpu")) parts.push("CPU times from the simulated runtime, which say nothing about an NPU.");
  const untimed = launches.inOrder.length - timed.length;
  if (untimed) parts.push(`A tick marks the host launch time of each untimed launch (${countText(untimed)}).`);
  return parts.join(" ");
}

class Timeline extends TimeChart {
  constructor(launches, navigation) {
    super(byId("timeline"), "Timeline. Enter goes to the selected launch.");
    Object.assign(this, { launches, navigation });
    this.flags = launches.number.map((_, index) => launches.flag(index));
    this.hasPins = launches.pins.size > 0;
    const rows = launches.lanes.map((lane) => ({ ...lane, members: [] }));
    let last = NARROWEST_NS;
    for (const index of launches.inOrder) {
      rows[launches.lane[index]].members.push(index);
      last = Math.max(last, this.end(index));
    }
    this.rows = [...rows].sort((a, b) => a.rank - b.rank || a.process - b.process);
    this.rowOfLane = rows.map((row) => this.rows.indexOf(row));
    for (const row of rows) row.members.sort((a, b) => launches.start[a] - launches.start[b]);
    const mixed = new Set(rows.map((row) => row.clock)).size > 1;
    this.rowNames = this.rows.map((row) => row.name + (mixed && row.clock === "cpu" ? " (CPU)" : ""));
    // The margins leave room for the outline of a launch at either end.
    this.cover([-last / 50, last + last / 50], rows.length, NARROWEST_NS);
    byId("clock").textContent = clockText(launches);
    byId("reset-zoom").addEventListener("click", () => this.zoom(...this.whole));
  }

  end = (index) => this.launches.start[index] + this.launches.duration[index];
  rowOf = (index) => this.rowOfLane[this.launches.lane[index]];
  current = () => this.selected ?? this.rows[0].members[0];

  layout(width) {
    this.labels = this.rowNames.map((name) => (width < 600 ? name.replaceAll(", ", "\n") : name));
    const lines = this.labels.map((label) => label.split("\n"));
    const forLabels = LINE_HEIGHT * Math.max(...lines.map((each) => each.length));
    const rowHeight = 8 + Math.max(BAR_HEIGHT + PIN_HEIGHT * this.hasPins, forLabels);
    const left = 8 + Math.ceil(Math.max(...lines.flat().map((line) => textWidth(line))));
    return { height: Math.min(rowHeight * this.rows.length, MAX_TIMELINE_HEIGHT), top: 22, right: 4, bottom: 4, left };
  }

  yTicks() {
    const rowHeight = this.down(1);
    const middle = 0.5 + (PIN_HEIGHT * this.hasPins) / 2 / rowHeight;
    return rowHeight < 24 ? [] : this.labels.map((label, row) => [row + middle, label]);
  }

  select(index) {
    this.selected = index;
    if (index === undefined) this.draw();
    else this.bringIntoView();
  }

  focused() {
    const index = this.current();
    return [this.launches.start[index], this.rowOf(index), this.end(index), this.rowOf(index) + 1];
  }

  focusedText() {
    return this.describe(this.current());
  }

  move(key) {
    const index = this.current();
    if (key === "Enter") {
      this.navigation.open(index, { takesFocus: true });
      return true;
    }
    const rows = this.rows.map((row) => row.members);
    const place = [this.rowOf(index), rows[this.rowOf(index)].indexOf(index)];
    const next = stepAmongBars(rows, (each) => this.launches.start[each], place, key);
    if (next) this.navigation.step(rows[next[0]][next[1]]);
    return Boolean(next);
  }

  click(time, row) {
    const index = this.launchAt(time, row);
    if (index !== undefined) this.navigation.open(index);
  }

  // Among launches that are equally near on the screen, a pinned one wins.
  launchAt(time, row) {
    const pixel = (this.x[1] - this.x[0]) / this.width;
    let [nearest, least] = [undefined, 6 * pixel];
    for (const index of this.rows[Math.floor(row)]?.members ?? []) {
      const distance = Math.max(this.launches.start[index] - time, time - this.end(index), 0);
      const head = distance < 6 * pixel && this.launches.pins.has(index) ? 3 * pixel : 0;
      if (distance - head < least) [nearest, least] = [index, distance - head];
    }
    return nearest;
  }

  tipAt(time, row) {
    return this.describe(this.launchAt(time, row));
  }

  describe(index) {
    const { launches } = this;
    if (index === undefined) return null;
    const marks = launches.marksOf(index).map((mark) => `\n${mark.text}`);
    return `${launches.id(index)} ${launches.kernelName(index)}\n${launches.timingText(index)}${marks.join("")}`;
  }

  box(index) {
    const rowHeight = this.down(1);
    const height = Math.min(BAR_HEIGHT, 0.72 * rowHeight);
    const headroom = rowHeight > BAR_HEIGHT + PIN_HEIGHT ? PIN_HEIGHT * this.hasPins : 0;
    const [left, width] = this.span(this.launches.start[index], this.end(index));
    const top = this.down(this.rowOf(index)) + (rowHeight - height + headroom) / 2;
    return [Math.round(left), Math.round(top), Math.max(this.flags[index] ? 4 : 2, Math.round(width) - 1), height];
  }

  paint(context) {
    const { launches } = this;
    this.colours = Object.fromEntries(FLAGS.filter(Boolean).map((flag) => [flag, themed(`${flag}-fill`)]));
    let shown = 0;
    for (const { members } of this.rows) {
      const visible = members.filter((index) => launches.start[index] <= this.x[1] && this.end(index) >= this.x[0]);
      shown += visible.length;
      this.paintRow(context, visible);
    }
    byId("range").textContent = `${countText(shown)} of ${countText(launches.inOrder.length)} launches in view`;
  }

  paintRow(context, visible) {
    for (const flag of FLAGS) {
      // One bar for a pixel is enough.
      let previous = null;
      for (const index of visible) {
        if (this.flags[index] !== flag) continue;
        const pixel = Math.round(this.across(this.end(index)));
        if (pixel !== previous) this.paintBar(context, index);
        previous = pixel;
      }
    }
    if (visible.includes(this.selected)) {
      // The outline lies outside the bar, so that even a tick keeps its colour.
      const [left, top, width, height] = this.box(this.selected);
      this.paintBar(context, this.selected);
      Object.assign(context, { strokeStyle: themed("ink"), lineWidth: 2 });
      context.strokeRect(left - 2, top - 2, width + 4, height + 4);
    }
    const pinned = visible.filter((index) => this.launches.pins.has(index));
    this.paintPins(context, pinned);
  }

  paintBar(context, index) {
    const { launches } = this;
    const [left, top, width, height] = this.box(index);
    context.fillStyle = this.colours[this.flags[index]] ?? kernelColour(launches.kernel[index]);
    context.fillRect(left, top, width, height);
    if (width < 36 || height < 12) return;
    const name = launches.names.telling(launches.kernelName(index), (text) => textWidth(text) <= width - 8);
    Object.assign(context, { fillStyle: "#fff", font: CHART_FONT });
    if (name) context.fillText(name, left + 4, top + height / 2);
  }

  // A pin's text goes to its left if there is room, which leaves the right to the next pin.
  paintPins(context, pinned) {
    const middles = pinned.map((index) => this.box(index)).map(([left, , width]) => left + width / 2);
    let taken = 0;
    context.font = PIN_FONT;
    pinned.forEach((index, number) => {
      const [middle, top] = [middles[number], this.box(index)[1] - 4];
      const { flag, text } = this.launches.pins.get(index);
      context.fillStyle = themed(flag);
      context.fill(new Path2D(`M ${middle} ${top} l -5 -8 h 10 z`));
      const width = textWidth(text, PIN_FONT);
      const limit = (middles[number + 1] ?? this.width + 6) - 6;
      const left = [middle - 8 - width, middle + 8].find((x) => x >= taken && (x < middle || x + width <= limit));
      if (left !== undefined) context.fillText(text, left, top - 5);
      taken = Math.max(middle + 6, (left ?? 0) + width + 4);
    });
  }
}
