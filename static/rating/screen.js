// The rater's screen: keys, and the next item without a page load. It all works without this too.
(() => {
  const screen = document.getElementById("screen");
  const hasKeys = localStorage.assayKeys !== "off";
  const PATIENCE_MS = 20000;
  const POLL_MS = 5000;
  const SAME_PLACE_PX = 24;
  const find = (selector) => screen.querySelector(selector);
  const criteria = () => [...screen.querySelectorAll(".criterion")];
  const bodyOf = (form, button) => (form ? String(new URLSearchParams(new FormData(form, button))) : "");
  let busy = false;
  // The button last pressed to send the form, and the form's contents when it was shown.
  let pressed = null;
  let untouched = "";
  // Where the last click fell, and what the screen held then.
  let clicked = null;
  let poll;

  document.documentElement.classList.add("scripted");
  document.documentElement.classList.toggle("keys", hasKeys);

  function activate(criterion) {
    for (const other of criteria()) other.classList.toggle("active", other === criterion);
  }

  function prepare() {
    pressed = null;
    untouched = bodyOf(find("form"));
    activate(criteria()[0]);
    if (hasKeys) find(".criterion.active input[type=number]")?.focus({ preventScroll: true });
    watch();
  }

  function watch() {
    clearTimeout(poll);
    const waiting = find("[data-poll]");
    if (!waiting) return;
    poll = setTimeout(async () => {
      const html = await ask(waiting.dataset.poll);
      if (html && !html.includes("data-poll=") && waiting.isConnected && !busy) show(html);
      else watch();
    }, POLL_MS);
  }

  function show(html) {
    const guidelinesOpen = find(".guidelines")?.open;
    const isRaw = find("[data-raw]")?.checked;
    screen.innerHTML = html;
    if (guidelinesOpen === false) find(".guidelines")?.removeAttribute("open");
    if (isRaw && find("[data-raw]")) find("[data-raw]").checked = true;
    scrollTo(0, 0);
    find("h1").focus({ preventScroll: true });
    prepare();
  }

  // Resolves to the screen's next contents, or to null if the site did not answer.
  async function ask(address, options = {}) {
    try {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      const response = await fetch(address, { ...options, signal, headers: { "X-Assay-Part": "1" } });
      if (response.status === 404) location.reload();
      return response.headers.has("X-Assay-Part") ? await response.text() : null;
    } catch {
      return null;
    }
  }

  function setBusy(state) {
    busy = state;
    screen.ariaBusy = state ? "true" : null;
  }

  function complain(words) {
    find("[data-problem]").textContent = words;
    find("[data-problem]").scrollIntoView({ block: "nearest" });
  }

  async function follow(link) {
    if (busy) return;
    setBusy(true);
    const html = await ask(link.href);
    setBusy(false);
    if (html) show(html);
    else complain("The site did not answer. Try again in a moment.");
  }

  async function send(form, button) {
    if (button?.name === "go" && form.matches(".unsent")) {
      return complain("This answer is not saved yet. Try again before you move on.");
    }
    pressed = button;
    if (busy) return;
    setBusy(true);
    let html, sent;
    // Whatever was pressed or typed while the form was on its way goes after it.
    do {
      sent = bodyOf(form, pressed);
      html = await ask(form.action, { method: "POST", body: new URLSearchParams(sent) });
    } while (html && sent !== bodyOf(form, pressed));
    setBusy(false);
    if (html) return show(html);
    if (pressed?.name === "go") return complain("The site did not answer. Try again in a moment.");
    form.classList.add("unsent");
    find(".save").firstChild.textContent = "Try again ";
    complain("Not saved yet: the site did not answer. Your answer is still here, so try again.");
  }

  // The page scrolls only for a key: under a finger, another answer would slide into its place.
  function choose(input, { byKey }) {
    input.checked = true;
    pressed = null;
    if (input.form.matches(".quick")) return input.form.requestSubmit();
    const all = criteria();
    const following = all[all.indexOf(input.closest(".criterion")) + 1];
    if (following) activate(following);
    if (!byKey) return;
    const next = following?.querySelector(":checked") ?? following?.querySelector("input") ?? find(".save");
    next.focus({ preventScroll: true });
    (following ?? next).scrollIntoView({ block: "nearest" });
  }

  function pressDigit(digit) {
    const control = find(`:is(.skipping[open], .turn:not(:has(.skipping[open])) .active) [data-digit="${digit}"]`);
    if (control?.type === "radio") choose(control, { byKey: true });
    else control?.click();
  }

  // By its place on the keyboard too: on some layouts the digits need Shift.
  const digitOf = ({ key, code }) => (/^\d$/.test(key) ? key : /^Digit(\d)$/.exec(code)?.[1]);

  function press(event) {
    const { key, target } = event;
    // Held down, Enter would go on to send the next item.
    if (key === "Enter" && event.repeat && !target.matches("textarea")) return event.preventDefault();
    if (target.matches("textarea, input[type=number]")) {
      if (key === "Escape") find("h1").focus({ preventScroll: true });
      return;
    }
    if (!hasKeys || event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === "Escape") return find(".skipping")?.removeAttribute("open");
    if (key === "Enter" && target.matches("a, button, summary")) return;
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

  // The rest of a double click whose first half sent the form. A phone counts a quick tap on a
  // neighbouring button as one too, so its place matters.
  function isEcho({ detail, x, y }) {
    if (detail < 2 || !clicked || Math.hypot(x - clicked.x, y - clicked.y) > SAME_PLACE_PX) return false;
    return busy || !clicked.on.isConnected;
  }

  function click(event) {
    const { target, detail, x, y } = event;
    // Cancelling a click makes the browser undo its tick, so no other click on an answer may be.
    if (target.closest(".quick .option, button") && isEcho(event)) return event.preventDefault();
    if (detail) clicked = { x, y, on: screen.firstElementChild };
    const option = target.closest(".option");
    if (target.closest("a[data-move]")) {
      event.preventDefault();
      follow(target.closest("a"));
    } else if (target.closest(".unsent .save") && pressed?.name === "skip") {
      event.preventDefault();
      pressed.click();
    } else if (option && detail > 0) {
      // Arrow keys click radio buttons too, with no `detail`. They must not send the form.
      choose(option.querySelector("input"), { byKey: false });
    } else if (target.closest(".prose a")) {
      Object.assign(target.closest("a"), { target: "_blank", rel: "noreferrer" });
    }
  }

  document.addEventListener("keydown", press);
  screen.addEventListener("click", click);
  screen.addEventListener("mousedown", (event) => {
    // Leaving the comment moves a phone's bar of answers, between the press and the release.
    if (event.target.closest(".quick .criteria") && find("textarea:focus")) event.preventDefault();
  });
  screen.addEventListener("input", ({ target }) => {
    if (target.type !== "radio") clicked = null;
    if (target.closest(".criterion") && !busy) pressed = null;
  });
  screen.addEventListener("focusin", ({ target }) => {
    if (target.closest(".criterion")) activate(target.closest(".criterion"));
  });
  screen.addEventListener("submit", (event) => {
    event.preventDefault();
    send(event.target, event.submitter);
  });
  addEventListener("beforeunload", (event) => {
    if (find(".unsent") || bodyOf(find("form")) !== untouched) event.preventDefault();
  });

  prepare();
})();
