const LAUNCH_ID = /^(?:(\d+):)?(\d+)(?:@(\d+))?$/;

// Handles are long and change with every run, so streams are numbered by their first use in a process.
function nameLanes(lanes) {
  const ranks = new Map(lanes.map((lane) => [lane.process, lane.rank]));
  const ranksSuffice = new Set(ranks.values()).size === ranks.size;
  const byProcess = new Map([...ranks.keys()].map((process) => [process, []]));
  for (const lane of lanes) byProcess.get(lane.process).push(lane);
  for (const own of byProcess.values()) {
    const hasOneDevice = own.every((lane) => lane.device === own[0].device);
    for (const [stream, lane] of own.entries()) {
      const rank = lane.rank !== null && `rank ${lane.rank}`;
      const [process, device] = [`process ${lane.process}`, lane.device !== null && `device ${lane.device}`];
      const telling = [rank, !(rank && ranksSuffice) && process, !hasOneDevice && device, `stream ${stream}`];
      lane.name = telling.filter(Boolean).join(", ");
      lane.fullName = [rank, process, device, `stream ${stream}`].filter(Boolean).join(", ");
    }
  }
}

// A launch is an index into the columns of listing.py. Times are nanoseconds since the earliest one.
class Launches {
  constructor(overview) {
    Object.assign(this, { number: [] }, overview, overview.columns);
    this.inOrder = this.number.map((_, index) => index).sort((a, b) => this.launched[a] - this.launched[b]);
    this.names = new Names([...new Set([...this.kernels, ...this.table.map((row) => row.name)])]);
    nameLanes(this.lanes);
    // The few launches that the timeline names.
    const pinsOf = (texts, flag) => Object.entries(texts).map(([id, text]) => [this.find(id)[0], { flag, text }]);
    this.nanPins = new Map(pinsOf(overview.nanPins, "nan"));
    this.pins = new Map(this.nanPins);
    for (const [index, { flag, text }] of pinsOf(overview.faultPins, "fault")) {
      this.pins.set(index, { flag, text: [text, this.nanPins.get(index)?.text].filter(Boolean).join(", ") });
    }
    this.pins.delete(undefined);
  }

  id = (index) => {
    const execution = this.execution[index];
    return `${this.process[index]}:${this.number[index]}${execution === null ? "" : `@${execution}`}`;
  };
  kernelName = (index) => this.kernels[this.kernel[index]];
  operatorOf = (index) => this.operators[this.operator[index]];
  stateOf = (index) => this.states[this.state[index]];
  laneOf = (index) => this.lanes[this.lane[index]];
  clockName = (index) => (this.laneOf(index).clock === "cpu" ? "CPU time" : "device time");
  flag = (index) => this.marksOf(index).find((mark) => mark.flag)?.flag ?? "";

  // A bare number, as in `414`, finds that launch of every process.
  find(id) {
    const parts = LAUNCH_ID.exec(id ?? "");
    if (!parts) return [];
    const [process, number, execution] = parts.slice(1).map((part) => (part === undefined ? null : Number(part)));
    const isIn = (index) => process === null || this.process[index] === process;
    return this.inOrder.filter((at) => this.number[at] === number && this.execution[at] === execution && isIn(at));
  }

  // What is remarkable about a launch, the gravest first. Each mark has a text, and may have a flag for its colour.
  marksOf(index) {
    const marks = this.marks[this.mark[index]];
    const pin = this.nanPins.get(index);
    if (!pin) return marks;
    const faults = marks.filter((mark) => mark.flag === "fault");
    return [...faults, { ...pin, isPin: true }, ...marks.slice(faults.length)];
  }

  stateNodes(index) {
    const node = ({ flag, text, isPin }) =>
      element("span", { className: `${flag || "faint"}${isPin || flag === "fault" ? " badge" : ""}` }, text);
    const nodes = [...this.marksOf(index), { text: this.stateOf(index).text }].map(node);
    return nodes.flatMap((each, at) => (at ? [element("span", { className: "faint" }, "; "), each] : [each]));
  }

  timingText(index) {
    if (this.duration[index] === null) return `launched at ${timeText(this.launched[index])} on the host; not timed`;
    return `${timeText(this.duration[index])} of ${this.clockName(index)}, from ${timeText(this.start[index])}`;
  }
}
