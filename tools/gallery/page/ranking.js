// Finds the inputs that need a look, and says why. docs/gallery.md states these rules.

const OUTLIER_SPREADS = 3.5;
// More labels give more figures that are far out by chance, so the limit for a label rises.
const labelOutlierSpreads = (labels) => 4 + Math.log2(labels) / 2;
const LEAST_COHORT = 3;
// The usual spread counts as this many inputs, since a few inputs say little about their own.
const PRIOR_INPUTS = 8;
// A score of 1 is just an outlier. No single label scores more than a clear fault of the whole.
const MAX_LABEL_SCORE = 2;
const USUAL_LABEL_SHARE = 0.95;

// `usual` and `least` are spreads on the rule's scale. `side` is the sign of a bad deviation.
// Lengths vary less than volumes do, so they show a missing half that a volume hides.
const RULES = {
  volume_ml: {scale: Math.log, usual: 0.2, least: 0.1},
  voxels: {scale: Math.log, usual: 0.2, least: 0.1},
  labels: {scale: Math.log, usual: 0.2, least: 0.1},
  width_mm: {scale: Math.log, usual: 0.1, least: 0.085},
  depth_mm: {scale: Math.log, usual: 0.1, least: 0.085},
  height_mm: {scale: Math.log, usual: 0.1, least: 0.085},
  box_fill: {scale: Math.log, usual: 0.08, least: 0.06},
  dice: {usual: 0.03, least: 0.02, side: -1},
  mean_dice: {usual: 0.03, least: 0.02, side: -1},
  nsd: {usual: 0.05, least: 0.04, side: -1},
  hd95_mm: {scale: Math.log1p, usual: 0.4, least: 0.3, side: 1},
  rmse: {scale: Math.log, usual: 0.3, least: 0.2, side: 1},
  fraction_below: {usual: 0.05, least: 0.03},
  mean: {usual: 0.5, least: 0.25, unit: "sd"}, // Values have no scale of their own.
};

// The kinds of input, in the order in which they are shown.
const KINDS = ["failed", "empty", "outlier", "noted", "changed", "ok", "pending"];

