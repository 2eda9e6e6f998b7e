// The report's list of cases. All are filtered and sorted, but only a page of them is drawn.
"use strict";

const PAGE_SIZE = 30;
const { cases, rubrics, pictures } = JSON.parse(byId("data").textContent);
const filters = byId("filters");
const list = byId("list");
const detail = byId("detail");
let found = [];
let opened = -1;

const KINDS = {
  failed: (c) => c.verdict?.failure,
  unsupported: (c) => unsupportedClaims(c.verdict).length,
  beyond: (c) => c.verdict?.limits,
  unstable: (c) => c.verdict?.orders_disagree,
  better: (c) => c.change?.kind === "better",
  worse: (c) => c.change?.kind === "worse",
  changed: (c) => c.change,
};
// The smallest comes first, and cases without the figure come last.
const SORT_KEYS = {
  lowest: (c) => c.verdict?.value,
  highest: (c) => -c.verdict?.value,
  furthest: (c) => -c.gap,
  change: (c) => -c.change?.size,
};

function searchText(c) {
  const { id, instruction, responses, models, group, reference, context, verdict } = c;
  const names = c.pictures.map((index) => pictures[index].name);
  const fields = [id, instruction, responses, models, group, reference, context, names, rubrics[c.rubric].name];
  return (c.searchText ??= [...fields.flat(), verdict?.feedback].join("\n").toLowerCase());
}

function matcher({ run, search, show, rubric, model, group }) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const isShown = KINDS[show] ?? ((c) => !show || String(c.verdict?.label) === show);
  return (c) =>
    String(c.run) === run && isShown(c) &&
    (!rubric || rubrics[c.rubric].name === rubric) &&
    (!model || c.models?.includes(model)) &&
    (!group || c.group === group) &&
    words.every((word) => searchText(c).includes(word));
}

function refresh() {
  const chosen = Object.fromEntries(new FormData(filters));
  const { run, show, sort } = chosen;
  found = cases.filter(matcher(chosen));
  if (sort) {
    const key = (c) => (Number.isFinite(SORT_KEYS[sort](c)) ? SORT_KEYS[sort](c) : 1e9);
    found.sort((a, b) => key(a) - key(b));
  }
  const total = cases.filter((c) => String(c.run) === run).length;
  byId("count").textContent = `${found.length.toLocaleString("en")} of ${total.toLocaleString("en")}`;
  byId("nothing").hidden = found.length > 0;
  for (const part of document.querySelectorAll("[data-of-run]")) part.hidden = part.dataset.ofRun !== run;
  for (const button of document.querySelectorAll("button[data-choose]")) {
    const choice = JSON.parse(button.dataset.choose);
    button.ariaPressed = Object.keys(choice).every((name) => choice[name] === { run, show, sort }[name]);
  }
  list.replaceChildren();
  drawMore();
}

function drawMore() {
  const from = list.children.length;
  list.append(...found.slice(from, from + PAGE_SIZE).map((c, index) => cardView(c, from + index)));
  byId("more").hidden = list.children.length >= found.length;
}

function tagsView(c) {
  const { kind, text } = c.change ?? {};
  return [
    el("span.tag.name", { title: rubrics[c.rubric].criterion }, rubrics[c.rubric].name),
    c.group != null && tag(c.group),
    text != null && tag(text, { better: "good", worse: "bad" }[kind]),
  ];
}

/** A long answer has dozens of supported claims. They are counted here, and listed in its details. */
function reasonedView(c) {
  const supported = (c.verdict?.claims ?? []).filter((claim) => claim.supported).length;
  if (!supported || !c.verdict.feedback?.includes("Supported by the image")) return verdictView(c);
  const lines = c.verdict.feedback.split("\n").filter((line) => line && !line.startsWith("Supported by the image"));
  const count = `${supported} ${supported > 1 ? "claims are" : "claim is"} supported by the image.`;
  const isAside = (line) => line.startsWith("Not checked");
  if (c.responses.length > 1) return verdictView(c, [...lines, count].join("\n"));
  return verdictView(c, [...lines.filter((line) => !isAside(line)), count, ...lines.filter(isAside)].join("\n"));
}

