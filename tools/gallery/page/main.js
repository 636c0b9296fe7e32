// The state of the page, and its controls.

// Only one page of cards exists at a time, so a large cohort is as quick as a small one.
const PAGE_SIZE = 120;

function readCohort() {
  const read = JSON.parse(byId("data").textContent);
  const rowsOfInput = new Map();
  for (const card of read.cards) {
    card.figures ??= {};
    card.by_label ??= {label: []};
    entryOf(rowsOfInput, card.input, () => []).push(card);
  }
  // An id stays the same when the page is made again, also with other inputs.
  for (const [input, cards] of rowsOfInput)
    cards.forEach(
      (card, at) => Object.assign(card, {id: `${at} ${input}`, isRepeated: cards.length > 1}));
  return {...read, title: read.file.replace(/\.html?$/i, "")};
}

const byId = (id) => document.getElementById(id);
const cohort = readCohort();
const {series, notices} = rankCohort(cohort);
const ticks = new Ticks(cohort, showTicks);
const grid = byId("cards");
const viewer = byId("viewer");

// `shown` holds the cards that pass the filter, in order. `current` and `first`, the first card of
// the page, are positions in it.
const view = {
  filter: "all",
  sort: "rank",
  reversed: false,
  label: 0,
  shown: [],
  current: 0,
  first: 0
};

const FILTERS = {
  all: {title: "All", passes: () => true},
  ...Object.fromEntries(
    KINDS.map((kind) => [kind, {title: KIND_TITLES[kind], passes: (card) => card.kind === kind}])),
  ticked: {title: "Ticked", passes: (card) => ticks.has(card)},
};
FILTERS.noted.passes = (card) => card.rareNotes.length > 0;

function searchText(card) {
  const reasons = card.reasons.map((reason) => reason.text);
  const parts = [card.input, card.error, ...card.cells, ...card.notes, ...reasons];
  return (card.searchText ??= parts.join("\n").toLowerCase());
}

// Inputs without the figure come last in either direction.
function sorted(cards) {
  const sign = view.reversed ? -1 : 1;
  if (view.sort === "name") {
    const {compare} = new Intl.Collator("en", {numeric: true});
    return cards.sort((a, b) => sign * compare(a.input, b.input));
  }
  const orders = {rank: (card) => card.rank, row: (_, row) => row};
  const keyOf = orders[view.sort] ?? ((card) => figureOf(card, view.sort, view.label));
  const keyed = cards.map((card, row) => ({card, key: keyOf(card, row)}));
  keyed.sort((a, b) => (a.key == null) - (b.key == null) || sign * (a.key - b.key));
  return keyed.map((each) => each.card);
}

function update(changes = {}) {
  Object.assign(view, changes);
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (card) => words.every((word) => searchText(card).includes(word));
  view.shown = sorted(cohort.cards.filter(FILTERS[view.filter].passes).filter(matches));
  for (const button of byId("filters").children)
    button.setAttribute("aria-pressed", button.value === view.filter);
  byId("reverse").setAttribute("aria-pressed", view.reversed);
  byId("nothing").hidden = view.shown.length > 0;
  const pages = Math.ceil(view.shown.length / PAGE_SIZE);
  byId("pages").hidden = pages < 2;
  byId("page").replaceChildren(...Array.from({length: pages}, (_, at) => new Option(at + 1, at)));
  byId("page-total").textContent = `of ${pages}`;
  showPage(0);
  markCurrent(0);
}

function showPage(page) {
  view.first = page * PAGE_SIZE;
  const cards = view.shown.slice(view.first, view.first + PAGE_SIZE);
  grid.replaceChildren(...cards.map((card) => buildCard(cohort, card, view)));
  byId("page").value = page;
  byId("previous-page").disabled = page === 0;
  byId("next-page").disabled = view.first + PAGE_SIZE >= view.shown.length;
  showTicks();
  scrollTo(0, 0);
}

function markCurrent(position) {
  view.current = position;
  grid.querySelector(".current")?.classList.remove("current");
  grid.children[position - view.first]?.classList.add("current");
  const text = `${WHOLE.format(position + 1)} of ${WHOLE.format(view.shown.length)}`;
  byId("position").textContent = byId("viewer-position").textContent =
    view.shown.length ? text : "";
}

function moveTo(wanted) {
  if (view.shown.length === 0) return;
  const position = Math.max(0, Math.min(wanted, view.shown.length - 1));
  const page = Math.floor(position / PAGE_SIZE);
  if (page * PAGE_SIZE !== view.first) showPage(page);
  markCurrent(position);
  const card = grid.children[position - view.first];
  card.focus({preventScroll: true});
  card.scrollIntoView({block: "nearest"});
  if (viewer.open) enlarge();
}

function enlarge() {
  const card = view.shown[view.current];
  if (!card) return;
  byId("viewer-name").replaceChildren(...nameParts(card));
  byId("viewer-picture").replaceChildren(picture(cohort, card, "eager"));
  byId("details").replaceChildren(...buildDetails(cohort, card, series));
  byId("viewer-tick").checked = ticks.has(card);
  if (!viewer.open) viewer.showModal();
  viewer.focus();
  const next = view.shown[view.current + 1];
  if (next) picture(cohort, next, "eager"); // It is then ready for the next key.
}

function toggleTick() {
  const card = view.shown[view.current];
  if (card) ticks.set([card], !ticks.has(card));
}

