const ARGUMENT_COLUMNS = ["#", "Name", "Kind", "Type", "Shape", "Size", "Value"];
// These facts say what is wrong with a launch. They come first.
const FINDINGS = ["Error", "Not finite", "Comparison"];

function lineNode([topic, text]) {
  const node = element("span", { className: `line is-${topic}` }, `${text}\n`);
  node.style.setProperty("--indent", `${text.search(/\S|$/) + 2}ch`);
  return node;
}

class LaunchPanel {
  constructor(launches, data) {
    Object.assign(this, { launches, data, node: byId("launch"), charts: [] });
  }

  async select(index) {
    const { launches, data } = this;
    const id = launches.id(index);
    this.selected = index;
    const [bundle, drawn, pipes] = await Promise.all([
      unpack(data.details[Math.floor(index / launches.perBundle)]),
      data.tensors[id] && unpack(data.tensors[id]),
      data.pipes[id] && unpack(data.pipes[id]),
    ]);
    if (this.selected !== index) return;
    const details = bundle[index % launches.perBundle];
    this.begin(`Launch ${id} · ${launches.kernelName(index)}`, launches.flag(index));
    this.node.append(this.facts(index, details));
    if (details.stack) this.addStack(details.stack);
    this.addTensors(drawn, true);
    if (details.costs)
      this.addPart("Costs", "costs", ...details.costs.split("\n").map((text) => lineNode(["cost", text])));
    const rows = pipes?.rows.filter((row) => row.bars.length);
    if (rows?.length) this.charts.push(showPipes(this.node, { ...pipes, rows }));
    if (details.args.length) this.addPart("Arguments", "arguments", table(ARGUMENT_COLUMNS, details.args));
    const fields = details.tiling.map(([name, value]) => element("span", {}, `${name} `, element("code", {}, value)));
    if (fields.length) this.addPart("Tiling", "tiling", ...fields);
    const command = `msdump show ${launches.folder} ${id}`;
    if (details.omitted) this.addNote(`${countText(details.omitted)} more rows are left out. See `, command);
    this.addTensors(drawn, false);
    if (drawn?.omitted) this.addNote(`${countText(drawn.omitted)} more tensors are left out. See `, command);
    if (!launches.stateOf(index).isDumped) this.addNote("The capture does not hold this launch's tensors.");
    else if (!drawn) this.addNote("Its tensors are left out. To draw them, make the report with ", `--launch ${id}`);
  }

  // For an address that names no launch, or the same number in several processes.
  refuse(text, candidates) {
    const { launches } = this;
    this.selected = undefined;
    this.begin(candidates.length ? `Which launch ${text}?` : `This report has no launch ${text}`, "");
    const link = (index) => element("a", { href: `#${launches.id(index)}` }, launches.id(index));
    const links = candidates.flatMap((index) => [" ", link(index)]);
    const example = launches.id(launches.inOrder[0]);
    const advice = links.length
      ? ["Several processes have a launch with that number. Choose one:", ...links]
      : [`A link names a launch as PROCESS:NUMBER, such as #${example}. You can also choose one from the list.`];
    this.node.append(element("p", {}, ...advice));
    if (!links.length && !launches.isComplete) this.addNote("The page leaves some launches out, as its top says.");
  }

  begin(title, flag) {
    for (const chart of this.charts.splice(0)) chart.destroy();
    const toList = () => {
      byId("launches").parentNode.scrollIntoView();
      byId("launches").focus({ preventScroll: true });
    };
    this.node.className = `flag-${flag || "none"}`;
    this.node.replaceChildren(button("Back to the list", toList, { id: "to-list" }), element("h2", {}, title));
  }

  // Scrolls only if the top of the panel is out of sight. Beside the lists, it leaves the timeline in view if it can.
  reveal() {
    const { top, left } = this.node.getBoundingClientRect();
    const isBesideLists = left > byId("launches").getBoundingClientRect().right;
    if (top < 0 || !isBesideLists) this.node.scrollIntoView();
    else if (top > innerHeight - 160) scrollBy(0, top - innerHeight / 2);
  }

  facts(index, details) {
    const { launches } = this;
    const lane = launches.laneOf(index);
    const told = Object.entries(details.facts).map(([name, fact]) => [
      name,
      Array.isArray(fact) ? fact.map(lineNode) : [fact],
    ]);
    const facts = [
      ["State", launches.stateNodes(index)],
      ...told.filter(([name]) => FINDINGS.includes(name)),
      ["Time", [launches.timingText(index)]],
      ["Where", [`${lane.fullName} (${lane.stream})`]],
      ...told.filter(([name]) => !FINDINGS.includes(name)),
    ];
    const entries = facts.flatMap(([name, nodes]) => [element("dt", {}, name), element("dd", {}, ...nodes)]);
    return element("dl", { className: "facts" }, ...entries);
  }

  addStack(frames) {
    const summary = element("summary", {}, "The whole call stack");
    this.node.append(element("details", {}, summary, scrollBox("stack", "Call stack", frames.join("\n"))));
  }

  addTensors(drawn, areUrgent) {
    const tensors = drawn?.tensors.filter((tensor) => tensor.isUrgent === areUrgent) ?? [];
    this.charts.push(...tensors.flatMap((tensor) => showTensor(this.node, tensor)));
  }

  addPart(title, className, ...children) {
    this.node.append(element("h3", {}, title), scrollBox(className, title, ...children));
  }

  addNote(text, command = "") {
    this.node.append(element("p", { className: "tensor faint" }, text, element("code", {}, command)));
  }
}
