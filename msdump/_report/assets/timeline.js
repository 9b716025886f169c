const FLAG_COLOURS = { failed: "#c62828", differs: "#f07f13" };
const NARROWEST_NS = 100;

function clockText(launches) {
  const timed = launches.inOrder.filter((index) => launches.duration[index] !== null);
  if (!timed.length) return "Host launch times, not kernel times. Capture with --profile to see how long kernels ran.";
  const clocks = new Set(timed.map((index) => launches.laneOf(index).clock));
  const parts = [];
  if (clocks.has("device")) parts.push("Kernel times on the device.");
  if (clocks.has("cpu")) parts.push("CPU times from the simulated runtime, which say nothing about an NPU.");
  const untimed = launches.inOrder.length - timed.length;
  if (untimed) parts.push(`Not timed, and drawn as ticks at their host launch time: ${countText(untimed)}.`);
  return parts.join(" ");
}

class Timeline {
  constructor(launches, open) {
    this.launches = launches;
    this.flags = launches.number.map((_, index) => launches.flag(index));
    this.rows = launches.lanes.map((lane) => ({ ...lane, members: [] }));
    let [first, last] = [0, NARROWEST_NS];
    for (const index of launches.inOrder) {
      this.rows[launches.lane[index]].members.push(index);
      first = Math.min(first, launches.start[index]);
      last = Math.max(last, this.end(index));
    }
    this.rows.sort((a, b) => a.rank - b.rank || a.process - b.process);
    this.whole = [first - (last - first) / 100, last + (last - first) / 100];
    byId("clock").textContent = clockText(launches);
    this.plot = this.createPlot();
    this.listen(open);
  }

  end = (index) => this.launches.start[index] + this.launches.duration[index];

  createPlot() {
    const count = this.rows.length;
    // Browsers limit the height of a canvas.
    const rowHeight = Math.min(28, 8000 / count);
    const mixed = new Set(this.rows.map((row) => row.clock)).size > 1;
    const names = this.rows.map((row) => row.name + (mixed && row.clock === "cpu" ? " (CPU)" : ""));
    const times = (_, splits, _axis, _space, step) => {
      const power = Math.max(0, Math.min(3, Math.floor(Math.log10(Math.abs(splits.at(-1)) || 1) / 3)));
      const decimals = Math.max(0, 3 * power - Math.floor(Math.log10(step)));
      return splits.map((ns) => `${(ns / 1000 ** power).toFixed(decimals)} ${["ns", "µs", "ms", "s"][power]}`);
    };
    return chart(byId("timeline"), {
      height: Math.ceil(count * rowHeight) + 28,
      padding: [0, 30, 4, 0],
      data: [this.whole, [0, count]],
      scales: { x: { time: false }, y: { range: () => [0, count], dir: -1 } },
      cursor: { y: false, points: { show: false }, drag: { x: true, y: false, dist: 4, setScale: false } },
      axes: [
        { ...AXIS, side: 0, size: 24, space: 110, values: times, incrs: WHOLE_STEPS },
        {
          ...AXIS,
          size: 16 + 6.5 * Math.max(...names.map((name) => name.length)),
          grid: { show: false },
          splits: () => (rowHeight < 12 ? [] : names.map((_, row) => row + 0.5)),
          values: () => names,
        },
      ],
      draw: (plot) => this.draw(plot),
      tipAt: (time, row) => this.describe(this.launchAt(time, row)),
    });
  }

