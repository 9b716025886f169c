// As in lists.css.
const ROW_HEIGHT = 42;
const NAME_FONT = "600 13px system-ui, sans-serif";

// Only the rows in view exist as elements.
class LaunchList {
  constructor(launches, navigation) {
    Object.assign(this, { launches, navigation, view: byId("launches") });
    const clocks = new Set(launches.lanes.map((lane) => lane.clock));
    this.mixed = clocks.size > 1;
    const longestId = launches.inOrder.reduce((most, index) => Math.max(most, launches.id(index).length), 0);
    const idWidth = Math.ceil(textWidth("0".repeat(longestId), NAME_FONT));
    this.view.style.setProperty("--id-width", `${idWidth}px`);
    this.offerOrders(clocks.has("device") ? "Time" : "CPU time");
    const search = new Search(launches);
    byId("search").addEventListener("input", (event) => this.show(search.matches(event.target.value)));
    byId("search").addEventListener("keydown", (event) => this.leaveSearch(event));
    this.view.addEventListener("scroll", () => this.draw());
    this.view.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => this.draw()).observe(this.view);
    this.show(launches.inOrder);
  }

  offerOrders(timeTitle) {
    const { launches } = this;
    const ranks = new Map([...launches.kernels].sort(compareNames).map((name, rank) => [name, rank]));
    const isTimed = launches.duration.some((duration) => duration !== null);
    const timedOrders = [
      { title: "Start", value: (index) => launches.start[index] },
      { title: timeTitle, value: (index) => launches.duration[index], startsFalling: true },
    ];
    const orders = [
      { title: "Launch", value: (index) => launches.launched[index] },
      { title: "Kernel", value: (index) => ranks.get(launches.kernelName(index)) },
      ...(isTimed ? timedOrders : []),
    ];
    this.sorter = new Sorter(orders, () => this.show(this.found));
    this.sorter.choose(0);
    byId("list-head").append(...this.sorter.buttons);
  }

  showOnly(text, isWanted) {
    byId("search").value = text;
    this.show(this.launches.inOrder.filter(isWanted));
    this.view.scrollIntoView({ block: "nearest" });
  }

  show(found) {
    this.found = found;
    this.matches = this.sorter.sorted(found);
    byId("matches").textContent = `${countText(found.length)} of ${countText(this.launches.inOrder.length)}`;
    byId("no-match").hidden = found.length > 0;
    this.view.firstChild.style.height = `${found.length * ROW_HEIGHT}px`;
    this.view.scrollTop = 0;
    this.draw();
  }

  select(index) {
    const { view } = this;
    const [top, room] = [this.matches.indexOf(index) * ROW_HEIGHT, view.clientHeight - ROW_HEIGHT];
    const nearest = clamp(view.scrollTop, top - room, top);
    // A step scrolls as little as it can, and a jump puts the launch in the middle.
    const middle = top - Math.floor(room / ROW_HEIGHT / 2) * ROW_HEIGHT;
    if (top >= 0) view.scrollTop = Math.abs(nearest - view.scrollTop) > ROW_HEIGHT ? middle : nearest;
    this.selected = index;
    this.draw();
  }

  leaveSearch(event) {
    if (!["Enter", "ArrowDown"].includes(event.key) || event.isComposing || !this.matches.length) return;
    event.preventDefault();
    this.view.focus();
    this.navigation.step(this.matches[0]);
  }

  press(event) {
    const [page, all] = [Math.floor(this.view.clientHeight / ROW_HEIGHT), this.matches.length];
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -all, End: all, Enter: 0 };
    if (!(event.key in steps) || !all) return;
    event.preventDefault();
    const next = this.matches[clamp(this.matches.indexOf(this.selected) + steps[event.key], 0, all - 1)];
    if (event.key === "Enter") this.navigation.open(next, { takesFocus: true });
    else this.navigation.step(next);
  }

  draw() {
    const { view } = this;
    const first = Math.floor(view.scrollTop / ROW_HEIGHT);
    const visible = this.matches.slice(first, first + Math.ceil(view.clientHeight / ROW_HEIGHT) + 1);
    view.firstChild.replaceChildren(...visible.map((index, offset) => this.row(index, first + offset)));
    this.fitNames();
    if (visible.includes(this.selected)) view.setAttribute("aria-activedescendant", `row-${this.selected}`);
    else view.removeAttribute("aria-activedescendant");
  }

  fitNames() {
    const names = [...this.view.querySelectorAll(".kernel b")];
    const rooms = names.map(
      (name) => name.parentNode.getBoundingClientRect().right - name.getBoundingClientRect().left,
    );
    for (const [at, name] of names.entries()) {
      // The operator that follows may be cut, and its ellipsis needs room too.
      const fits = (text) => textWidth(`${text}…`, NAME_FONT) <= rooms[at];
      name.textContent = this.launches.names.shortened(name.textContent, fits);
    }
  }

  row(index, position) {
    const { launches } = this;
    const [name, lane, duration] = [launches.kernelName(index), launches.laneOf(index), launches.duration[index]];
    const time = duration === null ? "" : timeText(duration) + (this.mixed && lane.clock === "cpu" ? " CPU" : "");
    const operator = launches.operatorOf(index).text;
    const kernel = element(
      "span",
      { className: "kernel", title: operator ? `${name} (${operator})` : name },
      swatch(kernelColour(launches.kernel[index])),
      element("b", {}, name),
      element("span", { className: "faint" }, operator ? ` (${operator})` : ""),
    );
    const state = element("span", { className: "state" }, ...launches.stateNodes(index));
    state.title = state.textContent;
    const place = `${launches.lanes.length > 1 ? `${lane.name}, ` : ""}at ${timeText(launches.start[index])}`;
    const row = element(
      "div",
      { id: `row-${index}`, className: `row flag-${launches.flag(index) || "none"}`, role: "option" },
      element("span", { className: "id" }, launches.id(index)),
      kernel,
      element("span", { className: "time" }, time),
      element(
        "span",
        { className: "second-line" },
        state,
        element("span", { className: "place", title: place }, place),
      ),
    );
    row.ariaSelected = String(index === this.selected);
    row.style.top = `${position * ROW_HEIGHT}px`;
    row.addEventListener("click", () => this.navigation.open(index));
    return row;
  }
}
