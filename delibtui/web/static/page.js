// Every page works without this. It sends forms and fetches news in the background, so that a lost
// connection loses nothing. All its words come from the page.
"use strict";

const RETRY_MS = 2000;
const PATIENCE_MS = 15000;
const SHORT_S = 30;
const PASSING = ["slow_down"]; // notices that are waited out
const BESIDE = ["too_large", "broken"]; // notices that are shown above the form, which stays

const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const state = () => byId("page").dataset;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const phrases = document.body.dataset;
const fieldsOf = (form) => new URLSearchParams(new FormData(form));

let sending = false;
let epoch = 0; // an answer to a request from before the last form was sent is out of date
let wake = () => {};
let clock = null;
let draftTimer = null;
let drafts = 0;
let failures = 0;
let wasHidden = false;

function request(url, body) {
  const control = new AbortController();
  setTimeout(() => control.abort(), PATIENCE_MS);
  return fetch(url, { method: body ? "POST" : "GET", body, cache: "no-store", signal: control.signal });
}

// Null if what came is none of our pages, as when a proxy answers for a server that is down.
async function fetchPage(body) {
  try {
    const response = await request("./", body);
    const page = parse(await response.text());
    const name = page.getElementById("page")?.dataset.page;
    return name && !PASSING.includes(name) ? { page, name, response } : null;
  } catch {
    return null;
  }
}

function announce(text) {
  const line = document.createElement("p");
  line.textContent = text;
  byId("news").append(line);
  setTimeout(() => line.remove(), 10000);
}

function connected(is) {
  const trouble = byId("trouble");
  failures = is ? 0 : failures + 1;
  if (failures > 1 && trouble.textContent !== phrases.offline) {
    trouble.textContent = phrases.offline;
    clock = null; // the server's may have stopped
  } else if (is && trouble.textContent === phrases.offline) {
    trouble.textContent = "";
    announce(phrases.online);
    queueDraft(0);
  }
}

// Showing a page

function update(page, selector) {
  for (const fresh of all(selector, page)) {
    const old = byId(fresh.id);
    if (!old || old.isEqualNode(fresh)) continue;
    const news = (part) => (part.matches("[data-news]") ? part : part.querySelector("[data-news]"));
    const words = news(fresh)?.textContent.trim();
    if (words && words !== news(old)?.textContent.trim()) announce(words);
    const hadFocus = old.contains(document.activeElement);
    // If it shrank, another button could slide under a finger that is on its way down.
    if (old.matches(".worth")) fresh.style.minHeight = `${old.offsetHeight}px`;
    old.replaceWith(fresh);
    if (hadFocus) fresh.querySelector("[tabindex]")?.focus({ preventScroll: true });
  }
}

function newEntries(page) {
  return all("#entries > li", page).filter((entry) => !byId(entry.id));
}

function tell(entries) {
  for (const entry of entries) if (!entry.matches(".own, .help")) announce(entry.innerText);
}

// A long message is shown from its start.
function showEntries(entries) {
  const first = entries.find((entry) => !entry.matches(".own"));
  const log = byId("log");
  if (first && log) log.scrollTop += first.getBoundingClientRect().top - log.getBoundingClientRect().top - 8;
}

function patch(page) {
  const entries = newEntries(page);
  for (const old of all("#entries > li")) if (!page.getElementById(old.id)) old.remove();
  const wasAtEnd = byId("log")?.scrollTop > -40;
  state().version = page.getElementById("page").dataset.version;
  byId("entries")?.append(...entries);
  tell(entries);
  if (wasAtEnd) showEntries(entries);
  update(page, "[data-live]");
}