  listen(open) {
    const { plot } = this;
    let pressedAt = 0;
    plot.hooks.setSelect = [
      () => {
        const { left, width } = plot.select;
        if (width) this.zoom(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
        plot.setSelect({ left: 0, width: 0 }, false);
      },
    ];
    plot.over.addEventListener("mousedown", (event) => {
      pressedAt = event.clientX;
    });
    plot.over.addEventListener("click", (event) => {
      const index = this.launchAt(...pointedAt(plot, event));
      if (index !== undefined && Math.abs(event.clientX - pressedAt) < 4) open(index);
    });
    plot.over.addEventListener("wheel", (event) => this.turnWheel(event), { passive: false });
    byId("reset-zoom").addEventListener("click", () => this.zoom(...this.whole));
  }

  turnWheel(event) {
    const { min, max } = this.plot.scales.x;
    if (event.ctrlKey || event.metaKey) {
      const [time] = pointedAt(this.plot, event);
      const factor = Math.exp(Math.max(-0.4, Math.min(0.4, event.deltaY / 100)));
      this.zoom(time - (time - min) * factor, time + (max - time) * factor);
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      const shift = ((event.deltaX || event.deltaY) / 1000) * (max - min);
      this.zoom(min + shift, max + shift);
    } else {
      return;
    }
    event.preventDefault();
  }

  zoom(from, to) {
    const [first, last] = this.whole;
    const span = Math.min(Math.max(to - from, NARROWEST_NS), last - first);
    const min = Math.max(first, Math.min(from, last - span));
    this.plot.setScale("x", { min, max: min + span });
  }

  select(index) {
    this.selected = index;
    const { min, max } = this.plot.scales.x;
    // uPlot sets its scales just before it first draws.
    if (min === null) return;
    const start = this.launches.start[index];
    if (this.end(index) < min || start > max) this.zoom(start - (max - min) / 2, start + (max - min) / 2);
    else this.plot.redraw(false);
  }

  launchAt(time, row) {
    const { min, max } = this.plot.scales.x;
    let [nearest, least] = [undefined, (4 * (max - min)) / this.plot.over.clientWidth];
    for (const index of this.rows[Math.floor(row)]?.members ?? []) {
      const distance = Math.max(this.launches.start[index] - time, time - this.end(index), 0);
      if (distance < least) [nearest, least] = [index, distance];
    }
    return nearest;
  }

  describe(index) {
    const { launches } = this;
    if (index === undefined) return null;
    return `${launches.id(index)} ${launches.kernelName(index)}\n${launches.timingText(index)}`;
  }

  draw({ ctx, bbox, scales }) {
    const { launches } = this;
    const { min, max } = scales.x;
    const ratio = devicePixelRatio;
    const place = (time) => bbox.left + ((Math.max(min, Math.min(max, time)) - min) / (max - min)) * bbox.width;
    const height = bbox.height / this.rows.length;
    const box = (index, row) => {
      const left = Math.round(place(launches.start[index]));
      return [
        left,
        bbox.top + (row + 0.14) * height,
        Math.max(2 * ratio, place(this.end(index)) - left - 1),
        0.72 * height,
      ];
    };
    const bar = (index, row) => {
      const [left, top, width, tall] = box(index, row);
      ctx.fillStyle = FLAG_COLOURS[this.flags[index]] ?? kernelColour(launches.kernel[index]);
      ctx.fillRect(left, top, width, tall);
      const letters = Math.floor(width / ratio / 7) - 1;
      if (letters > 2 && tall > 12 * ratio) {
        ctx.fillStyle = "#fff";
        const name = launches.kernelName(index);
        ctx.fillText(
          name.length > letters ? `${name.slice(0, letters - 1)}…` : name,
          left + 4 * ratio,
          top + tall / 2,
          width - 6 * ratio,
        );
      }
    };
    Object.assign(ctx, { textAlign: "left", textBaseline: "middle", font: `${11 * ratio}px system-ui, sans-serif` });
    let shown = 0;
    this.rows.forEach(({ members }, row) => {
      const visible = members.filter((index) => launches.start[index] <= max && this.end(index) >= min);
      shown += visible.length;
      // One bar for a pixel is enough. Flagged launches go on top, so that no neighbour hides them.
      for (const flag of ["", "differs", "failed"]) {
        let previous = null;
        for (const index of visible) {
          const pixel = Math.round(place(this.end(index)));
          if (this.flags[index] !== flag || pixel === previous) continue;
          bar(index, row);
          previous = pixel;
        }
      }
      if (visible.includes(this.selected)) {
        Object.assign(ctx, { strokeStyle: "#17212f", lineWidth: 2 * ratio });
        ctx.strokeRect(...box(this.selected, row));
      }
    });
    byId("range").textContent = `${countText(shown)} of ${countText(launches.inOrder.length)} launches in view`;
  }
}
