"use strict";
// The server draws every part of the page, words included. This puts them in place and sends the decisions.
const one = (selector) => document.querySelector(selector);
const page = document.body.dataset;
const address = new URLSearchParams(location.search);
const filters = [...document.querySelectorAll("#filters select")];
let target = {};
let queue = Promise.resolve();
let waiting = 0;

function url(path, more = {}) {
  const given = { token: address.get("token"), sheet: address.get("sheet"), edition: page.edition, ...more };
  for (const filter of filters) given[filter.name] = filter.value;
  return path + "?" + new URLSearchParams(Object.entries(given).filter(([, value]) => value != null && value !== ""));
}

async function ask(path, more, form) {
  const options = form && { method: "POST", body: new URLSearchParams(form) };
  const response = await fetch(url(path, more), options).catch(() => null);
  if (response?.status === 409) location.reload();
  if (response?.status === 422) throw new Error((await response.json()).error);
  if (!response?.ok) throw new Error(!response || response.status === 403 ? page.gone : response.statusText);
  const answer = await response.json();
  if (answer.status) one("#status").innerHTML = answer.status;
  page.edition = answer.edition ?? page.edition;
  return answer;
}

// One thing after another, so that a quick hand's next key acts on the next problem.
function inTurn(work) {
  document.body.ariaBusy = String(++waiting > 0);
  queue = queue.then(work).catch((error) => {
    one("#said").textContent = "";
    (one("#refusal") ?? one("#said")).textContent = error.message;
  }).finally(() => (document.body.ariaBusy = String(--waiting > 0)));
}

const itemOf = (number) => one(`#problems [data-problem="${number}"]`);

async function list(after) {
  const { items } = await ask("problems", { after });
  if (after) one("#problems .more").outerHTML = items;
  else one("#problems").innerHTML = items;
}

async function show(next) {
  const across = next?.problem === target.problem ? one("#detail .scroll")?.scrollLeft : undefined;
  one("#detail").innerHTML = (await ask("detail", next ?? {})).detail;
  target = next ?? {};
  // A problem far down the list is shown without it.
  for (let pages = 0; next && !itemOf(next.problem) && one("#problems .more") && pages < 3; pages++) {
    await list(one("#problems .more button").dataset.after);
  }
  one("#problems [aria-current]")?.removeAttribute("aria-current");
  itemOf(target.problem)?.setAttribute("aria-current", "true");
  itemOf(target.problem)?.scrollIntoView({ block: "nearest" });
  if (across) one("#detail .scroll")?.scrollTo(across, 0);
  one("#detail .chosen")?.scrollIntoView({ block: "nearest" });
}

async function refresh(next) {
  await list();
  const first = one("#problems .open") ?? (filters.some((filter) => filter.value) && one("#problems [data-problem]"));
  await show(next ?? (first ? { problem: Number(first.dataset.problem) } : null));
}

async function apply() {
  one("#said").textContent = page.working;
  await ask("apply", {}, {});
  one("#said").textContent = "";
  await refresh();
}

async function upToDate() {
  if (!one('[data-do="apply"]').disabled) await apply();
}

async function decide(action) {
  const form = action === "type" ? { action: "replace", value: one("#value").value } : action ? { action } : {};
  const answer = await ask("decide", target, form);
  one("#said").innerHTML = answer.said;
  if (!answer.item) await list();
  else if (itemOf(target.problem)) itemOf(target.problem).outerHTML = answer.item;
  await show(answer.next);
}

async function step(by) {
  if (by > 0 && itemOf(target.problem)?.nextElementSibling?.matches(".more")) {
    await list(one("#problems .more button").dataset.after);
  }
  const items = [...document.querySelectorAll("#problems [data-problem]")];
  const next = items[items.indexOf(itemOf(target.problem)) + by];
  if (next) await show({ problem: Number(next.dataset.problem) });
}

async function stepInside(by) {
  const { findings, start } = one("#shown")?.dataset ?? {};
  const at = target.at == null ? (by > 0 ? Number(start) : -1) : target.at + by;
  if (findings > 1 && at < findings) await show({ problem: target.problem, at: at < 0 ? null : at });
}

const commands = {
  decide: ({ action }) => decide(action),
  scope: ({ at }) => show({ problem: target.problem, at: at && Number(at) }),
  page: ({ start }) => show({ problem: target.problem, start }),
  more: ({ after }) => list(after),
  apply,
  async undo() {
    const { next } = await ask("undo", {}, {});
    one("#said").textContent = "";
    await refresh(next);
  },
  async report() {
    await upToDate();
    location.href = url("report");
  },
  async download() {
    await upToDate();
    Object.assign(document.createElement("a"), { href: url("download"), download: "" }).click();
  },
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-do]"), item = event.target.closest("[data-problem]");
  const row = event.target.closest("#shown [data-row]"), cell = event.target.closest("td");
  const shown = one("#shown")?.dataset;
  if (button) {
    // The second click of a double click would decide the next problem, unseen.
    if (event.detail < 2 || button.dataset.do !== "decide") inTurn(() => commands[button.dataset.do](button.dataset));
  } else if (item) {
    inTurn(() => show({ problem: Number(item.dataset.problem) }));
  } else if (row && event.detail === 2 && cell.cellIndex && "editable" in shown) {
    const name = row.closest("table").rows[0].cells[cell.cellIndex].dataset.name;
    inTurn(async () => {
      await show({ ...target, row: row.dataset.row, cell: name });
      one("#value").focus();
    });
  } else if (row?.dataset.finding && shown.findings > 1) {
    inTurn(() => show({ problem: target.problem, at: Number(shown.start) + Number(row.dataset.finding) }));
  }
});

document.addEventListener("keydown", (event) => {
  const modified = event.ctrlKey || event.metaKey, key = event.key.toLowerCase();
  if (event.target.id === "value") {
    if (key === "enter" && !event.isComposing) inTurn(() => decide("type"));
    if (key === "escape") target.cell ? inTurn(() => show({ ...target, row: null, cell: null })) : event.target.blur();
    return;
  }
  if (event.target.matches("select") || event.altKey || (modified && key !== "z")) return;
  const moves = { arrowdown: [step, 1], arrowup: [step, -1], arrowright: [stepInside, 1], arrowleft: [stepInside, -1] };
  if (key in moves) inTurn(() => moves[key][0](moves[key][1]));
  else if (!/^[a-z]$/.test(key) || event.repeat) return;
  else inTurn(() => {
    const control = one(`[data-key="${modified ? "u" : key}"]:enabled`);
    return control?.id === "value" ? control.focus() : control && commands[control.dataset.do](control.dataset);
  });
  event.preventDefault();
});

// A correction often differs from the value by one character.
document.addEventListener("focusin", ({ target: input }) => {
  if (input.id !== "value") return;
  input.value ||= input.dataset.start;
  input.select();
});

document.addEventListener("change", ({ target: control }) => {
  if (control.id === "sheet") location.search = new URLSearchParams({ token: address.get("token"), sheet: control.value });
  else if (filters.includes(control)) inTurn(() => (control.blur(), refresh()));
});

inTurn(() => refresh());
