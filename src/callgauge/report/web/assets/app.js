// Drawing the page that the address names, the keys, and following runs in progress.

const BOARD = JSON.parse(document.getElementById("board").textContent);
const POLL_MILLISECONDS = 1500;
const $ = selector => document.querySelector(selector);

const answers = new Map();
let drawings = 0;

async function request(route, query) {
  const response = await fetch(address(route, query).replace("#", "api"));
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** An answer is kept until a run's file changes. */
function ask(route, query) {
  const key = address(route, query);
  if (!answers.has(key)) answers.set(key, request(route, query));
  return answers.get(key);
}

async function content({ page, query }) {
  if (!PAGES.has(page)) return empty("There is no such page here.");
  try {
    const data = BOARD ? { board: BOARD } : page === "run" ? null : await ask("board");
    return await PAGES.get(page).render(query, data);
  } catch (error) {
    return h("p.notice.bad", { role: "alert" }, error.message);
  }
}

async function draw() {
  const [place, drawing] = [here(), ++drawings];
  const fresh = h("main", { "data-key": place.page }, await content(place));
  if (drawing !== drawings) return; // A later one has begun, and may have ended.
  const current = PAGES.get(place.page)?.under ?? place.page;
  const tabs = [...PAGES].filter(([, page]) => page.title).map(([name, page]) =>
    h("a", { href: address(name, { by: place.query.by }), "aria-current": name === current && "page" }, page.title));
  patch($("nav"), h("nav", { "aria-label": "Pages" }, tabs));
  patch($("main"), fresh);
  document.title = [place.query.task, place.query.run ?? PAGES.get(current)?.title, "callgauge"].filter(Boolean).join(" · ");
}

async function navigate() {
  const before = $("main").dataset.key;
  await draw();
  if ($("main").dataset.key !== before) scrollTo(0, 0);
  $("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  if (here().query.task) {
    if ($(".browser")?.getBoundingClientRect().top > innerHeight / 2) $(".browser").scrollIntoView();
    $(".entry[aria-current]")?.scrollIntoView({ block: "nearest" });
  }
}

async function follow(known) {
  const stamps = await request("stamps").then(JSON.stringify, () => "");
  $("#offline").hidden = stamps !== "";
  if (stamps && stamps !== known) {
    answers.clear();
    await (known === undefined ? navigate() : draw());
  }
  setTimeout(follow, POLL_MILLISECONDS, stamps);
}

async function moveInList(step) {
  const entries = () => [...document.querySelectorAll(".entry")];
  const position = entries().findIndex(one => one.hasAttribute("aria-current"));
  let next = entries()[position < 0 ? 0 : position + step];
  const turn = $(step > 0 ? "[rel=next]" : "[rel=prev]");
  if (!next && turn) {
    history.replaceState(null, "", turn.href);
    await draw();
    next = entries().at(step > 0 ? 0 : -1);
  }
  if (next) location.replace(next.href);
}

function setTheme(theme) {
  try {
    if (theme) localStorage.setItem("callgauge-theme", theme);
    theme ??= localStorage.getItem("callgauge-theme");
  } catch {
    // A browser may refuse storage. The choice then lasts as long as the page.
  }
  if (theme) document.documentElement.dataset.theme = theme;
}

function switchTheme() {
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  setTheme((document.documentElement.dataset.theme ?? usual) === "dark" ? "light" : "dark");
}

const KEYS = new Map([
  ["j", () => moveInList(1)],
  ["k", () => moveInList(-1)],
  ["/", () => $("input[type=search]")?.focus()],
  ["t", switchTheme],
  ["?", () => $("dialog").showModal()],
  ["Escape", () => $(".back")?.click()],
]);

addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || $("dialog").open) return;
  if (event.target.matches("input")) {
    if (event.key === "Enter") event.target.blur();
  } else if (KEYS.has(event.key)) {
    event.preventDefault();
    KEYS.get(event.key)();
  } else if (/^[1-9]$/.test(event.key)) {
    $(`nav a:nth-child(${event.key})`)?.click();
  }
});

let typing;
addEventListener("input", ({ target }) => {
  const link = () => changed({ [target.name]: target.value, page: null, in: null, task: null, trial: null });
  clearTimeout(typing);
  if (target.matches("select")) location.assign(link());
  else typing = setTimeout(() => target.isConnected && location.replace(link()), 200);
});

addEventListener("hashchange", navigate);
addEventListener("resize", () => $(".plot") && draw());
$("#theme").addEventListener("click", switchTheme);
$("#help").addEventListener("click", KEYS.get("?"));
$("dialog").addEventListener("click", () => $("dialog").close());
setTheme();
if (BOARD) navigate();
else follow();
