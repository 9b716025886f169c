// The address names the open launch, so that links and the Back button work.
class Navigation {
  constructor(launches, data) {
    this.launches = launches;
    this.list = new LaunchList(launches, this);
    this.timeline = new Timeline(launches, this);
    this.panel = new LaunchPanel(launches, data);
    addEventListener("hashchange", () => this.follow());
    // A link to the launch that is already open changes no address, but must still lead to it.
    addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && this.follow());
  }

  async follow() {
    const text = addressText();
    const found = this.launches.find(text || this.launches.opening);
    if (!text) return this.show(found[0] ?? this.launches.inOrder[0]);
    if (found.length === 1) {
      await this.step(found[0]);
    } else {
      for (const view of [this.list, this.timeline]) view.select(undefined);
      this.panel.refuse(text, found);
    }
    this.panel.reveal();
  }

  async open(index, { takesFocus = false } = {}) {
    const address = `#${this.launches.id(index)}`;
    if (location.hash !== address) history.pushState(null, "", address);
    await this.show(index);
    this.panel.reveal();
    if (takesFocus) this.panel.node.focus({ preventScroll: true });
  }

  // For the arrow keys, which neither scroll the page nor fill the history.
  step(index) {
    history.replaceState(null, "", `#${this.launches.id(index)}`);
    return this.show(index);
  }

  show(index) {
    for (const view of [this.list, this.timeline]) view.select(index);
    return this.panel.select(index);
  }
}

function addressText() {
  try {
    return decodeURIComponent(location.hash.slice(1));
  } catch {
    return location.hash.slice(1);
  }
}

async function main() {
  startTheme();
  const data = JSON.parse(byId("data").textContent);
  const launches = new Launches(await unpack(data.overview));
  if (!launches.inOrder.length) {
    byId("launch").append("The capture holds no launches.");
    return;
  }
  const navigation = new Navigation(launches, data);
  showKernels(launches, navigation.list);
  showCalls(launches, navigation.list);
  navigation.follow();
}

main();
