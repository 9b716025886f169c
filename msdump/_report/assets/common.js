// The scripts are joined into one module, in the order that page.py gives.

const byId = (id) => document.getElementById(id);

// The only way that names enter the page. Strings become text nodes, never markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function table(header, rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const body = element("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return element("table", {}, element("thead", {}, row("th", header)), body);
}

function swatch(colour) {
  const node = element("span", { className: "swatch" });
  node.style.background = colour;
  return node;
}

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

const timeText = (ns) => scaledText(ns, 1000, ["ns", "µs", "ms", "s"]);
const sizeText = (bytes) => scaledText(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

// Without red, which is kept for failures.
const KERNEL_COLOURS = ["#3d74c5", "#2a9d8f", "#8e6bbf", "#d9a521", "#5aa9d6", "#6a994e", "#a9795b", "#7b8794"];
const kernelColour = (kernel) => KERNEL_COLOURS[kernel % KERNEL_COLOURS.length];

const AXIS = {
  stroke: "#5d6878",
  font: "11px system-ui, sans-serif",
  gap: 3,
  grid: { stroke: "#edf0f4", width: 1 },
  ticks: { stroke: "#c3cad5", width: 1, size: 4 },
};

// uPlot draws the axes and follows the mouse; `draw` paints what lies between the axes.
function chart(parent, { height, draw, tipAt, ...options }) {
  const paint = (plot) => {
    const { ctx, bbox } = plot;
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
    ctx.clip();
    draw?.(plot);
    ctx.restore();
  };
  const defaults = {
    width: parent.clientWidth,
    height,
    legend: { show: false },
    cursor: { x: false, y: false, points: { show: false }, drag: { x: false, y: false } },
    series: [{}, { paths: () => null, points: { show: false } }],
    hooks: { draw: [paint] },
  };
  const plot = new uPlot({ ...defaults, ...options }, options.data, parent);
  const resizing = new ResizeObserver(() => {
    if (parent.clientWidth && parent.clientWidth !== plot.width) plot.setSize({ width: parent.clientWidth, height });
  });
  resizing.observe(parent);
  plot.hooks.destroy = [() => resizing.disconnect()];
  plot.over.addEventListener("mousemove", (event) => showTip(event, tipAt(...pointedAt(plot, event))));
  plot.over.addEventListener("mouseleave", (event) => showTip(event, null));
  return plot;
}

function pointedAt(plot, event) {
  const box = plot.over.getBoundingClientRect();
  return [plot.posToVal(event.clientX - box.left, "x"), plot.posToVal(event.clientY - box.top, "y")];
}

function showTip(event, text) {
  const tip = byId("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
}

// A launch is an index into the columns. Times are nanoseconds since the first launch.
class Launches {
  constructor(overview) {
    Object.assign(this, overview, overview.columns);
    this.inOrder = this.number.map((_, index) => index).sort((a, b) => this.launched[a] - this.launched[b]);
    this.culprits = new Set(overview.culprits);
    const ranks = new Map(this.lanes.map((lane) => [lane.process, lane.rank]));
    const ranksSuffice = new Set(ranks.values()).size === ranks.size;
    const byProcess = new Map([...ranks.keys()].map((process) => [process, []]));
    for (const lane of this.lanes) byProcess.get(lane.process).push(lane);
    for (const lanes of byProcess.values()) {
      const oneDevice = lanes.every((lane) => lane.device === lanes[0].device);
      // Handles are long and change with every run, so streams are numbered by first use.
      for (const [stream, lane] of lanes.entries()) {
        const rank = lane.rank === null ? [] : [`rank ${lane.rank}`];
        const process = rank.length && ranksSuffice ? [] : [`process ${lane.process}`];
        lane.name = [...rank, ...process, ...(oneDevice ? [] : [`device ${lane.device}`]), `stream ${stream}`].join(
          ", ",
        );
      }
    }
  }

  id = (index) => {
    const execution = this.execution[index];
    return `${this.process[index]}:${this.number[index]}${execution === null ? "" : `@${execution}`}`;
  };
  find = (id) => this.inOrder.find((index) => this.id(index) === id);
  kernelName = (index) => this.kernels[this.kernel[index]];
  operatorOf = (index) => this.operators[this.operator[index]];
  laneOf = (index) => this.lanes[this.lane[index]];
  clockName = (index) => (this.laneOf(index).clock === "cpu" ? "CPU time" : "device time");

  flag(index) {
    if (this.culprits.size && this.culprits.has(this.id(index))) return "failed";
    if (this.states[this.state[index]].startsWith("failed")) return "failed";
    return this.differs[index] ? "differs" : "";
  }

  stateText(index) {
    const state = this.states[this.state[index]];
    const blame = this.flag(index) === "failed" && !state.startsWith("failed") ? "failed" : "";
    return [blame, this.labels[this.label[index]], state].filter(Boolean).join("; ");
  }

  timingText(index) {
    if (this.duration[index] === null) return `launched at ${timeText(this.launched[index])} on the host; not timed`;
    return `${timeText(this.duration[index])} of ${this.clockName(index)}, from ${timeText(this.start[index])}`;
  }
}

const WHOLE_STEPS = Array.from({ length: 19 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();
