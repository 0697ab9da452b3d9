// Single-key shortcuts get in the way of speech input, so a rater can switch them off.
(() => {
  const box = document.querySelector("[data-keys-switch]");
  if (!box) return;
  box.closest("p").hidden = false;
  box.checked = localStorage.assayKeys !== "off";
  box.addEventListener("change", () => (localStorage.assayKeys = box.checked ? "on" : "off"));
})();
