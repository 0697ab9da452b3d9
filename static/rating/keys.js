// Keys on the pages around the rater's screen.
(() => {
  const hasKeys = () => localStorage.assayKeys !== "off";

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    // Still held down from the invite, Enter would leave the private link unread.
    if (key === "Enter" && event.repeat && target.matches("a")) event.preventDefault();
    if (!hasKeys() || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    if (target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) return;
    if (key.toLowerCase() === "r") document.querySelector("[data-raw]")?.click();
  });
  // And so would the second click of a double click.
  document.querySelector("[data-start]")?.addEventListener("click", (event) => {
    if (event.detail > 1) event.preventDefault();
  });

  // Single-key shortcuts get in the way of speech input, so a rater can switch them off.
  const box = document.querySelector("[data-keys-switch]");
  if (!box) return;
  box.closest("p").hidden = false;
  box.checked = hasKeys();
  box.addEventListener("change", () => (localStorage.assayKeys = box.checked ? "on" : "off"));
})();
