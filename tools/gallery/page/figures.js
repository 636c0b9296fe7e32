// The names of the figures, and how they are written.

// In the order in which they are shown. A card shows only the `main` ones.
const FIGURES = {
  volume_ml: {title: "Volume", unit: "ml", main: true},
  voxels: {title: "Voxels", main: true},
  labels: {title: "Labels", main: true},
  dice: {title: "Dice", fraction: true, main: true},
  mean_dice: {title: "Mean Dice", fraction: true, main: true},
  nsd: {title: "Surface Dice", fraction: true, main: true},
  hd95_mm: {title: "HD95", unit: "mm", main: true},
  assd_mm: {title: "ASSD", unit: "mm"},
  precision: {title: "Precision", fraction: true},
  recall: {title: "Recall", fraction: true},
  missed: {title: "Missed", main: true},
  extra: {title: "Extra"},
  rmse: {title: "RMSE", main: true},
  max_abs_diff: {title: "Largest difference", main: true},
  mean: {title: "Mean", main: true},
  sd: {title: "SD"},
  median: {title: "Median"},
  fraction_below: {title: "Fraction below", fraction: true, main: true},
  width_mm: {title: "Width", unit: "mm"},
  depth_mm: {title: "Depth", unit: "mm"},
  height_mm: {title: "Height", unit: "mm"},
  box_fill: {title: "Share of its box", fraction: true},
};

// Percentiles, such as p15, are known only by their keys.
function describeFigure(key) {
  return FIGURES[key] ?? {title: key, main: true};
}

function inFigureOrder(keys) {
  const all = new Set(keys);
  const known = Object.keys(FIGURES).filter((key) => all.delete(key));
  return [...known, ...all];
}

const WHOLE = new Intl.NumberFormat("en", {maximumFractionDigits: 0});
const THREE_DIGITS = new Intl.NumberFormat("en", {maximumSignificantDigits: 3});

function formatNumber(key, value) {
  if (value == null) return "–";
  if (describeFigure(key).fraction) return value.toFixed(3);
  return (Math.abs(value) >= 100 ? WHOLE : THREE_DIGITS).format(value);
}

function formatFigure(key, value) {
  const {unit} = describeFigure(key);
  return formatNumber(key, value) + (unit && value != null ? ` ${unit}` : "");
}

// Gives the figure of one label, or of the whole result if `label` is 0, or else a nullish value.
function figureOf(card, key, label) {
  if (!label) return card.figures[key];
  return card.by_label[key]?.[card.by_label.label.indexOf(label)];
}

// A card has only the names that differ from those of the cohort.
function labelName(cohort, label, card) {
  return (card?.names?.[label] ?? cohort.names[label]) || `label ${label}`;
}
