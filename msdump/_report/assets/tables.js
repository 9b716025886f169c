// As in report.css.
const ROW_HEIGHT = 26;

function showKernels(launches, list) {
  const rows = launches.table;
  const clocks = new Set(rows.map((row) => row.clock).filter(Boolean));
  const mark = (row) => (clocks.size > 1 && row.clock === "cpu" ? " (CPU)" : "");
  const unit = clocks.size === 1 && clocks.has("cpu") ? " (CPU)" : "";
  const time = (title, key) => ({ title: title + unit, key, text: (row) => timeText(row[key]) + mark(row) });
  const guess = (row) => (row.bytes_guessed ? "≤ " : "");
  const kernelNumbers = new Map(launches.kernels.map((name, number) => [name, number]));
  const name = ({ kernel }) =>
    element("span", { title: kernel }, swatch(kernelColour(kernelNumbers.get(kernel))), kernel);
  const rate = (row) =>
    row.bytes_per_second === null ? "–" : `${guess(row)}${sizeText(row.bytes_per_second)}/s${mark(row)}`;
  const times = [
    time("Total", "total_ns"),
    time("Mean", "mean_ns"),
    time("Median", "median_ns"),
    time("p99", "p99_ns"),
  ];
  const columns = [
    { title: "Kernel", key: "kernel", text: name },
    { title: "Count", key: "count", text: (row) => countText(row.count) },
    ...(clocks.size ? times : []),
    { title: "Bytes", key: "bytes", text: (row) => guess(row) + sizeText(row.bytes) },
    ...(clocks.size ? [{ title: `Rate${unit}`, key: "bytes_per_second", text: rate }] : []),
  ];
  const node = table(
    columns.map((column) => column.title),
    rows.map((row) => columns.map((column) => column.text(row))),
  );
  const lines = new Map(rows.map((row, position) => [row, node.tBodies[0].rows[position]]));
  for (const [row, line] of lines) line.addEventListener("click", () => list.showKernel(row.kernel));
  columns.forEach(({ key }, position) => {
    const order = (a, b) => (key === "kernel" ? a.kernel.localeCompare(b.kernel) : b[key] - a[key]);
    const sort = () => node.tBodies[0].append(...[...rows].sort(order).map((row) => lines.get(row)));
    node.tHead.rows[0].cells[position].addEventListener("click", sort);
  });
  byId("kernels").append(node);
}

function showCalls(launches, list) {
  const rows = launches.calls;
  if (!rows.length) return;
  const clock = launches.lanes.some((lane) => lane.clock === "cpu") ? " (CPU)" : "";
  const isTimed = rows.some((row) => row.total_ns !== null);
  const time = (row) => (isTimed ? [timeText(row.total_ns)] : []);
  const node = table(
    ["aclnn call", "Calls", "Launches", ...(isTimed ? [`Total${clock}`] : [])],
    rows.map((row) => [row.name, countText(row.calls), countText(row.launches), ...time(row)]),
  );
  node.id = "calls";
  rows.forEach((row, position) => {
    node.tBodies[0].rows[position].addEventListener("click", () => list.showCall(row.name));
  });
  byId("kernels").append(node);
}

// Only the rows in view exist as elements.
class LaunchList {
  constructor(launches, open) {
    this.launches = launches;
    this.open = open;
    this.view = byId("launches");
    const clocks = new Set(launches.lanes.map((lane) => lane.clock));
    this.mixed = clocks.size > 1;
    const titles = ["Launch", "Kernel", "Where", clocks.has("device") ? "Time" : "CPU time", "State"];
    byId("list-head").append(...titles.map((title) => element("span", {}, title)));
    byId("search").addEventListener("input", (event) => this.search(event.target.value));
    this.view.addEventListener("scroll", () => this.draw());
    this.view.addEventListener("keydown", (event) => this.press(event));
    this.show(launches.inOrder);
  }

  search(query) {
    const { launches } = this;
    // "rank 1" is one term, and must not find rank 10 or a kernel with a 1 in its name.
    const terms = query.toLowerCase().match(/(?:rank|stream|process|device) \d+\b|\S+/g) ?? [];
    const needles = terms.map((term) => (/ |^\d+:\d+(@\d+)?$/.test(term) ? ` ${term},` : term));
    this.texts ??= launches.number.map((_, index) => {
      const parts = [launches.id(index), launches.kernelName(index), launches.laneOf(index).name];
      if (launches.operatorOf(index).text) parts.push(launches.operatorOf(index).text);
      return ` ${parts.join(", ")}, ${launches.stateText(index)}`.toLowerCase();
    });
    this.show(launches.inOrder.filter((index) => needles.every((needle) => this.texts[index].includes(needle))));
  }

  showKernel(name) {
    byId("search").value = name;
    this.show(this.launches.inOrder.filter((index) => this.launches.kernelName(index) === name));
  }

  showCall(name) {
    byId("search").value = name;
    this.show(this.launches.inOrder.filter((index) => this.launches.operatorOf(index).call === name));
  }

  show(matches) {
    this.matches = matches;
    byId("matches").textContent = `${countText(matches.length)} of ${countText(this.launches.inOrder.length)}`;
    this.view.firstChild.style.height = `${matches.length * ROW_HEIGHT}px`;
    this.view.scrollTop = 0;
    this.draw();
  }

  select(index) {
    this.selected = index;
    const top = this.matches.indexOf(index) * ROW_HEIGHT;
    const { view } = this;
    const inView = top >= view.scrollTop && top + ROW_HEIGHT <= view.scrollTop + view.clientHeight;
    if (top >= 0 && !inView) view.scrollTop = top - Math.floor(view.clientHeight / ROW_HEIGHT / 2) * ROW_HEIGHT;
    this.draw();
  }

  press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const next = step && this.matches[this.matches.indexOf(this.selected) + step];
    if (next === undefined) return;
    event.preventDefault();
    this.open(next);
  }

  draw() {
    const first = Math.floor(this.view.scrollTop / ROW_HEIGHT);
    const visible = this.matches.slice(first, first + Math.ceil(this.view.clientHeight / ROW_HEIGHT) + 1);
    this.view.firstChild.replaceChildren(...visible.map((index, offset) => this.row(index, first + offset)));
  }

  row(index, position) {
    const { launches } = this;
    const [name, state, lane] = [launches.kernelName(index), launches.stateText(index), launches.laneOf(index)];
    const mark = this.mixed && lane.clock === "cpu" && launches.duration[index] !== null ? " CPU" : "";
    const operator = launches.operatorOf(index).text;
    const title = operator ? `${name} (${operator})` : name;
    const row = element(
      "div",
      { className: "row", role: "option", ariaSelected: String(index === this.selected) },
      element("span", {}, launches.id(index)),
      element("span", { title }, swatch(kernelColour(launches.kernel[index])), title),
      element("span", { className: "faint", title: lane.name }, lane.name),
      element("span", {}, timeText(launches.duration[index]) + mark),
      element("span", { className: launches.flag(index) || "faint", title: state }, state),
    );
    row.style.top = `${position * ROW_HEIGHT}px`;
    row.addEventListener("click", () => this.open(index));
    return row;
  }
}
