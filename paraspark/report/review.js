"use strict";
const element = (id) => document.getElementById(id);
const review = element("review");
const body = review.querySelector("tbody");
const rows = [...body.rows];
const box = (row) => row.querySelector("input");
const ticked = () => rows.map(box).filter((each) => each.checked).map((each) => each.value);
const STORED_AS = `paraspark-keep-1-${review.dataset.id}`;
// Without capitals, accents, vowel marks or hamzas.
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const texts = new Map(rows.map((row) => [row, folded(row.textContent)]));

function show() {
  const words = folded(element("search").value).split(/\s+/);
  for (const row of rows) row.hidden = !words.every((word) => texts.get(row).includes(word));
  const shown = rows.filter((row) => !row.hidden).length;
  element("status").textContent = `${shown} of ${rows.length} shown · ${ticked().length} ticked`;
}

function sortBy(header) {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentNode.cells) other.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  const key = (row) => {
    const cell = row.cells[header.cellIndex];
    if (cell.matches(".number")) return Number(cell.dataset.value).toFixed(9);
    return header.cellIndex ? cell.firstElementChild.textContent : String(!box(row).checked);
  };
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const keyed = rows.map((row) => [key(row), row]).sort(([a], [b]) => sign * compare(a, b));
  body.append(...keyed.map(([, row]) => row));
}

function save() {
  // What an earlier keep.csv kept is not on this page, and must stay kept.
  const ids = new Set([...JSON.parse(review.dataset.kept), ...ticked()]);
  const lines = ["id", ...ids].map((id) => `"${id.replaceAll('"', '""')}"\r\n`);
  const file = new Blob(["\ufeff", ...lines], { type: "text/csv" });
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(file), download: "keep.csv" }).click();
  element("saved").hidden = false;
}

try {
  const earlier = new Set(JSON.parse(localStorage.getItem(STORED_AS)));
  for (const each of rows.map(box)) each.checked = earlier.has(each.value);
  body.onchange = () => localStorage.setItem(STORED_AS, JSON.stringify(ticked()));
} catch {
  // This browser keeps nothing for the page, so a reload loses the ticks.
}
for (const header of review.querySelectorAll("th")) header.onclick = () => sortBy(header);
review.oninput = show;
element("save").onclick = save;
show();