function showTicks() {
  [...grid.children].forEach((made, at) => {
    const isBad = ticks.has(view.shown[view.first + at]);
    made.classList.toggle("ticked", isBad);
    made.querySelector("input").checked = isBad;
  });
  if (viewer.open) byId("viewer-tick").checked = ticks.has(view.shown[view.current]);
  const count = ticks.ticked().length;
  byId("filters").querySelector("[value=ticked] span").textContent = WHOLE.format(count);
  byId("export").disabled = count === 0;
  byId("clear").hidden = count === 0;
  showNotices();
}

function showNotices() {
  const texts = [...notices];
  if (cohort.cards.some(FILTERS.pending.passes))
    texts.unshift("The batch was stopped before it had run all inputs.");
  if (!ticks.isStored)
    texts.unshift(
      "This browser does not store the ticks, so export them before you leave the page.");
  byId("notices").replaceChildren(...texts.map((text) => element("p", "notice", text)));
}

function listSorts() {
  const figures = series.get(view.label)?.keys() ?? [];
  const choices = [
    ["rank", "Most in need of a look"],
    ["row", "Order of the batch"],
    ["name", "Name"],
    ...inFigureOrder(figures).map((key) => [key, describeFigure(key).title]),
  ];
  if (!choices.some(([key]) => key === view.sort)) view.sort = "rank";
  byId("sort").replaceChildren(...choices.map(([key, title]) => new Option(title, key)));
  byId("sort").value = view.sort;
}

function fillHeader() {
  document.title = `${cohort.title} – voxhalo gallery`;
  byId("title").textContent = cohort.title;
  byId("steps").textContent = byId("all-steps").textContent = cohort.steps.join(" ");
  byId("all-steps").parentElement.hidden = cohort.steps.length === 0;
  for (const [name, {title, passes}] of Object.entries(FILTERS)) {
    const count = cohort.cards.filter(passes).length;
    const button = element("button", name, title, element("span", "", WHOLE.format(count)));
    button.value = name;
    button.onclick = () => update({filter: name});
    if (count > 0 || name === "all" || name === "ticked") byId("filters").append(button);
  }
  const labels = [...series.keys()].filter(Boolean).sort((a, b) => a - b);
  byId("label").append(
    new Option("all labels", 0),
    ...labels.map((label) => new Option(labelName(cohort, label), label)));
  byId("label-choice").hidden = labels.length < 2;
  listSorts();
  // All pictures get the usual shape, so that nothing moves while they load.
  const shapes = cohort.cards.filter((card) => card.picture).map((card) => card.shape);
  if (shapes.length > 0) grid.style.setProperty("--picture-shape", Math.max(1, medianOf(shapes)));
}

function onSearchKey(event) {
  if (event.key === "Escape") {
    byId("search").value = "";
    update();
  }
  if (!["Escape", "Enter", "ArrowDown"].includes(event.key)) return;
  event.preventDefault();
  moveTo(0);
}

function onKey(event) {
  const {key, target} = event;
  if (event.ctrlKey || event.metaKey || event.altKey || byId("help").open) return;
  if (target === byId("search")) return onSearchKey(event);
  if (target.matches("select") && key !== "ArrowLeft" && key !== "ArrowRight") return;
  if (target.matches("button, a") && (key === "Enter" || key === " ")) return;
  const row = viewer.open ? 1 : getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const action = {
    ArrowLeft: () => moveTo(view.current - 1),
    ArrowRight: () => moveTo(view.current + 1),
    ArrowUp: () => moveTo(view.current - (view.current < row ? 0 : row)),
    ArrowDown: () => moveTo(view.current + row),
    Home: () => moveTo(0),
    End: () => moveTo(Infinity),
    Enter: () => (viewer.open ? viewer.close() : enlarge()),
    " ": toggleTick,
    b: toggleTick,
    B: toggleTick,
    "/": () => byId("search").focus(),
    "?": () => byId("help").showModal(),
  }[key];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("Arrow")) action();
}

function onCardClick({target}) {
  const card = target.closest(".card");
  if (!card) return;
  markCurrent(view.first + [...grid.children].indexOf(card));
  if (target.matches("input")) toggleTick();
  if (target.closest(".picture")) enlarge();
}

function connectControls() {
  addEventListener("keydown", onKey);
  // Someone who has used a control with the mouse expects the keys to act on the cards again.
  let usesMouse = false;
  addEventListener("pointerdown", () => (usesMouse = true));
  addEventListener("keydown", () => (usesMouse = false));
  addEventListener("click", ({target}) => usesMouse && target.closest("button")?.blur());
  addEventListener("change", ({target}) => usesMouse && target.closest("select")?.blur());
  grid.onclick = onCardClick;
  byId("search").oninput = () => update();
  byId("sort").onchange = ({target}) => update({sort: target.value});
  byId("label").onchange = ({target}) => {
    view.label = Number(target.value);
    listSorts();
    update();
  };
  byId("reverse").onclick = () => update({reversed: !view.reversed});
  byId("page").onchange = ({target}) => moveTo(target.value * PAGE_SIZE);
  byId("previous-page").onclick = () => moveTo(view.first - PAGE_SIZE);
  byId("next-page").onclick = () => moveTo(view.first + PAGE_SIZE);
  byId("export").onclick = () => ticks.download();
  byId("clear").onclick = () => confirm("Remove all ticks?") && ticks.set(cohort.cards, false);
  byId("help-button").onclick = () => byId("help").showModal();
  byId("previous").onclick = () => moveTo(view.current - 1);
  byId("next").onclick = () => moveTo(view.current + 1);
  byId("viewer-tick").onchange = toggleTick;
  byId("close").onclick = () => viewer.close();
  viewer.onclose = () => grid.querySelector(".current")?.focus({preventScroll: true});
}

fillHeader();
connectControls();
update();
