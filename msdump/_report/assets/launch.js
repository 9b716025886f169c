const ARGUMENT_COLUMNS = ["#", "Name", "Kind", "Type", "Shape", "Size", "Value"];

class LaunchPanel {
  constructor(launches, data) {
    this.launches = launches;
    this.data = data;
    this.node = byId("launch");
    this.plots = [];
  }

  async select(index) {
    const { launches, data, node } = this;
    const id = launches.id(index);
    this.selected = index;
    const [bundle, drawn, pipes] = await Promise.all([
      unpack(data.details[Math.floor(index / launches.perBundle)]),
      data.tensors[id] && unpack(data.tensors[id]),
      data.pipes[id] && unpack(data.pipes[id]),
    ]);
    if (this.selected !== index) return;
    const details = bundle[index % launches.perBundle];
    for (const plot of this.plots) plot.destroy();
    node.replaceChildren(element("h2", {}, `Launch ${id} · ${launches.kernelName(index)}`), this.facts(index, details));
    if (details.costs) this.addPart("Costs", "costs", details.costs);
    this.plots = pipes?.rows.length ? [showPipes(node, pipes)] : [];
    if (details.args.length) this.addPart("Arguments", "arguments", table(ARGUMENT_COLUMNS, details.args));
    const fields = details.tiling.map(([name, value]) => element("span", {}, `${name} `, element("code", {}, value)));
    if (fields.length) this.addPart("Tiling", "tiling", ...fields);
    const command = `msdump show ${launches.folder} ${id}`;
    if (details.omitted) this.addNote(`${countText(details.omitted)} more rows are left out. See `, command);
    this.plots.push(...(drawn?.tensors ?? []).flatMap((tensor) => showTensor(node, tensor)));
    if (drawn?.omitted) this.addNote(`${countText(drawn.omitted)} more tensors are left out. See `, command);
    if (!details.dumped) this.addNote("The capture does not hold this launch's tensors.");
    else if (!drawn) this.addNote("Its tensors are left out. To draw them, make the report with ", `--launch ${id}`);
  }

  facts(index, details) {
    const { launches } = this;
    const lane = launches.laneOf(index);
    const facts = {
      State: launches.stateText(index),
      Time: launches.timingText(index),
      Where: `${lane.name} (${lane.stream})`,
      ...details.facts,
    };
    const line = ([topic, text]) => element("span", { className: `line is-${topic}` }, `${text}\n`);
    const entries = Object.entries(facts).flatMap(([name, fact]) => [
      element("dt", {}, name),
      element("dd", {}, ...(Array.isArray(fact) ? fact.map(line) : [fact])),
    ]);
    entries[1].className = launches.flag(index);
    return element("dl", { className: "facts" }, ...entries);
  }

  addPart(title, className, ...children) {
    this.node.append(element("h3", {}, title), element("div", { className }, ...children));
  }

  addNote(text, command = "") {
    this.node.append(element("p", { className: "tensor faint" }, text, element("code", {}, command)));
  }
}
