// Titles and ids reach the page only through textContent and attributes, so they stay text.

import { become, call, own, report, visitor } from "./client.js";

const LIST_LENGTH = 5;
const RESULTS = 5;
const MOST_OPTIONS = 11;

const $ = (selector, within = document) => within.querySelector(selector);
const nameOf = (row) => row.title ?? row.item;
const rounded = (value) => Number(value.toPrecision(3));
const skipped = new Set();
let scale, lists, question;
let events = [];
let busy = false;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function say(text, failed = false) {
  $("#status").replaceChildren(element("span", { className: failed ? "failed" : "done" }, text));
}

// One action at a time, so that a double click sends one event.
const action = (work) => async (event) => {
  event?.preventDefault();
  if (busy) return;
  busy = true;
  try {
    await work();
  } catch (error) {
    say(error.message, true);
  } finally {
    busy = false;
  }
};

function scaleValues() {
  const span = scale.high - scale.low;
  const steps = Math.min(Math.round(span / (scale.step ?? span / MOST_OPTIONS)) || 0, MOST_OPTIONS - 1);
  const values = Array.from({ length: steps + 1 }, (_, step) => rounded(scale.low + (span * step) / (steps || 1)));
  return values.map((value) => Math.min(Math.max(value, scale.low), scale.high));
}

function fillOptions(name, values) {
  const option = (value) =>
    element("label", {}, element("input", { type: "radio", name, value, required: true }), `${rounded(value)}`);
  $(`#${name} .options`).replaceChildren(...values.map(option));
}

function wireChoice(node, row, focusAfter) {
  const button = $(".choose", node);
  button.setAttribute("aria-label", `Pick ${nameOf(row)}`);
  button.onclick = action(async () => {
    await report("choices", { item: row.item, slate: lists.slate });
    await refresh();
    $(focusAfter).focus({ preventScroll: true });
    say(`You picked ${nameOf(row)}.${scale ? " Rate it under “Your answers” once you have tried it." : ""}`);
  });
}

function ratable(row, focusAfter) {
  const node = $("#result").content.cloneNode(true);
  const select = $("select", node);
  $(".title", node).textContent = nameOf(row);
  wireChoice(node, row, focusAfter);
  if (!scale) {
    select.hidden = $(".rate", node).hidden = true;
    return node;
  }
  select.setAttribute("aria-label", `Your rating of ${nameOf(row)}`);
  select.append(new Option("–", ""), ...scaleValues().map((value) => new Option(rounded(value), value)));
  select.value = events.findLast((event) => event.kind === "rating" && event.item === row.item)?.value ?? "";
  $("form", node).onsubmit = action(async () => {
    await report("ratings", { item: row.item, rating: Number(select.value) });
    await refresh();
    if (!select.isConnected) $(focusAfter).focus({ preventScroll: true });
    say(`You gave ${rounded(Number(select.value))} to ${nameOf(row)}.`);
  });
  return node;
}

function card(row, focusAfter) {
  const node = $("#card").content.cloneNode(true);
  $("h3", node).textContent = nameOf(row);
  $(".reason", node).textContent = row.reason;
  wireChoice(node, row, focusAfter);
  $(".figures", node).hidden = !scale;
  if (scale) {
    const place = (value) => (100 * (value - scale.low)) / (scale.high - scale.low || 1);
    $(".belief", node).textContent = row.belief.toFixed(1);
    $(".rating", node).textContent = row.rating.toFixed(1);
    $(".range", node).textContent = `${row.low.toFixed(1)}\u00a0to\u00a0${row.high.toFixed(1)}`;
    $(".mark.expected", node).style.left = `${place(row.belief)}%`;
    $(".mark.predicted", node).style.left = `${place(row.rating)}%`;
    Object.assign($(".band", node).style, { left: `${place(row.low)}%`, right: `${100 - place(row.high)}%` });
  }
  return node;
}

