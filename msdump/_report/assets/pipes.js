const PIPE_ROW_HEIGHT = 17;
const PIPE_HELP = "Drag to zoom, and double-click to show all. An underline marks the critical path.";

// Returns the chart, which the caller destroys.
function showPipes(parent, { rows, labels, cores_left_out: leftOut }) {
  const more = leftOut ? ` ${countText(leftOut)} more cores are only in the file that --trace writes.` : "";
  const area = element("div", { className: "pipes" });
  const title = element("h3", {}, "Pipes", element("small", {}, "Each time is an estimate that no NPU has checked."));
  parent.append(title, area, element("p", { className: "faint" }, PIPE_HELP + more));
  return new Pipes(area, rows, labels);
}

// A bar is as in _replay/inside/chart.py.
class Pipes extends TimeChart {
  // The row and the bar that the keyboard is on.
  place = [0, 0];

  constructor(parent, rows, labels) {
    super(parent, "The instructions of each pipe.");
    Object.assign(this, { rows, labels });
    this.cover([0, Math.max(1, ...rows.map((row) => row.bars.at(-1)[1]))], rows.length, 4);
  }

  layout() {
    return { height: this.rows.length * PIPE_ROW_HEIGHT, top: 22, right: 4, bottom: 4, left: 88 };
  }

  startsCore = (at) => this.rows[at - 1]?.core !== this.rows[at].core;
  current = () => this.rows[this.place[0]].bars[this.place[1]];

  yTicks() {
    return this.rows.map((row, at) => [at + 0.5, this.startsCore(at) ? `core ${row.core}  ${row.pipe}` : row.pipe]);
  }

  focused() {
    const [start, end] = this.current();
    return [start, this.place[0], end, this.place[0] + 1];
  }

  focusedText() {
    return this.describe(this.current());
  }

  move(key) {
    const rows = this.rows.map((row) => row.bars);
    const next = stepAmongBars(rows, (bar) => bar[0], this.place, key);
    if (!next) return false;
    this.place = next;
    this.bringIntoView();
    return true;
  }

  tipAt(time, at) {
    const bars = this.rows[Math.floor(at)]?.bars ?? [];
    const barWithin = (reach) => bars.find(([start, end]) => start - reach <= time && time <= end + reach);
    const bar = barWithin(0) ?? barWithin((2 * (this.x[1] - this.x[0])) / this.width);
    return bar && this.describe(bar);
  }

  describe([start, end, label, count, isCritical]) {
    const what = count > 1 ? `${countText(count)} instructions, mostly ${this.labels[label]}` : this.labels[label];
    return `${what}\nan estimated ${timeText(end - start)}, from ${timeText(start)}${isCritical ? "; critical" : ""}`;
  }

  paint(context) {
    const [ink, edge, height] = [themed("ink"), themed("edge"), PIPE_ROW_HEIGHT];
    const shortLabels = this.labels.map((label) => label.replace(/ at (.*\/)?/, " "));
    this.rows.forEach((row, at) => {
      const top = this.down(at);
      context.fillStyle = edge;
      if (this.startsCore(at)) context.fillRect(0, top, this.width, 1);
      for (const [start, end, label, , isCritical] of row.bars) {
        if (end < this.x[0] || start > this.x[1]) continue;
        const [left, span] = this.span(start, end);
        const width = Math.max(1, span > 4 ? span - 1 : span);
        context.fillStyle = kernelColour(label);
        context.fillRect(left, top + 0.14 * height, width, 0.76 * height);
        context.fillStyle = ink;
        if (isCritical) context.fillRect(left, top + 0.82 * height, width, 0.14 * height);
        context.fillStyle = "#fff";
        const text = shortLabels[label] ?? "";
        if (width > 40 && textWidth(text) < width - 6) context.fillText(text, left + 3, top + 0.5 * height);
      }
    });
  }
}