function medianOf(values) {
  const sorted = new Float64Array(values).sort();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function entryOf(map, key, create) {
  return map.get(key) ?? map.set(key, create()).get(key);
}

// Returns a map from each label, or 0 for the whole result, to a map from each figure to its
// series.
function collectSeries(cards) {
  const all = new Map();
  const newMap = () => new Map();
  const newSeries = () => ({cards: [], values: []});
  const add = (figures, key, card, value) => {
    if (value == null) return;
    const series = entryOf(figures, key, newSeries);
    series.cards.push(card);
    series.values.push(value);
  };
  for (const card of cards) {
    for (const key in card.figures) add(entryOf(all, 0, newMap), key, card, card.figures[key]);
    const {label: labels, missed, ...columns} = card.by_label;
    const ofLabels = labels.map((label) => entryOf(all, label, newMap));
    for (const [key, values] of Object.entries(columns))
      for (let row = 0; row < values.length; row++) add(ofLabels[row], key, card, values[row]);
  }
  return all;
}

// Gives each value's distance from the median, in robust standard deviations.
function deviations(values, rule, unit) {
  const scaled = rule.scale ? values.map((value) => rule.scale(value)) : values;
  const finite = scaled.filter(Number.isFinite);
  if (finite.length < LEAST_COHORT) return [];
  const centre = medianOf(finite);
  const seen = 1.4826 * medianOf(finite.map((value) => Math.abs(value - centre)));
  const blend =
    (finite.length * seen + PRIOR_INPUTS * rule.usual * unit) / (finite.length + PRIOR_INPUTS);
  const spread = Math.max(blend, rule.least * unit);
  return scaled.map((value) => {
    const distance = (value - centre) / spread;
    if (!Number.isFinite(distance)) return 0;
    return rule.side ? Math.max(0, rule.side * distance) : Math.abs(distance);
  });
}

function describeOutlier(key, value, median) {
  if (key === "labels")
    return `${value} label${value > 1 ? "s" : ""}, where the median is ${median}`;
  const start = `${describeFigure(key).title} ${formatFigure(key, value)}`;
  const usual = `the median, ${formatFigure(key, median)}`;
  if (RULES[key].scale !== Math.log || median === 0)
    return `${start} is far ${value < median ? "below" : "above"} ${usual}`;
  if (value > median)
    return `${start} is ${formatNumber("", +(value / median).toFixed(1))} times ${usual}`;
  return `${start} is ${Math.round((100 * value) / median) || "under 1"}% of ${usual}`;
}

function flagOutliers(cohort, label, figures, limit) {
  for (const [key, {cards, values}] of figures) {
    const rule = RULES[key];
    if (!rule) continue;
    const unit = rule.unit ? medianOf(figures.get(rule.unit)?.values ?? [0]) : 1;
    const scores = deviations(values, rule, unit).map((distance) => distance / limit);
    const flagged = scores.filter((score) => score >= 1).length;
    // An organ at the edge of the field of view is cut off in many scans, and that is no fault.
    if (label && (flagged === 0 || flagged > Math.max(1, cards.length / 20))) continue;
    const median = medianOf(values);
    scores.forEach((score, at) => {
      const card = cards[at];
      if (!label) card.score = Math.max(card.score, score);
      if (score < 1) return;
      const text = describeOutlier(key, values[at], median);
      card.reasons.push({
        key,
        label,
        score: label ? Math.min(score, MAX_LABEL_SCORE) : score,
        text: label ? `${labelName(cohort, label, card)}: ${text}` : text,
      });
    });
  }
}

function listLabels(cohort, card, labels) {
  const names = labels.slice(0, 3).map((label) => labelName(cohort, label, card));
  const others = labels.length - names.length;
  return names.join(", ") + (others > 0 ? ` and ${others} more` : "");
}

function countLabels(lists) {
  const counts = new Map();
  for (const labels of lists)
    for (const label of labels) counts.set(label, (counts.get(label) ?? 0) + 1);
  return counts;
}

function isCommon(count, total) {
  return count >= LEAST_COHORT && count > total / 2;
}

// A missing label explains a low number of labels, so it takes the place of that reason.
function flagMissing(card, key, labels, text) {
  if (labels.length === 0) return;
  card.reasons = card.reasons.filter((reason) => reason.key !== "labels");
  card.reasons.push({key, label: 0, score: MAX_LABEL_SCORE * Math.sqrt(labels.length), text});
}

// Flags the labels that only the reference has. Returns a notice of those that most inputs miss.
function flagMissedLabels(cohort, cards) {
  const missed = cards.map(({by_label}) => by_label.label.filter((_, at) => by_label.missed?.[at]));
  const counts = countLabels(missed);
  const isUsual = (label) => isCommon(counts.get(label), cards.length);
  cards.forEach((card, at) => {
    const labels = missed[at].filter((label) => !isUsual(label));
    flagMissing(card, "missed", labels, `Missed ${listLabels(cohort, card, labels)}`);
  });
  const usual = [...counts.keys()].filter(isUsual);
  return usual.length > 0 ? [`Most inputs miss ${listLabels(cohort, null, usual)}.`] : [];
}

// Without a reference, a label is expected if nearly all other inputs have it.
function flagAbsentLabels(cohort, cards) {
  const counts = countLabels(cards.map((card) => card.by_label.label));
  const needed = Math.max(LEAST_COHORT - 1, USUAL_LABEL_SHARE * (cards.length - 1));
  const usual = [...counts.keys()].filter((label) => counts.get(label) >= needed);
  for (const card of cards) {
    const present = new Set(card.by_label.label);
    const labels = usual.filter((label) => !present.has(label));
    const text = `Lacks ${listLabels(cohort, card, labels)}, which nearly all others have`;
    flagMissing(card, "labels", labels, text);
  }
}

// A scan among label maps has none of their figures, so no other rule would find it.
function flagUnlabelled(cards) {
  const others = cards.filter((card) => sizeOf(card) == null);
  if (others.length >= cards.length / 2) return;
  const text = "The result is not a mask or labels, as most others are";
  for (const card of others) card.reasons.push({label: 0, score: MAX_LABEL_SCORE, text});
}

// Notes that differ only in their numbers and file names are the same note.
function patternOf(note) {
  return note.replace(/\S*[\d/]\S*|\S+\.\w\S*/g, "#").replace(/s\b/g, "");
}

// Returns a map from the pattern of each note that most inputs have to an example and a count.
function findCommonNotes(cards) {
  const notes = new Map();
  for (const card of cards)
    for (const [pattern, text] of new Map(card.notes.map((note) => [patternOf(note), note])))
      entryOf(notes, pattern, () => ({text, count: 0})).count++;
  return new Map([...notes].filter(([, note]) => isCommon(note.count, cards.length)));
}

function sizeOf(card) {
  return card.figures.volume_ml ?? card.figures.voxels;
}

function isEmpty(card) {
  return sizeOf(card) === 0;
}

function kindOf(card, areMostEmpty) {
  if (card.error) return "failed";
  if (card.status === "pending" || card.status === "changed") return card.status;
  // An empty result is right if its reference is empty too.
  if (isEmpty(card) && (card.figures.missed ?? !areMostEmpty)) return "empty";
  if (card.reasons.length > 0) return "outlier";
  return card.rareNotes.length > 0 ? "noted" : "ok";
}

// Gives each card its `kind`, `reasons`, `rareNotes` and `rank`. Returns the series of all figures,
// and notices of what most inputs have in common.
function rankCohort(cohort) {
  for (const card of cohort.cards) Object.assign(card, {reasons: [], score: 0});
  const finished = cohort.cards.filter((card) => !card.error && card.status !== "pending");
  const measured = finished.filter((card) => !isEmpty(card));
  const series = collectSeries(measured);
  // A mask's only label has the figures of the whole.
  for (const [label, figures] of series) {
    const limit = label ? labelOutlierSpreads(series.size - 1) : OUTLIER_SPREADS;
    if (label === 0 || series.size > 2) flagOutliers(cohort, label, figures, limit);
  }
  const listed = measured.filter((card) => card.by_label.label.length > 0);
  const notices = flagMissedLabels(cohort, listed.filter((card) => "missed" in card.figures));
  flagAbsentLabels(cohort, listed.filter((card) => !("missed" in card.figures)));
  flagUnlabelled(finished);

  const commonNotes = findCommonNotes(finished);
  for (const {count, text} of commonNotes.values())
    notices.push(`${WHOLE.format(count)} inputs have a note like this: ${text}`);
  const areMostEmpty = isCommon(finished.length - measured.length, finished.length);
  for (const card of cohort.cards) {
    card.reasons.sort((a, b) => b.score - a.score);
    if (card.reasons.length > 0) card.score = Math.hypot(...card.reasons.map((each) => each.score));
    card.rareNotes = card.notes.filter((note) => !commonNotes.has(patternOf(note)));
    card.kind = kindOf(card, areMostEmpty);
  }
  // Scores tie if the cohort is too small to have outliers. The smaller result then comes first.
  const tieBreak = (card) => (measured.length < LEAST_COHORT && sizeOf(card)) || 0;
  const byConcern = (a, b) =>
    KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || b.score - a.score || tieBreak(a) - tieBreak(b);
  [...cohort.cards].sort(byConcern).forEach((card, rank) => (card.rank = rank));
  return {series, notices};
}
