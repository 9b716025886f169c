// "rank 1" is one term, and must not find rank 10 or a kernel with a 1 in its name.
const SEARCH_TERM = /\b(?:rank|stream|process|device|pid) \d+\b|\S+/g;

// Finds the launches that match every term of a query.
class Search {
  constructor(launches) {
    this.launches = launches;
  }

  matches(query) {
    const terms = query.toLowerCase().replace(/\s+/g, " ").match(SEARCH_TERM) ?? [];
    const tests = terms.map((term) => this.testFor(term.replace(/[,;]$/, "")));
    return this.launches.inOrder.filter((index) => tests.every((test) => test(index)));
  }

  testFor(term) {
    const { launches } = this;
    if (term.includes(" ")) {
      const fits = launches.lanes.map((lane) => [...lane.fullName.split(", "), `pid ${lane.pid}`].includes(term));
      return (index) => fits[launches.lane[index]];
    }
    // These words also occur in the reasons why a launch was not dumped.
    if (term === "dumped" || term === "traced") {
      return (index) => launches.stateOf(index).isDumped === (term === "dumped");
    }
    if (/^\d+:\d+(@\d+)?$/.test(term)) return (index) => `${launches.id(index)}@`.startsWith(`${term}@`);
    this.texts ??= launches.number.map((_, index) => this.textOf(index));
    return (index) => this.texts[index].includes(term);
  }

  textOf(index) {
    const { launches } = this;
    // As --nan does, a search for "nan" takes infinity too.
    const marks = launches.marksOf(index).flatMap((mark) => [mark.text, mark.flag === "nan" ? "nan" : ""]);
    const names = [launches.kernelName(index), launches.symbols[launches.kernel[index]]];
    const rest = [launches.operatorOf(index).text, launches.laneOf(index).name, launches.stateOf(index).text];
    return [launches.id(index), ...names, ...marks, ...rest].join("\n").toLowerCase();
  }
}
