async function main() {
  const data = JSON.parse(byId("data").textContent);
  const launches = new Launches(await unpack(data.overview));
  if (!launches.inOrder.length) {
    byId("launch").append("The capture holds no launches.");
    return;
  }
  // The address names the open launch, so that links and the Back button work.
  const open = (index) => {
    location.hash = launches.id(index);
  };
  const list = new LaunchList(launches, open);
  const views = [list, new Timeline(launches, { open, step: open }), new LaunchPanel(launches, data)];
  showKernels(launches, list);
  showCalls(launches, list);
  const follow = () => {
    const index = launches.find(location.hash.slice(1)) ?? launches.find(launches.opening) ?? launches.inOrder[0];
    for (const view of views) view.select(index);
  };
  addEventListener("hashchange", follow);
  follow();
}

main();