function showQuestion() {
  const next = lists.questions.find((row) => !skipped.has(row.item));
  if (next?.item !== question?.item) $("#question").reset();
  question = next;
  $("#question").hidden = !question;
  $("#no-question").hidden = Boolean(question);
  if (question) $("#question h3").textContent = nameOf(question);
}

function showHistory() {
  const latest = new Map(events.map((event) => [`${event.kind === "belief"} ${event.item}`, event]));
  const line = (event) => {
    if (event.kind === "belief") {
      return element("li", {}, `${nameOf(event)}: you expected ${rounded(event.value)}, ${event.certainty} of 5 sure`);
    }
    const node = ratable(event, "summary");
    $(".choose", node).remove();
    return node;
  };
  $("#history").replaceChildren(...[...latest.values()].reverse().map(line));
  $("#count").textContent = latest.size;
  $("#user").textContent = visitor.user;
}

async function refresh() {
  events = await call("GET", own("events"));
  lists = await call("POST", "recommendations", { user: visitor.user, n: LIST_LENGTH });
  const headings = { find_anyway: "#anyway-heading", worth_knowing: "#worth-heading", warnings: "#worth-heading" };
  for (const [name, heading] of Object.entries(headings)) {
    $(`#${name}`).replaceChildren(...lists[name].map((row) => card(row, heading)));
  }
  $("#uncalibrated").hidden = lists.calibrated;
  $("#warning").hidden = !lists.warnings.length;
  showQuestion();
  showHistory();
}

function showResults(rows) {
  $("#results").replaceChildren(...rows.slice(0, RESULTS).map((row) => ratable(row, "#rate-heading")));
}

async function search() {
  const q = $("#search").value;
  const rows = await call("GET", `items?${new URLSearchParams({ q })}`);
  if (q === $("#search").value) showResults(rows);
}

async function start() {
  ({ scale } = await call("GET", "about"));
  $("#asking").hidden = $("#gaining").hidden = $("#estimates").hidden = !scale;
  if (scale) fillOptions("belief", scaleValues());
  fillOptions("certainty", [1, 2, 3, 4, 5]);
  const enrol = async () => become(await call("POST", "visitors", {}));
  if (!visitor) await enrol();
  await refresh().catch(async (error) => {
    if (error.status !== 403) throw error;
    await enrol();
    await refresh();
    say("Your link or earlier visit is no longer valid, so you are a new visitor.", true);
  });
  await search();
  $("main").hidden = false;
}

$("#search").oninput = () => search().catch((error) => say(error.message, true));

$("#question").onsubmit = action(async () => {
  const answer = new FormData($("#question"));
  const [belief, certainty] = ["belief", "certainty"].map((name) => Number(answer.get(name)));
  const asked = question;
  await report("beliefs", { item: asked.item, belief, certainty });
  await refresh();
  $("#ask-heading").focus({ preventScroll: true });
  say(`You expect ${rounded(belief)} of ${nameOf(asked)}.`);
});

$("#skip").onclick = () => {
  skipped.add(question.item);
  showQuestion();
  $("#ask-heading").focus({ preventScroll: true });
};

$("#tried").onclick = () => {
  $("#search").value = nameOf(question);
  showResults([question]);
  $("#results select").focus();
};

$("#delete").onclick = action(async () => {
  if (!confirm("Delete all your ratings, answers and picks?")) return;
  await call("DELETE", own("users"));
  become(null);
  await start();
  say("Your data is deleted.");
});

// Any site could link here with a user's name, so a link changes who you are only after a click.
const invitation = new URLSearchParams(location.hash.slice(1));
if (invitation.has("user")) {
  $("#invitation b").textContent = invitation.get("user");
  $("#invitation").hidden = false;
  $("#invitation button").onclick = action(async () => {
    become({ user: invitation.get("user"), token: invitation.get("token") });
    history.replaceState(null, "", location.pathname);
    $("#invitation").hidden = true;
    await start();
  });
} else {
  action(start)();
}
