// As in launch.css.
const VALUE_FONT_SIZE = 12;
const VALUE_PADDING = 14;
// With more values than this, they are folded away under the charts, unless the page points to one of them.
const MAX_UNFOLDED = 32;

// A row that does not fit into `room` is wrapped, since a value that is cut at the edge would read as another.
function valueTable({ shape, texts, marks, focus }, room) {
  const grid = { shape, width: shape?.at(-1) ?? texts.length, count: texts.length };
  const indexAt = (position) => indexText(grid, Math.floor(position / grid.width), position % grid.width);
  const widthOf = (text) => textWidth(text, `${VALUE_FONT_SIZE}px ${themed("mono")}`) + VALUE_PADDING;
  const longest = texts.reduce((most, text) => (text.length > most.length ? text : most), "+00");
  const fitting = Math.floor((room - widthOf(indexAt(texts.length - 1))) / widthOf(longest));
  const perLine = fitting >= grid.width ? grid.width : 2 ** Math.floor(Math.log2(Math.max(1, fitting)));
  const starts = [...texts.keys()].filter((position) => (position % grid.width) % perLine === 0);
  const node = table(
    ["", ...Array.from({ length: perLine }, (_, column) => `+${column}`)],
    starts.map((start, line) => [indexAt(start), ...texts.slice(start, starts[line + 1])]),
  );
  for (const [position, cell] of node.querySelectorAll("td:not(:first-child)").entries()) {
    cell.className = { [NAN]: "is-nan", [INFINITE]: "is-infinite" }[marks[position]] ?? "";
    cell.classList.toggle("pointed", position === focus);
    cell.title = indexAt(position);
  }
  node.tHead.hidden = perLine === 1;
  return node;
}

function showValues(figure, elements, title) {
  // A scroll bar may take some of the width.
  const box = scrollBox("elements", `Values of ${title}`, valueTable(elements, figure.clientWidth - 16));
  const count = elements.texts.length;
  const open = elements.focus !== null;
  const summary = element("summary", {}, `All ${count} values`);
  figure.append(count <= MAX_UNFOLDED ? box : element("details", { open }, summary, box));
  const cell = box.querySelector(".pointed");
  if (cell) box.scrollTop = cell.offsetTop - box.clientHeight / 2;
}

function addFigure(card, className, { title, summary }) {
  const name = element("b", { className: className === "errors" ? "differs" : "" }, title);
  const caption = element("figcaption", {}, name, element("small", {}, summary));
  return card.appendChild(element("figure", { className }, caption));
}

function chartArea(figure, ...classNames) {
  const areas = classNames.map((className) => element("div", { className }));
  figure.append(element("div", { className: "charts" }, ...areas));
  return areas;
}

// Returns the charts, which the caller destroys.
function showTensor(parent, tensor) {
  const heading = element("h3", {}, tensor.name, element("small", {}, tensor.about));
  const card = parent.appendChild(element("div", { className: "tensor" }, heading));
  const charts = [];
  for (const picture of tensor.errors) {
    const figure = addFigure(card, "errors", picture);
    const title = `${tensor.name}, ${picture.title}`;
    charts.push(new HeatMap(...chartArea(figure, "heat-map"), picture.map, ERRORS, title));
    const pairs = table(["first differences", ...picture.sides], picture.pairs);
    if (picture.pairs.length) figure.append(scrollBox("elements pairs", `Differences in ${title}`, pairs));
  }
  for (const picture of tensor.values) {
    const figure = addFigure(card, "values", picture);
    const title = `${tensor.name}, ${picture.title}`;
    if (picture.map) {
      const [left, right] = chartArea(figure, "histogram", "heat-map");
      charts.push(new Histogram(left, picture.histogram, title), new HeatMap(right, picture.map, VALUES, title));
    }
    if (picture.elements?.texts.length) showValues(figure, picture.elements, title);
  }
  return charts;
}
