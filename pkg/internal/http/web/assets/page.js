// Every page works without this. It adds live updates, and times relative to now.
const live = document.getElementById("live");
const offline = document.getElementById("offline");

const relative = new Intl.RelativeTimeFormat("en");
const units = [["day", 172800, 86400], ["hour", 5400, 3600], ["minute", 60, 60], ["second", 0, 1]];

function showTimes() {
  for (const time of document.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    const seconds = (at - Date.now()) / 1000;
    const [unit, , size] = units.find(([, from]) => Math.abs(seconds) >= from);
    const text = unit === "second" && seconds < 5 ? "just now" : relative.format(Math.round(seconds / size), unit);
    if (time.textContent !== text) time.textContent = text;
    time.title = at.toLocaleString();
  }
}

// What the reader has opened or closed outlasts an update.
const toggled = new Map();
live.addEventListener("click", (event) => {
  const details = event.target.closest("summary")?.parentElement;
  if (details?.id) toggled.set(details.id, !details.open);
});

// Names a control by what it is and by its place among its like, which an update seldom changes.
function controls() {
  const seen = new Map();
  return new Map([...live.querySelectorAll("a, summary, [tabindex]")].map((element) => {
    const key = element.id || element.getAttribute("href") || element.parentElement.id;
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return [`${key} ${seen.get(key)}`, element];
  }));
}

// Each part's markup as the server sent it.
const sent = new WeakMap([...live.children].map((part) => [part, part.outerHTML]));

function replace({ title, html }) {
  const before = controls();
  const focused = [...before].find(([, element]) => element === document.activeElement)?.[0];
  const scrolled = [...before].map(([key, element]) => [key, element.scrollLeft]);
  // Parts that are as they were stay in place, so that a screen reader does not lose its way.
  const fresh = document.createElement("template");
  fresh.innerHTML = html;
  const [old, parts] = [[...live.children], [...fresh.content.children]];
  const kept = new Set();
  let next = 0;
  const children = parts.map((part) => {
    sent.set(part, part.outerHTML);
    const i = old.findIndex((other, at) => at >= next && sent.get(other) === sent.get(part));
    if (i < 0) return part;
    next = i + 1;
    kept.add(old[i]);
    return old[i];
  });
  for (const part of old) if (!kept.has(part)) part.remove();
  children.forEach((part, i) => { if (!kept.has(part)) live.insertBefore(part, live.children[i] ?? null); });
  for (const [id, open] of toggled) document.getElementById(id)?.toggleAttribute("open", open);
  const after = controls();
  for (const [key, left] of scrolled) if (left && after.has(key)) after.get(key).scrollLeft = left;
  after.get(focused)?.focus({ preventScroll: true });
  showTimes();
  if (!document.title.startsWith(`${title} · `)) document.getElementById("news").textContent = title;
  document.title = `${title} · stackbridge`;
}

// An update waits while the reader selects text or holds a button, so that neither is lost. It waits 10 s at most.
let pending, overdue, pressed = false;
function flush(forced) {
  const selection = getSelection();
  if (!pending) return;
  if (forced !== true && (pressed || (!selection.isCollapsed && live.contains(selection.anchorNode)))) {
    overdue ??= setTimeout(flush, 10_000, true);
    return;
  }
  clearTimeout(overdue);
  replace(pending);
  pending = overdue = null;
}
addEventListener("pointerdown", () => { pressed = true; });
for (const name of ["pointerup", "pointercancel", "contextmenu"]) {
  addEventListener(name, () => setTimeout(() => { pressed = false; flush(); }));
}
document.addEventListener("selectionchange", flush);

// The server sends something every 20 s, so a longer silence is a dead connection.
const silence = 50_000;
let source, timer, failures = 0;

function connect() {
  source?.close();
  clearTimeout(timer);
  // Over HTTP/1.1 a browser has six connections to a server, which hidden tabs must not use up.
  if (document.hidden) return;
  const address = new URL(location);
  address.searchParams.set("live", live.dataset.digest);
  source = new EventSource(address);
  const expect = () => { clearTimeout(timer); timer = setTimeout(lost, silence); };
  const heard = () => { failures = 0; offline.hidden = true; live.dataset.connected = ""; expect(); };
  expect();
  source.addEventListener("beat", heard);
  source.addEventListener("page", (event) => {
    heard();
    pending = JSON.parse(event.data);
    live.dataset.digest = pending.digest;
    flush();
  });
  source.addEventListener("end", () => { source.close(); location.reload(); });
  source.addEventListener("error", lost);
}

function lost() {
  source.close();
  clearTimeout(timer);
  delete live.dataset.connected;
  offline.hidden = ++failures < 2;
  timer = setTimeout(connect, Math.min(500 * failures, 5000) * (1 + Math.random()));
}

if (live.dataset.digest) {
  connect();
  document.addEventListener("visibilitychange", connect);
}
showTimes();
setInterval(showTimes, 15_000);

addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.closest("input, select, textarea")) {
    event.preventDefault();
    search.focus();
  }
});
document.querySelector("[aria-invalid=true]")?.focus();
document.getElementById("insecure")?.toggleAttribute("hidden", isSecureContext);
