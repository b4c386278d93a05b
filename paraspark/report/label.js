"use strict";
const element = (id) => document.getElementById(id);
const { id, columns, pairs, command, needed } = JSON.parse(element("data").textContent);
const STORED_AS = `paraspark-labels-2-${id}`;
const SAVES = "paraspark-label-files"; // Of all such pages, since they share the downloads folder.
const KEYS = { y: "yes", n: "no", s: "skip", d: "save", arrowright: "next" };
Object.assign(KEYS, { arrowleft: "back", u: "back", backspace: "back" });
// `answers` has "yes", "no", "skip" or null for each pair. `place` is past them once all are done.
// `last` is the place of the latest answer.
let state = { answers: pairs.map(() => null), place: 0, last: null };
let saves = 0;

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    element("unkept").hidden = false;
  }
}

function restore() {
  withStorage((storage) => (state = JSON.parse(storage.getItem(STORED_AS)) ?? state));
  show();
}

function go(place) {
  state.place = place;
  withStorage((storage) => storage.setItem(STORED_AS, JSON.stringify(state)));
  show();
  scrollTo(0, 0);
}

// On to the next pair that is still open. Skipped ones return after all the others.
function answer(given) {
  const { answers, place } = state;
  [answers[place], state.last] = [given, place];
  element("saved").hidden = true;
  const others = answers.slice(1).map((_, step) => (place + 1 + step) % answers.length);
  const first = (wanted) => others.find((other) => answers[other] === wanted);
  go(first(null) ?? first("skip") ?? pairs.length);
}

function showText(target, { pieces, arabic }) {
  target.dir = arabic ? "rtl" : "ltr";
  target.lang = arabic ? "ar" : "";
  const mark = (piece) => Object.assign(document.createElement("mark"), { textContent: piece });
  target.replaceChildren(...pieces.map(([piece, differs]) => (differs ? mark(piece) : piece)));
}

function show() {
  const { answers, place, last } = state;
  const pair = pairs[place];
  const count = (wanted) => answers.filter((given) => given === wanted).length;
  pair?.texts.forEach((text, side) => showText(element(`text${side + 1}`), text));
  element("pair").hidden = !pair;
  element("done").hidden = !!pair;
  for (const name of ["yes", "no", "skip"]) {
    element(name).disabled = !pair;
    element(name).setAttribute("aria-pressed", answers[place] === name);
  }
  element("back").disabled = !place;
  element("next").disabled = place + 1 >= pairs.length + !count(null);
  Object.assign(element("progress"), { max: pairs.length, value: count("yes") + count("no") });
  const where = pair ? `Pair ${place + 1} of ${pairs.length}` : `All ${pairs.length} pairs`;
  element("status").textContent = `${where} · ${count("yes")} yes, ${count("no")} no, ${count("skip")} skipped`;
  const lacking = ["yes", "no"].filter((kind) => count(kind) < needed[kind]);
  const more = lacking.map((kind) => `${needed[kind] - count(kind)} more ${kind}`).join(" and ");
  element("needed").textContent = more ? `· Training needs ${more}.` : "· That is enough to train on, and more will help.";
  const said = answers[last] === "skip" ? "skipped" : `said ${answers[last]} to`;
  const left = pair && !count(null) && count("skip") ? " Only skipped pairs are left: answer them, or save." : "";
  element("last").textContent = last === null ? "" : `You ${said} pair ${last + 1}.${left}`;
}

function save() {
  const label = (place) => (["yes", "no"].includes(state.answers[place]) ? state.answers[place] : "");
  const rows = pairs.map(({ cells }, place) =>
    cells.map((cell, column) => (columns[column] === "label" ? label(place) : cell)),
  );
  const line = (cells) => cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(",") + "\r\n";
  // Without the byte order mark, Excel reads UTF-8 in the machine's legacy code page.
  const file = new Blob(["\ufeff", ...[columns, ...rows].map(line)], { type: "text/csv" });
  // A browser renames a file whose name is taken, and does not tell the page.
  withStorage((storage) => (saves = Math.max(saves, storage.getItem(SAVES))));
  const name = ++saves > 1 ? `labels-${saves}.csv` : "labels.csv";
  withStorage((storage) => storage.setItem(SAVES, saves));
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name }).click();
  element("file").textContent = name;
  element("command").textContent = command.replace("--input labels.csv", `--input ${name}`);
  element("saved").hidden = false;
}

const ACTIONS = {
  yes: () => answer("yes"),
  no: () => answer("no"),
  skip: () => answer("skip"),
  back: () => go(state.place - 1),
  next: () => go(state.place + 1),
  save,
};
for (const [name, action] of Object.entries(ACTIONS)) {
  element(name).onclick = ({ detail: clicks }) => {
    // A second click, or Space on a button that a click left in focus, would answer a pair unseen.
    if (clicks) document.activeElement.blur();
    if (clicks < 2 || name === "back" || name === "next") action();
  };
}

addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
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
