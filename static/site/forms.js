// What only a browser can do for forms: see assay_site/forms/ for the rest.
(() => {
  const typedIn = new WeakSet();
  const listen = (name, handler) => addEventListener(name, handler, true);
  const controls = (form) => [...form.querySelectorAll("[name]:not(button)")];
  let isPressed = false;
  let sentAt = -Infinity;

  // The second click of a double click may land on the next page, and on another button.
  listen("click", (event) => {
    if (event.detail > 1 && event.target.closest("form button")) event.preventDefault();
  });

  // A browser will not send a form with an invalid field, and says nothing if the field is hidden.
  listen("invalid", ({ target }) => {
    for (let part = target; part; part = part.parentElement) {
      if (part.matches("details")) part.open = true;
      if (getComputedStyle(part).display === "none") part.style.display = "revert";
    }
  });

  listen("input", ({ target }) => target.form && typedIn.add(target.form));
  listen("pointerdown", () => (isPressed = true));
  for (const name of ["pointerup", "pointercancel", "contextmenu", "change"]) {
    listen(name, () => setTimeout(() => (isPressed = false)));
  }
  listen("submit", () => (sentAt = performance.now()));

  // A form that came back with errors holds what was typed, too.
  const holdsWork = (form) => typedIn.has(form) || form.querySelector(".errorlist, [role=alert]");
  const hasFocus = (form) => controls(form).includes(document.activeElement);
  const formName = (form) => `${form.getAttribute("action")} ${controls(form)[1]?.name}`;
  const foldName = (fold) => fold.querySelector("summary")?.textContent;

  // Each of `olds`, with the element among `news` that takes its place, if there is one.
  function paired(olds, news, name) {
    const unpaired = [...news];
    return [...olds].map((old) => {
      const place = unpaired.findIndex((each) => name(each) === name(old));
      return [old, place < 0 ? null : unpaired.splice(place, 1)[0]];
    });
  }

  // Polling leaves alone the forms that are in use and the folds that were opened. It waits for
  // the next turn while a button is being pressed, or if a form that holds work would go.
  listen("htmx:beforeSwap", ({ detail }) => {
    if (detail.requestConfig.verb !== "get" || !detail.shouldSwap) return;
    const page = new DOMParser().parseFromString(detail.serverResponse, "text/html");
    const fresh = page.getElementById(detail.target.id) ?? page;
    const pairs = (tag, name) => paired(detail.target.querySelectorAll(tag), fresh.querySelectorAll(tag), name);
    const forms = pairs("form", formName);
    const isBusy = isPressed || performance.now() - sentAt < 2000;
    if (isBusy || forms.some(([old, next]) => holdsWork(old) && !next)) {
      detail.shouldSwap = false;
      return;
    }
    forms.forEach(([old, next]) => {
      if (!next || !(holdsWork(old) || hasFocus(old))) return;
      next.setAttribute("id", old.getAttribute("id") ?? `form-${Math.random().toString(36).slice(2)}`);
      old.setAttribute("id", next.getAttribute("id"));
      next.setAttribute("hx-preserve", "");
    });
    for (const [old, next] of pairs("details", foldName)) if (next && old.open) next.open = true;
    detail.serverResponse = page.documentElement.outerHTML;
  });
})();
