// The labelling page. It moves on only when the server has said that a label is on disk.
"use strict";

const raterField = byId("rater");
const stopAtVerdicts = byId("stop");
const token = new URLSearchParams(location.hash.slice(1)).get("token");
let state = null; // The server's last answer: progress, agreement, the next case and the last one.
let reading = false; // Whether the last case's verdict is on show, instead of the next case.
let placed = ""; // The letters of a ranking so far.
let busy = false;
let actions = new Map(); // What each key does on the screen as it is drawn.

async function call(action, body = {}) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const request = { method: "POST", headers, body: JSON.stringify({ rater: state?.rater, ...body }) };
  const reply = await fetch(`/api/${action}`, request).catch(() => {
    throw new Error("The server does not answer, so that was not saved. Start it again; your earlier labels are safe.");
  });
  if (reply.status === 401) throw new Error("Open the whole address that the server printed, with its #token=.");
  const answer = await reply.json();
  if (!reply.ok) throw new Error(answer.error);
  return answer;
}

/** Sends one action at a time: a key pressed meanwhile would label a case that nobody has seen. */
async function send(action, body, thenRead = false) {
  if (busy) return;
  busy = true;
  try {
    state = await call(action, body);
    reading = thenRead;
    byId("problem").hidden = true;
  } catch (error) {
    Object.assign(byId("problem"), { textContent: error.message, hidden: false });
  }
  busy = false;
  placed = "";
  if (state) draw();
  if (action !== "feedback") scrollTo(0, 0);
}

/** A button that the first of `keys` stands on, and that any of them presses. */
function keyButton(keys, text, action, pressed) {
  for (const key of keys) actions.set(key.toLowerCase(), action);
  const hint = keys[0] !== text && el("kbd", {}, keys[0]);
  const button = el("button", { onclick: action }, hint, el("span", {}, text));
  if (pressed != null) button.ariaPressed = pressed;
  return button;
}

const label = (value) => send("label", { case: state.next.handle, value }, stopAtVerdicts.checked);

function scoreButtons([low, high]) {
  if (low === 0 && high === 1) {
    return [keyButton(["N", "0"], "No", () => label(0)), keyButton(["Y", "1"], "Yes", () => label(1))];
  }
  const scores = Array.from({ length: high - low + 1 }, (_, index) => low + index);
  const keyOf = (score) => (score < 10 ? String(score) : low === 0 ? "X" : "0");
  const buttons = scores.map((score) => keyButton([keyOf(score)], String(score), () => label(score)));
  return [note("worst"), ...buttons, note("best")];
}

function pairButtons() {
  return [
    keyButton(["A", "ArrowLeft"], "A is better", () => label("A")),
    keyButton(["T"], "Tie", () => label("tie")),
    keyButton(["B", "ArrowRight"], "B is better", () => label("B")),
  ];
}

function rankButtons(count) {
  const left = [...LETTERS.slice(0, count)].filter((letter) => !placed.includes(letter));
  const place = (letter) => {
    if (left.length === 2) return label(placed + letter + left.find((other) => other !== letter));
    placed += letter;
    draw();
  };
  const question = note(placed ? `Which comes ${ordinal(placed.length)}?` : "Which is best?");
  return [question, ...left.map((letter) => keyButton([letter], letter, () => place(letter)))];
}

function labelButtons() {
  if (state.task === "score") return scoreButtons(state.scale);
  return state.task === "compare" ? pairButtons() : rankButtons(state.next.responses.length);
}

function setReading(on) {
  reading = on;
  placed = "";
  draw();
}

function feedbackButtons({ handle, feedback_rating, hallucination }) {
  const save = (change) => send("feedback", { case: handle, feedback_rating, hallucination, ...change }, true);
  const rating = (n) => keyButton([`${n}`], `${n}`, () => save({ feedback_rating: n }), n === feedback_rating);
  return [
    note("How good is the feedback?"), ...[1, 2, 3, 4, 5].map(rating),
    keyButton(["H"], "It makes things up", () => save({ hallucination: !hallucination }), !!hallucination),
    keyButton(["Enter", " "], "Next case", () => setReading(false)),
  ];
}

function undo() {
  if (!placed) return send("undo", { case: state.last.handle });
  placed = placed.slice(0, -1);
  draw();
}

/** What the rater and the judge said of the last case, and the ways back to it. */
function lastView({ last }, source) {
  return [
    !last && note("The judge's verdict stays hidden until you have answered."),
    last && note(`${reading ? last.id : "The last case"}: you said`),
    last && el("strong", {}, labelText(last.value)),
    last && note("and the judge"),
    last && verdictBadge(last.verdict),
    el("span.push"),
    last && !reading && keyButton(["R"], "Rate its feedback", () => setReading(true)),
    source && keyButton(["Z"], "Enlarge", () => enlarge(source)),
    (last || placed) && keyButton(["U", "Backspace"], "Undo", undo),
    state.next && !reading && keyButton(["S"], "Skip", () => send("skip", { case: state.next.handle })),
  ].filter(Boolean);
}

function caseView(c) {
  // The levels describe the scores from 1 to 5, and would mislead on any other scale.
  const rubric = String(state.scale) === "1,5" ? c.rubric : { ...c.rubric, levels: [] };
  return caseLayout(c.pictures,
    section("Instruction", c.instruction), responsesView(c, placed || null), reading && verdictView(c),
    section("Reference answer", c.reference), section("Context", c.context), rubricView(rubric));
}

function doneView({ labelled, total }) {
  const skipped = total - labelled;
  return el("div.stack.done", {},
    el("h2", {}, skipped ? `Done, with ${skipped} skipped` : "Every case is labelled"),
    el("p", {}, "Your labels are in the run's folder. For every measure of agreement, run ", el("code", {}, state.command)));
}

function draw() {
  actions = new Map([["v", () => stopAtVerdicts.click()]]);
  const shown = reading ? state.last : state.next;
  const buttons = reading ? feedbackButtons(shown) : shown ? labelButtons() : [];
  Object.assign(byId("progress"), { max: state.total, value: state.labelled });
  byId("count").textContent = `${state.labelled} of ${state.total} labelled`;
  byId("agreement").textContent = state.agreement;
  byId("last").replaceChildren(...lastView(state, shown?.pictures[0]?.source));
  byId("case").replaceChildren(shown ? caseView(shown) : doneView(state));
  byId("answers").replaceChildren(...buttons);
  byId("work").hidden = false;
  raterField.value = state.rater;
}

document.addEventListener("keydown", (event) => {
  const pressesButton = ["Enter", " "].includes(event.key) && event.target.matches("button");
  const action = actions.get(event.key.toLowerCase());
  if (!action || pressesButton || !isShortcut(event)) return;
  event.preventDefault();
  if (!event.repeat && !busy) action();
});

function begin() {
  const rater = raterField.value.trim();
  if (!rater) return raterField.focus();
  raterField.blur();
  sessionStorage.setItem(`rater:${raterField.defaultValue}`, rater);
  send("state", { rater });
}

raterField.onchange = begin;
stopAtVerdicts.onchange = () => stopAtVerdicts.blur();
raterField.value = sessionStorage.getItem(`rater:${raterField.defaultValue}`) ?? raterField.defaultValue;
begin();
