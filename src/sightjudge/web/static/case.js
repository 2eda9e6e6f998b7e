// Draws one case, for the report and the review page. Users' text only ever becomes text nodes.
"use strict";

const LETTERS = "ABCDEFGHIJ";
const byId = (id) => document.getElementById(id);

/** An element, named as `tag.class.class`. Children that are false or null are left out. */
function el(name, properties, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...children.flat().filter((child) => child !== false && child != null));
  return node;
}

const tag = (text, tone) => el(tone ? `span.tag.${tone}` : "span.tag", {}, text);
const note = (text) => el("span.soft", {}, text);
const percent = (share) => `${Math.round(share * 100)}%`;
const ordinal = (place) => ["1st", "2nd", "3rd"][place] ?? `${place + 1}th`;

/** A score, a winner or a ranking in words, whether the judge or a person gave it. */
function labelText(label) {
  if (typeof label === "number") return String(Number(label.toFixed(2)));
  return label === "tie" ? "Tie" : [...label].join(" > ");
}

/** Whether a key is meant for the page, rather than for a field or for the browser. */
function isShortcut(event) {
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  return !modified && !event.target.matches("input, select") && !byId("enlarged").open;
}

function enlarge(source) {
  const dialog = byId("enlarged");
  dialog.firstElementChild.src = source;
  dialog.onclick = () => dialog.close();
  dialog.showModal();
}

function pictureView({ name, source, problem }) {
  if (problem) return el("p.notice.soft", {}, problem);
  const image = el("img", { alt: name, src: source });
  return el("button.picture", { title: `Enlarge ${name}`, onclick: () => enlarge(source) }, image);
}

function section(title, text) {
  return text != null && el("div", {}, el("h4", {}, title), el("p.text", {}, text));
}

function rubricView({ name, criterion, levels }) {
  return el("div", {},
    el("h4", {}, "Rubric"),
    el("p.text", {}, name === criterion ? criterion : `${name}: ${criterion}`),
    levels.length > 0 && el("ol.levels.soft", {}, levels.map((level) => el("li", {}, level))));
}

const unsupportedClaims = (verdict) => (verdict?.claims ?? []).filter((claim) => !claim.supported);

/** A response with its unsupported claims marked. Offsets count code points, as Python's do. */
function markedText(text, unsupported) {
  const characters = [...text];
  const pieces = [];
  let done = 0;
  for (const { start, text: claim, fact, support } of unsupported.sort((a, b) => a.start - b.start)) {
    const end = start + [...claim].length;
    if (end <= done) continue;
    const from = Math.max(start, done);
    const title = `The judge finds ${fact ? `"${fact}"` : "this"} unsupported (support ${percent(support)})`;
    pieces.push(characters.slice(done, from).join(""));
    pieces.push(el("mark", { title }, characters.slice(from, end).join("")));
    done = end;
  }
  return el("p.text", {}, pieces, characters.slice(done).join(""));
}

/** The responses side by side. `order` is their letters from the best, as far as it is known. */
function responsesView({ responses, models = [], verdict }, order) {
  order ??= typeof verdict?.label === "string" && verdict.label !== "tie" ? verdict.label : "";
  return el("div.responses", {}, responses.map((text, index) => {
    const place = order.indexOf(LETTERS[index]);
    const unsupported = unsupportedClaims(verdict).filter((claim) => claim.response === index);
    return el(place === 0 ? "div.response.chosen" : "div.response", {},
      el("div.row", {},
        el("h4", {}, responses.length > 1 ? LETTERS[index] : "Response"),
        models[index] != null && tag(models[index]),
        place >= 0 && tag(ordinal(place), place === 0 ? "chosen" : null)),
      markedText(text, unsupported));
  }));
}

function verdictBadge(verdict) {
  if (!verdict) return el("span.badge.pending", {}, "Not judged yet");
  if (verdict.failure) return el("span.badge.failed", {}, `Failed: ${verdict.failure}`);
  const { label } = verdict;
  if (typeof label === "number") return el(`span.badge.score-${label}`, {}, `${label} / 5`);
  return el("span.badge", {}, label.length === 1 ? `${label} wins` : labelText(label));
}

/** The verdict with its figures, what people said, why not to trust it, and the feedback. */
function verdictView({ verdict, human = [] }, feedback = verdict?.feedback) {
  const marked = unsupportedClaims(verdict).length;
  return el("div.verdict", {},
    el("div.row", {},
      verdictBadge(verdict),
      verdict?.details.length > 0 && note(verdict.details.join(" · ")),
      marked > 0 && tag(`${marked} unsupported ${marked > 1 ? "claims" : "claim"}`, "bad"),
      human.length > 0 && tag(`${human.length > 1 ? "Labels" : "Label"}: ${human.map(labelText).join(", ")}`)),
    (verdict?.limits ?? []).map((limit) => el("p.notice", {}, `Note: ${limit}.`)),
    feedback ? el("p.text.feedback", {}, feedback) : null);
}

/** The pictures beside everything else. */
function caseLayout(pictures, ...body) {
  return el(pictures.length ? "div.case" : "div.case.no-pictures", {},
    pictures.length > 0 && el("div.pictures", {}, pictures.map(pictureView)),
    el("div.stack", {}, ...body));
}
