// Builds a card, and the details of an enlarged one. Text only ever enters the page as text nodes.

const CARD_REASONS = 3;
const DETAIL_REASONS = 6;
const KIND_TITLES = {
  failed: "Failed",
  empty: "Empty",
  outlier: "Outlier",
  changed: "Changed",
  noted: "Noted",
  ok: "OK",
  pending: "Not run",
};

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function nameParts(card) {
  const start = card.input.replace(/\/+$/, "").lastIndexOf("/") + 1;
  const folder = element("span", "folder", element("bdi", "", card.input.slice(0, start)));
  return [folder, element("span", "file", card.input.slice(start))];
}

function badge(card) {
  return element("span", `badge ${card.kind}`, KIND_TITLES[card.kind]);
}

function pictureAddress(cohort, card) {
  return `${cohort.folder}/${card.picture}`;
}

function picture(cohort, card, loading) {
  if (card.error) return element("p", "failed", card.error);
  if (!card.picture) return "The batch was stopped before this input.";
  const image = Object.assign(new Image(), {loading, alt: `Slices of ${card.input}`});
  image.onerror = () =>
    image.replaceWith("The picture is missing. Keep its folder beside this page.");
  image.src = pictureAddress(cohort, card);
  return image;
}

function findings(card, notes, limit) {
  const reasons =
    card.reasons.slice(0, limit).map((reason) => element("li", "outlier", reason.text));
  if (card.reasons.length > limit)
    reasons.at(-1).append(` (and ${card.reasons.length - limit} more)`);
  const noteClass = (note) => (card.rareNotes.includes(note) ? "noted" : "");
  const noted = notes.map((note) => element("li", noteClass(note), note));
  return element("ul", "findings", ...reasons, ...noted);
}

function flagClass(card, key, label) {
  return card.reasons.some((each) => each.key === key && each.label === label) ? "outlier" : "";
}

function labelFigureKeys(card) {
  return inFigureOrder(
    Object.keys(card.by_label).filter((key) => !["label", "missed"].includes(key)));
}

// `view.label` chooses whose figures are shown. The figure that is sorted by is always among them.
function buildCard(cohort, card, view) {
  const keys = view.label ? labelFigureKeys(card) : inFigureOrder(Object.keys(card.figures));
  const figures = keys.filter((key) => describeFigure(key).main || key === view.sort).map((key) => {
    const text = formatFigure(key, figureOf(card, key, view.label));
    const value = element("dd", flagClass(card, key, view.label), text);
    return element("div", "", element("dt", "", describeFigure(key).title), value);
  });
  const box = Object.assign(element("input"), {type: "checkbox", tabIndex: -1});
  const title = element("h2", "", ...nameParts(card));
  title.title = card.input;
  // Only their cells tell the rows of one input apart.
  const cells = card.isRepeated ? card.cells.filter(Boolean).join(" · ") : "";
  const parts = [
    element("div", "bar", title, badge(card), element("label", "tick", box, "Bad")),
    element("p", "cells", cells),
    element("div", "picture", picture(cohort, card, "lazy")),
    element("dl", "", ...figures),
    findings(card, card.rareNotes, CARD_REASONS),
  ];
  const made = element("article", "card", ...parts);
  made.tabIndex = -1;
  return made;
}

// A row is an array of texts, or of cells that are already made.
function section(title, headings, rows) {
  if (rows.length === 0) return [];
  const line = (tag) => (cells) => element(
    "tr", "", ...cells.map((cell) => (cell instanceof Node ? cell : element(tag, "", cell))));
  const table = element("table", "", line("th")(headings), ...rows.map(line("td")));
  return [element("h3", "", title), table];
}

function buildDetails(cohort, card, series) {
  const figures = inFigureOrder(Object.keys(card.figures)).map((key) => {
    const values = series.get(0)?.get(key)?.values;
    return [
      describeFigure(key).title,
      element("td", flagClass(card, key, 0), formatFigure(key, card.figures[key])),
      formatFigure(key, values && medianOf(values)),
    ];
  });
  const keys = labelFigureKeys(card);
  const heading = (key) => `${describeFigure(key).title} ${describeFigure(key).unit ?? ""}`;
  const labels = card.by_label.label.map((label, row) => {
    const cell = (key) =>
      element("td", flagClass(card, key, label), formatNumber(key, card.by_label[key][row]));
    return [labelName(cohort, label, card), ...keys.map(cell)];
  });
  const cells = cohort.columns.map((name, at) => [name, card.cells[at]]).filter((row) => row[1]);
  const link = element("a", "", "Open the picture at full size");
  Object.assign(link, {href: pictureAddress(cohort, card), target: "_blank"});
  return [
    badge(card),
    findings(card, card.notes, DETAIL_REASONS),
    ...section("Figures", ["", "This input", "Median"], figures),
    ...section("From the list", [], cells),
    ...section("Labels", ["", ...keys.map(heading)], series.size > 2 ? labels : []),
    ...(card.picture ? [link] : []),
  ];
}
