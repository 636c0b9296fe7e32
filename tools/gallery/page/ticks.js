// The inputs that are ticked as bad. The browser stores them under the page's path, by the
// `id` of their cards.

class Ticks {
  constructor(cohort, onChange) {
    this.cohort = cohort;
    this.onChange = onChange;
    this.storageKey = `voxhalo gallery ${location.pathname}`;
    this.ids = new Set();
    this.isStored = true;
    this.load();
    // Another tab may show the same page.
    addEventListener("storage", () => {
      this.load();
      onChange();
    });
  }

  load() {
    try {
      if (this.isStored) this.ids = new Set(JSON.parse(localStorage.getItem(this.storageKey)));
    } catch {
      this.isStored = false;
    }
  }

  has(card) {
    return this.ids.has(card.id);
  }

  ticked() {
    return this.cohort.cards.filter((card) => this.has(card));
  }

  set(cards, isBad) {
    this.load();
    for (const card of cards) this.ids[isBad ? "add" : "delete"](card.id);
    try {
      localStorage.setItem(this.storageKey, JSON.stringify([...this.ids]));
    } catch {
      this.isStored = false;
    }
    this.onChange();
  }

  // voxhalo has already made each line safe for a spreadsheet, as it does in a report.
  download() {
    const lines = [this.cohort.csv, ...this.ticked().map((card) => card.csv)];
    const text = lines.map((line) => `${line}\n`).join("");
    const mark = /[^\0-\x7f]/.test(text) ? "\ufeff" : ""; // Excel needs it to read UTF-8.
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([mark, text], {type: "text/csv"}));
    link.download = `${this.cohort.title}_bad.csv`;
    link.click();
  }
}