/** The responses and the verdict, beside the run before's where there is one. */
function judgedView(c) {
  const earlier = cases[c.before];
  if (!earlier) return [responsesView(c), reasonedView(c)];
  const same = JSON.stringify(earlier.responses) === JSON.stringify(c.responses);
  const column = (each) => el("div.stack", {},
    el("h4", {}, filters.elements.run.options[each.run].text), !same && responsesView(each), reasonedView(each));
  return [same && responsesView(c), el("div.then-and-now", {}, column(earlier), column(c))];
}

function claimsView({ verdict, responses }) {
  return verdict?.claims?.length > 0 && el("div", {},
    el("h4", {}, "How well the image supports each claim"),
    el("ul.claims", {}, verdict.claims.map(({ text, fact = text, support, supported, response }) => el("li", {},
      tag(percent(support), supported ? "good" : "bad"),
      el("span.text", {}, responses.length > 1 ? `${LETTERS[response]}: ${fact}` : fact)))));
}

const picturesOf = (c) => c.pictures.map((index) => pictures[index]);

function cardView(c, index) {
  const button = el("button.open.push", { onclick: () => openCase(index), ariaLabel: `Open ${c.id}` }, "Open");
  return el("article.card", {}, caseLayout(picturesOf(c),
    el("div.row", {}, el("h3", {}, c.id), tagsView(c), button),
    el("p.text", {}, c.instruction),
    judgedView(c)));
}

function openCase(index) {
  const c = found[index];
  if (!c) return;
  opened = index;
  byId("detail-title").replaceChildren(el("h2", {}, c.id), ...tagsView(c).filter(Boolean));
  byId("detail-body").replaceChildren(caseLayout(picturesOf(c),
    section("Instruction", c.instruction), judgedView(c), claimsView(c),
    section("Reference answer", c.reference), section("Context", c.context), rubricView(rubrics[c.rubric])));
  if (!detail.open) detail.showModal();
  detail.focus();
  detail.scrollTop = 0;
}

function focusCard(index) {
  while (index >= list.children.length && list.children.length < found.length) drawMore();
  list.children[index]?.querySelector(".open").focus({ preventScroll: true });
  list.children[index]?.scrollIntoView({ block: "nearest" });
}

function step(by) {
  if (detail.open) return openCase(opened + by);
  const index = [...list.children].indexOf(document.activeElement.closest("article"));
  focusCard(index < 0 ? 0 : index + by);
}

document.addEventListener("keydown", (event) => {
  const keys = detail.open
    ? { ArrowRight: () => step(1), ArrowLeft: () => step(-1) }
    : { "/": () => filters.search.select() };
  const action = { j: () => step(1), k: () => step(-1), ...keys }[event.key];
  if (!action || !isShortcut(event)) return;
  event.preventDefault();
  action();
});

for (const button of document.querySelectorAll("button[data-choose]")) {
  button.onclick = () => {
    const choice = JSON.parse(button.dataset.choose);
    if ("run" in choice) filters.reset(); // What was chosen in one run may find nothing in another.
    for (const [name, value] of Object.entries(choice)) filters.elements[name].value = value;
    refresh();
    if ("show" in choice) byId("cases").scrollIntoView();
  };
}
filters.oninput = () => {
  refresh();
  if (byId("cases").getBoundingClientRect().top < 0) byId("cases").scrollIntoView();
};
filters.search.onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  focusCard(0);
};
byId("more").onclick = () => focusCard(list.children.length);
byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
byId("close").onclick = () => detail.close();
detail.onclick = (event) => event.target === detail && detail.close();
detail.onclose = () => focusCard(opened);
refresh();
