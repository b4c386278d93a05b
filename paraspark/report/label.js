"use strict";
const element = (id) => document.getElementById(id);
const { id, columns, pairs } = JSON.parse(element("data").textContent);
const STORED_AS = `paraspark-labels-1-${id}`;
const KEYS = { y: "yes", n: "no", s: "skip", u: "undo", backspace: "undo", d: "save" };
// For each pair so far: "yes", "no", or "" if it was skipped.
let answers = [];

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    element("unkept").hidden = false;
  }
}

function restore() {
  withStorage((storage) => (answers = JSON.parse(storage.getItem(STORED_AS)) ?? []));
  show();
}

function change(next) {
  answers = next;
  element("saved").hidden = true;
  withStorage((storage) => storage.setItem(STORED_AS, JSON.stringify(answers)));
  show();
  scrollTo(0, 0);
}

function showText(target, { pieces, arabic }) {
  target.dir = arabic ? "rtl" : "ltr";
  target.lang = arabic ? "ar" : "";
  const mark = (piece) => Object.assign(document.createElement("mark"), { textContent: piece });
  target.replaceChildren(...pieces.map(([piece, differs]) => (differs ? mark(piece) : piece)));
}

function show() {
  const pair = pairs[answers.length];
  const count = (wanted) => answers.filter((answer) => answer === wanted).length;
  pair?.texts.forEach((text, side) => showText(element(`text${side + 1}`), text));
  element("pair").hidden = !pair;
  element("done").hidden = !!pair;
  for (const name of ["yes", "no", "skip"]) element(name).disabled = !pair;
  element("undo").disabled = !answers.length;
  Object.assign(element("progress"), { max: pairs.length, value: answers.length });
  const place = pair ? `Pair ${answers.length + 1} of ${pairs.length}` : `All ${pairs.length} pairs`;
  element("status").textContent = `${place} · ${count("yes")} yes, ${count("no")} no, ${count("")} skipped`;
}

function save() {
  const rows = pairs.map(({ cells }, place) =>
    cells.map((cell, column) => (columns[column] === "label" ? (answers[place] ?? "") : cell)),
  );
  const line = (cells) => cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(",") + "\r\n";
  // Without the byte order mark, Excel reads UTF-8 in the machine's legacy code page.
  const file = new Blob(["\ufeff", ...[columns, ...rows].map(line)], { type: "text/csv" });
  const link = document.createElement("a");
  Object.assign(link, { href: URL.createObjectURL(file), download: "labels.csv" }).click();
  element("saved").hidden = false;
}

element("yes").onclick = () => change([...answers, "yes"]);
element("no").onclick = () => change([...answers, "no"]);
element("skip").onclick = () => change([...answers, ""]);
element("undo").onclick = () => change(answers.slice(0, -1));
element("save").onclick = save;

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // On an Arabic keyboard, the key in that letter's place.
  const key = /^[a-z]+$/i.test(event.key) ? event.key : event.code.replace("Key", "");
  const action = KEYS[key.toLowerCase()];
  if (action) {
    event.preventDefault();
    element(action).click();
  }
});
addEventListener("storage", restore); // The same page in another tab.
restore();
