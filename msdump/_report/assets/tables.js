// The tables of kernels and of aclnn calls.

const MAX_NAME_LETTERS = 80;

// Each column is an order for a Sorter, with the `text` of a row's cell. The first column's text is the row's button.
function summaryTable(rows, columns, choose) {
  const sorter = new Sorter(columns, () => {
    node.tBodies[0].append(...sorter.sorted(rows).map((row) => lines.get(row)));
    takeTab(node.tBodies[0].rows[0]);
  });
  const cell = (row, column, at) =>
    at ? column.text(row) : button(column.text(row), null, { className: "name", title: row.name, tabIndex: -1 });
  const node = table(
    sorter.buttons,
    rows.map((row) => columns.map((column, at) => cell(row, column, at))),
  );
  const lines = new Map(rows.map((row, position) => [row, node.tBodies[0].rows[position]]));
  // The rows share one stop of the Tab key, and the arrow keys move among them.
  const takeTab = (line) => {
    for (const each of lines.values()) each.querySelector("button").tabIndex = each === line ? 0 : -1;
  };
  for (const [row, line] of lines) {
    line.addEventListener("click", () => choose(row));
    line.addEventListener("keydown", (event) => {
      const { firstChild, lastChild } = line.parentNode;
      const targets = { ArrowDown: line.nextSibling, ArrowUp: line.previousSibling, Home: firstChild, End: lastChild };
      if (!(event.key in targets)) return;
      event.preventDefault();
      const next = targets[event.key] ?? line;
      takeTab(next);
      next.querySelector("button").focus();
    });
  }
  takeTab(node.tBodies[0].rows[0]);
  return node;
}

const figureColumn = (title, key, text) => ({
  title,
  value: (row) => row[key],
  text: (row) => text(row[key], row),
  startsFalling: true,
});

function showKernels(launches, list) {
  const clocks = new Set(launches.table.map((row) => row.clock).filter(Boolean));
  const mark = (row) => (clocks.size > 1 && row.clock === "cpu" ? " (CPU)" : "");
  const unit = clocks.size === 1 && clocks.has("cpu") ? " (CPU)" : "";
  const guess = (row) => (row.bytes_guessed ? "≤ " : "");
  const numbers = new Map(launches.symbols.map((symbol, number) => [symbol, number]));
  const name = (row) => {
    const text = launches.names.shortened(row.name, (each) => each.length <= MAX_NAME_LETTERS);
    return element("span", {}, swatch(kernelColour(numbers.get(row.kernel) ?? 0)), text);
  };
  const rate = (value, row) => (value === null ? "–" : `${guess(row)}${sizeText(value)}/s${mark(row)}`);
  const times = Object.entries({ Total: "total_ns", Mean: "mean_ns", Median: "median_ns", p99: "p99_ns" }).map(
    ([title, key]) => figureColumn(title + unit, key, (value, row) => timeText(value) + mark(row)),
  );
  const columns = [
    { title: "Kernel", value: (row) => row.name, text: name },
    figureColumn("Count", "count", countText),
    ...(clocks.size ? times : []),
    figureColumn("Bytes", "bytes", (value, row) => guess(row) + sizeText(value)),
    ...(clocks.size ? [figureColumn(`Rate${unit}`, "bytes_per_second", rate)] : []),
  ];
  const choose = (row) => list.showOnly(row.name, (index) => launches.kernel[index] === numbers.get(row.kernel));
  byId("kernels").append(summaryTable(launches.table, columns, choose));
}

function showCalls(launches, list) {
  const rows = launches.calls;
  if (!rows.length) return;
  const clock = launches.lanes.some((lane) => lane.clock === "cpu") ? " (CPU)" : "";
  const isTimed = rows.some((row) => row.total_ns !== null);
  const columns = [
    { title: "aclnn call", value: (row) => row.name, text: (row) => row.name },
    figureColumn("Calls", "calls", countText),
    figureColumn("Launches", "launches", countText),
    ...(isTimed ? [figureColumn(`Total${clock}`, "total_ns", timeText)] : []),
  ];
  const choose = (row) => list.showOnly(row.name, (index) => launches.operatorOf(index).call === row.name);
  byId("kernels").append(Object.assign(summaryTable(rows, columns, choose), { id: "calls" }));
}