function replace(page, pressed) {
  const fresh = page.getElementById("page");
  const isSameStep = fresh.dataset.step === state().step && fresh.dataset.page === state().page;
  const staysInGame = fresh.dataset.page === "play" && state().page === "play";
  const entries = staysInGame ? newEntries(page) : [];
  const open = all(isSameStep ? "details[id][open]" : "#log details[open]").map((details) => details.id);
  const top = scrollY;
  if (staysInGame && byId("move")) page.getElementById("move").dataset.height = byId("move").offsetHeight;
  byId("page").replaceWith(fresh);
  for (const id of open) byId(id)?.setAttribute("open", "");
  begin();
  tell(entries);
  showEntries(entries);
  const marked = fresh.querySelector("[autofocus]");
  const holdsStill = isSameStep || (staysInGame && byId("picture"));
  // Between two steps on a map, the page must not jump under the thumb.
  if (holdsStill && !byId("form") && byId("move")) byId("move").style.minHeight = `${byId("move").dataset.height}px`;
  scrollTo(0, holdsStill ? top : 0);
  if (marked) {
    marked.focus({ preventScroll: true });
    marked.scrollIntoView({ block: "center" });
  } else {
    ((isSameStep && byId(pressed)) || fresh.querySelector("h1")).focus({ preventScroll: true });
  }
  if (isSameStep) changed(0);
}

function show({ page, name, response }, pressed) {
  if (BESIDE.includes(name)) {
    byId("trouble").textContent = page.getElementById("notice").textContent;
    return;
  }
  byId("trouble").textContent = "";
  document.title = page.title;
  if (response.redirected) history.replaceState(null, "", response.url);
  const hasForm = Boolean(page.getElementById("form"));
  const { step } = page.getElementById("page").dataset;
  const isSame = step === state().step && name === state().page && hasForm === Boolean(byId("form"));
  if (isSame && pressed === undefined) patch(page);
  else replace(page, pressed);
}

function begin() {
  clock = null;
  clearTimeout(draftTimer);
  for (const count of all("[data-count]")) count.value ||= "0";
  for (const search of all(".search")) search.hidden = false;
  wake();
}

// News from the server

async function poll() {
  const asked = epoch;
  let news = null;
  try {
    const response = await request("poll");
    if (response.status === 429) return;
    news = response.ok ? await response.json() : null;
  } catch {
    // The page is asked for below, and says what is wrong if it can.
  }
  if (asked !== epoch) return;
  if (!news || String(news.version) !== state().version || news.step !== state().step) {
    const answer = await fetchPage();
    if (asked !== epoch) return;
    connected(Boolean(answer));
    if (answer) show(answer);
  } else connected(true);
  if (news?.step && news.step === state().step) setClock(news);
}

async function keepPolling() {
  for (;;) {
    if (!sending && Number(state().pollMs)) await poll();
    const woken = new Promise((resolve) => (wake = resolve));
    await Promise.all([pause(200), Promise.race([woken, pause(failures ? RETRY_MS : Number(state().pollMs) || 60000)])]);
  }
}

function setClock(news) {
  const isOwn = news.left_s !== null && !(news.is_paused && news.others_left_s !== null);
  const seconds = isOwn ? news.left_s : news.others_left_s;
  const kind = !isOwn ? "others" : news.is_paused ? "stopped" : "left";
  byId("clock").hidden = seconds === null;
  clock = seconds === null ? null : { seconds, kind, at: performance.now() };
  tick();
}

function tick() {
  if (!clock) return;
  const face = byId("clock");
  const passed = clock.kind === "stopped" ? 0 : (performance.now() - clock.at) / 1000;
  const left = Math.max(Math.ceil(clock.seconds - passed), 0);
  face.firstElementChild.textContent = face.dataset[clock.kind];
  face.lastElementChild.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
  const isShort = clock.kind === "left" && left < SHORT_S && Boolean(byId("form"));
  if (isShort && !face.classList.contains("short")) announce(phrases.short);
  face.classList.toggle("short", isShort);
}

// What is being entered

function keepInTab() {
  try {
    const { participant, step } = state();
    sessionStorage.setItem("form", JSON.stringify([participant, step, `${fieldsOf(byId("form"))}`]));
  } catch {
    // Storage may be switched off. The server has the last draft.
  }
}

