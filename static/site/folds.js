// A link to a folded part opens it, and paper gets every part.
(() => {
  function reveal(hash) {
    const target = document.getElementById(hash.slice(1));
    if (!target?.closest("details")) return;
    for (let fold = target; (fold = fold?.closest("details")); fold = fold.parentElement) fold.open = true;
    target.scrollIntoView();
  }

  addEventListener("hashchange", () => reveal(location.hash));
  // A second click on a link changes no hash.
  document.addEventListener("click", ({ target }) => {
    if (target.closest("a")?.href === location.href) reveal(location.hash);
  });
  addEventListener("beforeprint", () => {
    const closed = document.querySelectorAll("details:not([open])");
    closed.forEach((fold) => (fold.open = true));
    document.dispatchEvent(new Event("assay:unfolded"));
    addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), { once: true });
  });
  reveal(location.hash);
})();
