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
    if (picture.histogram) plots.push(new Histogram(left, picture.histogram, tensor.name));
    if (picture.map) plots.push(new HeatMap(right, picture.map, isError ? ERRORS : VALUES, tensor.name));
  }
  return plots;
}