function restoreFromTab() {
  let kept = null;
  try {
    kept = JSON.parse(sessionStorage.getItem("form"));
  } catch {
    return;
  }
  if (!kept || !byId("form") || kept[0] !== state().participant || kept[1] !== state().step) return;
  const fields = new URLSearchParams(kept[2]);
  for (const input of all("input[name], select, textarea", byId("form"))) {
    if (input.matches("[type=checkbox], [type=radio]")) input.checked = fields.getAll(input.name).includes(input.value);
    else if (input.matches("[data-count]")) input.value = Math.max(input.value, fields.get(input.name));
    else if (input.type !== "hidden" && fields.has(input.name)) input.value = fields.get(input.name);
  }
  queueDraft(0);
}

async function sendDraft() {
  if (sending || state().page !== "play" || !byId("form")) return;
  const [asked, number, step] = [epoch, ++drafts, state().step];
  try {
    const response = await request("draft", fieldsOf(byId("form")));
    if (response.status === 429) queueDraft(RETRY_MS);
    const html = response.ok ? await response.text() : "";
    if (asked === epoch && number === drafts && step === state().step) update(parse(html), "[data-draft]");
  } catch {
    // It is sent again when the connection is back.
  }
}

function queueDraft(ms) {
  clearTimeout(draftTimer);
  draftTimer = setTimeout(sendDraft, ms);
}

function changed(ms) {
  if (!byId("form")) return;
  keepInTab();
  queueDraft(ms);
}

function count(name) {
  const input = document.querySelector(`[data-count][name=${name}]`);
  if (!input) return;
  input.value = Number(input.value) + 1;
  changed(700);
}

document.addEventListener("input", (event) => {
  const input = event.target;
  if (input.matches(".search")) {
    const sought = input.value.trim().toLowerCase();
    for (const row of input.nextElementSibling.children) row.hidden = !row.textContent.toLowerCase().includes(sought);
    return;
  }
  const tickBox = input.closest(".fact")?.querySelector("[type=checkbox]");
  if (tickBox && tickBox !== input && input.value) tickBox.checked = true;
  // A phone's keyboard may send no key events, so keys are counted by what they do.
  if (/^insertFrom(Paste|Drop)/.test(event.inputType)) count("pastes");
  else if (event.inputType) count("keys");
  changed(input.matches("textarea") ? 600 : 250);
});

// Counted on the way back, since a reload hides the page too.
document.addEventListener("visibilitychange", () => {
  if (wasHidden && !document.hidden) count("tab_switches");
  wasHidden = document.hidden;
  wake();
});
addEventListener("pageshow", () => wake());
addEventListener("online", () => wake());

// Sending

document.addEventListener("click", (event) => {
  // The second click of two could land on the next turn's button.
  if (event.detail === 2 && event.target.closest("button:not([data-arrow])")) event.preventDefault();
  // A link to a control that is folded away or searched out must still reach it.
  const target = byId(event.target.closest(".problems a")?.getAttribute("href").slice(1));
  for (let part = target; part; part = part.parentElement) {
    part.hidden = false;
    if (part.matches("details")) part.open = true;
  }
});

document.addEventListener("keydown", (event) => {
  const hasModifier = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (!event.key?.startsWith("Arrow") || hasModifier || !byId("picture")) return;
  if (event.target.closest("input, select, textarea, #log")) return;
  const button = document.querySelector(`[data-arrow=${event.key.slice(5).toLowerCase()}]`);
  if (button) event.preventDefault();
  if (!event.repeat) button?.click();
});

// The server ignores a form whose step is over, so sending one again never makes a move twice.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!event.submitter) return;
  event.preventDefault();
  if (sending) return;
  const body = fieldsOf(form);
  body.set("do", event.submitter.value);
  sending = true;
  epoch += 1;
  form.inert = true;
  let answer;
  while (!(answer = await fetchPage(body))) {
    connected(false);
    await pause(RETRY_MS);
  }
  form.inert = sending = false;
  connected(true);
  event.submitter.focus({ preventScroll: true });
  show(answer, event.submitter.id);
});

begin();
restoreFromTab();
setInterval(tick, 250);
keepPolling();
