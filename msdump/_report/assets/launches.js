// A launch is an index into the columns. Times are nanoseconds since the earliest one.
class Launches {
  constructor(overview) {
    Object.assign(this, overview, overview.columns);
    this.inOrder = this.number.map((_, index) => index).sort((a, b) => this.launched[a] - this.launched[b]);
    this.culprits = new Set(overview.culprits);
    this.names = new Names(this.kernels);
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
  pinText = (index) => (this.flag(index) === "failed" ? "failed" : "");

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
