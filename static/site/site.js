// The theme switch and copy buttons. Loaded before the page is drawn, so the theme never flashes.
(() => {
  const root = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const announce = () => document.dispatchEvent(new Event("assay:theme"));
  if (localStorage.assayTheme) root.dataset.theme = localStorage.assayTheme;
  prefersDark.addEventListener("change", announce);

  function switchTheme() {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : prefersDark.matches;
    localStorage.assayTheme = root.dataset.theme = dark ? "light" : "dark";
    announce();
  }

  async function copy(button) {
    const input = button.previousElementSibling;
    input.select();
    // Browsers offer the clipboard only on https and localhost. Elsewhere the text is selected.
    await navigator.clipboard?.writeText(input.value);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  }

  document.addEventListener("DOMContentLoaded", () => {
    document.querySelector("[data-theme-switch]").hidden = false;
  });
  document.addEventListener("click", ({ target }) => {
    if (target.matches("[data-theme-switch]")) switchTheme();
    if (target.matches("[data-copy]")) copy(target);
  });
})();
