// The theme follows the system's until the reader chooses one.
function startTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  const use = (isDark) => {
    dataset.theme = isDark ? "dark" : "light";
    byId("theme").textContent = isDark ? "Light theme" : "Dark theme";
    dispatchEvent(new Event("themechange"));
  };
  system.onchange = () => use(system.matches);
  byId("theme").addEventListener("click", () => {
    system.onchange = null;
    use(dataset.theme !== "dark");
  });
  use(system.matches);
}
