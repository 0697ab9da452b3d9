// The rater's screen: keys, and the next item without a page load. It all works without this too.
(() => {
  const screen = document.getElementById("screen");
  const hasKeys = localStorage.assayKeys !== "off";
  const PATIENCE_MS = 20000;
  const POLL_MS = 5000;
  const find = (selector) => screen.querySelector(selector);
  const criteria = () => [...screen.querySelectorAll(".criterion")];
  let busy = false;
  let unsent = null;
  let poll;

  document.documentElement.classList.add("scripted");
  document.documentElement.classList.toggle("keys", hasKeys);

  function activate(criterion) {
    for (const other of criteria()) other.classList.toggle("active", other === criterion);
  }

  function prepare() {
    activate(criteria()[0]);
    if (!hasKeys) return;
    find(".criterion.active input[type=number]")?.focus({ preventScroll: true });
  }

  function watch() {
    clearTimeout(poll);
    const address = find("[data-poll]")?.dataset.poll;
    if (address) poll = setTimeout(() => load(address, {}, true).then(watch), POLL_MS);
  }

  function show(html) {
    const guidelinesOpen = find(".guidelines")?.open;
    screen.innerHTML = html;
    if (guidelinesOpen === false) find(".guidelines")?.removeAttribute("open");
    scrollTo(0, 0);
    find("h1").focus({ preventScroll: true });
    prepare();
    watch();
  }

  // Resolves to whether the site answered. If it did not, the page is left exactly as it was.
  async function load(address, options = {}, isPoll = false) {
    if (busy) return true;
    busy = true;
    screen.setAttribute("aria-busy", "true");
    try {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      const response = await fetch(address, { ...options, signal, headers: { "X-Assay-Part": "1" } });
      if (response.status === 404) location.reload();
      if (!response.headers.has("X-Assay-Part")) return false;
      const html = await response.text();
      unsent = null;
      if (!(isPoll && html.includes("data-poll"))) show(html);
      return true;
    } catch {
      return false;
    } finally {
      busy = false;
      screen.removeAttribute("aria-busy");
    }
  }

  function complain(words) {
    find("[data-problem]").textContent = words;
    find("[data-problem]").scrollIntoView({ block: "nearest" });
  }

  async function send(form, submitter) {
    const body = new URLSearchParams(new FormData(form, submitter));
    if (await load(form.action, { method: "POST", body })) return;
    unsent = submitter ?? find(".save");
    form.classList.add("unsent");
    find(".save").firstChild.textContent = "Try again ";
    complain("Not saved yet: the site did not answer. Your answer is still here, so try again.");
  }

  function choose(input) {
    input.checked = true;
    if (unsent) unsent = find(".save");
    if (input.form.matches(".quick")) return input.form.requestSubmit();
    const all = criteria();
    const following = all[all.indexOf(input.closest(".criterion")) + 1];
    if (following) moveTo(following);
    else find(".save").focus();
  }

  function moveTo(criterion) {
    activate(criterion);
    (criterion.querySelector(":checked") ?? criterion.querySelector("input")).focus({ preventScroll: true });
    criterion.scrollIntoView({ block: "nearest" });
  }

  function pressDigit(digit) {
    const control = find(`:is(.skipping[open], .turn:not(:has(.skipping[open])) .active) [data-digit="${digit}"]`);
    if (control?.type === "radio") choose(control);
    else control?.click();
  }

  // By its place on the keyboard too: on some layouts the digits need Shift.
  const digitOf = ({ key, code }) => (/^\d$/.test(key) ? key : /^Digit(\d)$/.exec(code)?.[1]);

  function press(event) {
    const { key, target } = event;
    if (target.matches("textarea, input[type=number]")) {
      if (key === "Escape") find("h1").focus({ preventScroll: true });
      return;
    }
    if (!hasKeys || event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === "Escape") return find(".skipping")?.removeAttribute("open");
    if (key === "Enter" && target.matches("a, button, summary")) {
      if (event.repeat) event.preventDefault();
      return;
    }
    const digit = digitOf(event);
    const control = find(`[data-key="${CSS.escape(key.length === 1 ? key.toLowerCase() : key)}"]`);
    if (!digit && !control) return;
    event.preventDefault();
    // A key that is held down, or pressed while saving, would rate an item that nobody has read.
    if (busy || event.repeat) return;
    if (digit) pressDigit(digit);
    else if (control.matches("textarea")) control.focus();
    else control.click();
    if (key.toLowerCase() === "s") find(".skipping[open]")?.scrollIntoView({ block: "nearest" });
  }

  document.addEventListener("keydown", press);
  screen.addEventListener("focusin", ({ target }) => {
    if (target.closest(".criterion")) activate(target.closest(".criterion"));
  });
  screen.addEventListener("submit", (event) => {
    event.preventDefault();
    send(event.target, event.submitter);
  });
  screen.addEventListener("click", async (event) => {
    const { target } = event;
    const link = target.closest("[data-move]");
    const option = target.closest(".option");
    if (link) {
      event.preventDefault();
      if (unsent) complain("This answer is not saved yet. Try again before you move on.");
      else if (!(await load(link.href))) complain("The site did not answer. Try again in a moment.");
    } else if (target.closest(".save") && unsent?.name === "skip") {
      event.preventDefault();
      unsent.click();
    } else if (option && event.detail > 0) {
      // Arrow keys click radio buttons too, with no `detail`. They must not send the form.
      // Cancelling a radio button's click makes the browser undo the tick.
      if (busy || event.detail > 1) event.preventDefault();
      else choose(option.querySelector("input"));
    } else if (target.closest(".prose a")) {
      Object.assign(target.closest("a"), { target: "_blank", rel: "noreferrer" });
    }
  });
  addEventListener("beforeunload", (event) => unsent && event.preventDefault());

  prepare();
  watch();
})();
