"use strict";

const POLL_MS = 1000;
const PROTOCOLS = {chat: "Chat Completions", responses: "Responses", messages: "Messages", ollama: "Ollama"};
const FAILOVERS = {
  down: "was down", silent: "stayed silent", rate_limited: "answered 429", error: "failed",
  skipped: "counted as dead and was skipped", unsure: "was unsure",
};

const byId = id => document.getElementById(id);
const root = location.pathname.replace(/\/+$/, "");
const state = {paused: false, turn: 0, timer: 0, kept: 0, newest: null, ended: null, detailKey: "", rows: new Map(), models: ""};

// Spells out the characters that would hide or reorder text.
const visible = text => text.replace(/[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u202a-\u202e\u2066-\u2069]/g,
  c => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));

// el("p.dim", "text", child) is the only way that data enters the page, and it makes every string a text node.
function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child) node.append(typeof child === "string" ? visible(child) : child);
  }
  return node;
}

const tag = (kind, text) => el(`span.tag.${kind}`, text);
const words = name => name.replaceAll("_", " ");
const clock = time => new Date(time).toLocaleTimeString([], {hourCycle: "h23"});
const duration = ms => ms >= 1000 ? `${(ms / 1000).toFixed(2)}\u00a0s` : `${ms.toFixed(ms < 10 ? 1 : 0)}\u00a0ms`;
const protocol = r => PROTOCOLS[r.protocol] ?? r.protocol;
const headline = r => (r.last_message.role === "tool" ? "Result: " : "") + r.last_message.text || r.request_id;
const chosen = () => /^#\d+$/.test(location.hash) ? Number(location.hash.slice(1)) : null;

// The list

function tagsOf(r) {
  return [
    r.status === 0 && tag("open", "open"),
    r.status === 499 && tag("markup", "hung up"),
    r.calls.map(name => tag("call", name)),
    r.problems.map(problem => problem === "error" ? tag("bad", `error ${r.status}`) : tag("warn", problem)),
  ];
}

// rowOf keeps a request's link from poll to poll, so that it keeps the focus and a click is not lost.
function rowOf(r) {
  const row = state.rows.get(r.number) ?? {item: el("li", Object.assign(el("a"), {href: `#${r.number}`}))};
  const key = JSON.stringify(r);
  if (row.key !== key) {
    row.key = key;
    row.item.firstChild.replaceChildren(
      el("div.line", headline(r)),
      el("div.meta", el("span.line", [r.model, protocol(r)].filter(Boolean).join(" · ")),
        el("span", `${duration(r.ms)} · ${clock(r.time)}`)),
      el("div.tags", tagsOf(r)));
  }
  return row;
}

function showList(answer) {
  const list = byId("list");
  const rows = new Map(answer.requests.map(r => [r.number, rowOf(r)]));
  for (const [number, row] of state.rows) {
    if (!rows.has(number)) row.item.remove();
  }
  [...rows.values()].forEach((row, at) => {
    if (list.children[at] !== row.item) list.insertBefore(row.item, list.children[at] ?? null);
  });
  state.rows = rows;
  state.kept = answer.kept;
  state.newest = answer.requests[0]?.number ?? null;
  const all = `${answer.kept} request${answer.kept === 1 ? "" : "s"}`;
  byId("count").textContent = rows.size === answer.kept ? all : `${rows.size} of ${all}`;
  showModels(answer.models);
}

function showModels(models) {
  const select = byId("model");
  const names = [...new Set([...models, select.value])].filter(Boolean).sort();
  if (state.models === JSON.stringify(names)) return;
  state.models = JSON.stringify(names);
  const option = (text, value) => new Option(text, value, false, value === select.value);
  select.replaceChildren(option("All models", ""), ...names.map(name => option(visible(name), name)));
}

// One request

const card = (id, title, aside, ...body) => Object.assign(el("section", el("div.head", el("h3", title), aside), body), {id});
const block = (kind, label, text) => el(`div.block.${kind}`, el("div.label", label), el("pre", text));
const failure = e => e && block(e.status && e.status !== 499 ? "bad" : "markup", [e.status, words(e.code)].filter(Boolean).join(" "), e.message);

function attemptPart(a, index, all) {
  const silent = !a.reasoning && !a.content && !a.calls && !a.error;
  const label = [all.length > 1 && `Attempt ${index + 1}`, a.route, a.finish && `finished with ${a.finish}`];
  return el("div.part",
    el("div.label", label.filter(Boolean).join(" · ")),
    a.reasoning && block("reasoning", "Reasoning, set apart by the backend", a.reasoning),
    a.spans && el("pre", a.spans.map(span => el(`span.${span.text.trim() ? span.kind : "prose"}`, span.text))),
    a.calls?.map(call => block("call", `${call.name}, structured by the backend`, call.arguments)),
    silent && el("p.dim", a.timings.end_ms ? "Nothing." : "Waiting for the first token…"),
    failure(a.error));
}

function modelCard(r) {
  const legend = el("div.tags", ["reasoning", "call", "dropped", "markup"].map(kind => tag(kind, kind)));
  const passed = r.status !== 0 && !r.delivered.error && r.messages.length === 0 && !r.trimmed;
  const none = passed ? "This request went to the backend's own route, and the reply was not read." : "No model was asked.";
  return card("wrote", "The model wrote", legend, r.attempts.length ? r.attempts.map(attemptPart) : el("p.part.dim", none));
}

function clientCard(r) {
  const d = r.delivered;
  const blocks = [
    d.reasoning && block("reasoning", "Reasoning, not spoken", d.reasoning),
    d.content && block("prose", "Text", d.content),
    d.calls?.map(call => block("call", call.name, call.arguments)),
    failure(d.error),
  ].filter(Boolean);
  const none = r.status === 0 ? "Nothing yet." : d.finish ? "An empty reply." : "The backend's own reply.";
  return card("got", "The client got", d.finish && el("span.label", `finished with ${d.finish}`),
    el("div.part", blocks.length ? blocks : el("p.dim", none)));
}

// Each key of the reply's toolhoist field gives rows of [colour, label, text...].
const REPORT = {
  failover: steps => steps.map(s => ["warn", "failover", el("code", s.from), ` ${FAILOVERS[s.reason] ?? s.reason}, so `, el("code", s.to), " was asked"]),
  adapted: changes => [["markup", "adapted", changes.map(words).join(", ")]],
  dropped: drops => drops.map(d => ["bad", "dropped", words(d.reason), d.dialect && ` (${d.dialect})`]),
  retries: count => [["warn", "retried", count === 1 ? "once" : `${count} times`]],
  recovered: calls => calls.flatMap(c => [
    c.origin !== "structured" && ["call", "hoisted", el("code", c.name), ` from ${c.dialect}, ${c.origin === "reasoning" ? "in reasoning" : c.origin}`],
    c.repairs && ["warn", "repaired", el("code", c.name), `: ${c.repairs.map(words).join(", ")}`],
  ]),
  confidence: calls => calls.map(c => [c.delivered ? "call" : "bad", "confidence",
    Object.assign(el("meter"), {value: c.probability}), `${(c.probability * 100).toFixed(1)}% for `, el("code", c.name),
    c.follow_up && ", a follow-up", !c.delivered && ", withheld"]),
  follow_ups: () => [["markup", "follow-up", "the reply was only prose, so the model was asked for a call"]],
  misfits: calls => calls.map(c => ["warn", "misfit", el("code", c.name), " went out with arguments that miss its schema"]),
  cut_off: () => [["warn", "cut off", "the reply ended early, after its calls"]],
  fallback_text: () => [["warn", "empty", "the fallback text was said"]],
  quorum: q => [["markup", "quorum", `decided by ${q.decided_by}: ${words(q.reason)}`, q.models && ` (${q.models.join(", ")})`]],
};

function reportCard(r) {
  const report = r.delivered.toolhoist ?? {};
  const keys = new Set([...Object.keys(REPORT), ...Object.keys(report)].filter(key => key in report));
  const rows = [...keys].flatMap(key => REPORT[key]?.(report[key]) ?? [["markup", words(key), JSON.stringify(report[key])]]);
  const items = rows.filter(Boolean).map(([kind, label, ...text]) => [el("dt", tag(kind, label)), el("dd", text)]);
  const none = r.status === 0 ? "This shows when the reply has ended." : "No call was hoisted, repaired or dropped.";
  return card("did", "What toolhoist did", null, items.length ? el("dl.rows", items) : el("p.part.dim", none));
}

function timelineCard(r) {
  const d = r.delivered;
  const bar = (kind, from, to) => {
    const node = el(`i.${kind}`);
    node.style.left = `min(${100 * from / r.ms}%, 100% - 3px)`;
    node.style.width = `${100 * (to - from) / r.ms}%`;
    return node;
  };
  const at = (what, ms) => ms && `${what} ${duration(ms)}`;
  const row = (name, bars, times) => [el("div.line", name), el("div.track", bars), el("div.times", times.filter(Boolean).join(" · "))];
  const attempts = r.attempts.map(({route, error, timings: t}, index) => {
    const end = t.end_ms ?? r.ms;
    return row(r.attempts.length > 1 ? `${index + 1}. ${route}` : route,
      [bar("waiting", t.start_ms, t.first_token_ms ?? end), t.first_token_ms && bar("writing", t.first_token_ms, end),
        error?.status && bar("failed", end, end)],
      [at("asked at", t.start_ms), at("first token", t.first_token_ms), at(error ? words(error.code) : "ended", t.end_ms)]);
  });
  const calls = d.calls ?? [];
  const client = row("client",
    [d.first_output_ms && bar("sending", d.first_output_ms, r.ms), calls.map(call => bar("sent", call.sent_ms, call.sent_ms))],
    [at("first output at", d.first_output_ms), ...calls.slice(0, 8).map(call => at(call.name, call.sent_ms)), at("ended", d.end_ms)]);
  return card("timeline", "Timeline", el("span.label", duration(r.ms)), el("div.timeline", attempts, client));
}

function conversation(r) {
  if (r.messages.length === 0) return null;
  const total = r.messages.length + r.earlier_messages;
  const part = el("details", el("summary", `Conversation (${r.earlier_messages ? `the last ${r.messages.length} of ` : ""}${total})`),
    el("dl.rows", r.messages.map(m => [el("dt", tag("markup", m.role)), el("dd", el("pre", m.text))])));
  part.open = document.querySelector("details")?.open ?? false;
  return part;
}

function action(id, label, enabled, run) {
  const button = Object.assign(el("button", label), {id, type: "button", disabled: !enabled});
  button.onclick = async () => {
    button.textContent = await run().catch(() => "Failed");
    setTimeout(() => { button.textContent = label; }, 1500);
  };
  return button;
}

async function save(r, form, extension) {
  const link = el("a");
  link.href = URL.createObjectURL(await (await get(`/requests/${r.number}/${form}`)).blob());
  link.download = `${r.request_id.replace(/[^\w-]/g, "_")}.${extension}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10000);
  return "Saved";
}

async function copyCurl(r) {
  await navigator.clipboard.writeText(await (await get(`/requests/${r.number}/curl`)).text());
  return "Copied";
}

function detailOf(r) {
  const status = r.status === 0 ? tag("open", "open") : tag(r.problems.includes("error") ? "bad" : "markup", String(r.status));
  const facts = [r.model, protocol(r) + (r.stream ? ", streamed" : ""), new Date(r.time).toLocaleString([], {hourCycle: "h23"})];
  return [
    el("div.title",
      el("div", el("h2", headline(r)), el("p.facts", status, el("code", r.request_id), facts.filter(Boolean).map(fact => el("span", fact)))),
      el("div.actions",
        navigator.clipboard && action("copy-curl", "Copy curl", r.has_curl, () => copyCurl(r)),
        action("save-curl", "Save curl", r.has_curl, () => save(r, "curl", "sh")),
        action("save-recording", "Save recording", r.has_recording, () => save(r, "recording", "jsonl")))),
    r.trimmed && el("p.block.warn", "This request is too large to keep its conversation. --record keeps all."),
    r.shortened && el("p.block.warn", "Only the start of this reply is kept. --record keeps all."),
    el("div.pair", modelCard(r), clientCard(r)),
    el("div.pair", reportCard(r), timelineCard(r)),
    conversation(r),
  ];
}

// showDetail redraws only what has changed, so that selected text stays selected.
function showDetail(number, content) {
  for (const [each, row] of state.rows) {
    row.item.firstChild.ariaCurrent = each === number ? "true" : null;
  }
  const key = JSON.stringify(content);
  if (key === state.detailKey) return;
  const detail = byId("detail");
  const back = Object.assign(el("a.back", "← All requests"), {href: "#"});
  detail.replaceChildren(back, ...(typeof content === "string" ? [el("p.empty", content)] : detailOf(content)).filter(Boolean));
  if (detail.dataset.number !== String(number)) detail.scrollTop = 0;
  detail.dataset.number = number;
  state.detailKey = key;
}

// Asking the proxy

async function get(path) {
  const key = sessionStorage.getItem("key");
  const response = await fetch(root + path, {headers: key ? {Authorization: `Bearer ${key}`} : {}});
  if (!response.ok) throw Object.assign(new Error(response.statusText), {status: response.status});
  return response;
}

// fetchDetail returns a request, or else a sentence. One that has ended stays on show even after the proxy has let it go.
async function fetchDetail(number) {
  if (state.ended?.number === number) return state.ended;
  if (number === null) return state.kept ? "No request matches." : "No chat request has come yet. Each shows here as it arrives.";
  try {
    const r = await (await get(`/requests/${number}`)).json();
    state.ended = r.status === 0 ? null : r;
    return r;
  } catch (error) {
    if (error.status === 404) return "This request is no longer kept.";
    throw error;
  }
}

function showLogin(needed) {
  const appears = needed && byId("login").hidden;
  byId("login").hidden = !needed;
  for (const id of ["main", "filters", "live"]) byId(id).hidden = needed;
  byId("refused").hidden = !needed || !sessionStorage.getItem("key");
  if (appears) byId("key").focus();
}

function showConnection(offline) {
  const status = offline ? "Offline" : state.paused ? "Paused" : "Live";
  Object.assign(byId("live"), {textContent: status, className: status.toLowerCase()});
}

// refresh drops the answers that a later call has overtaken.
async function refresh(withList = true) {
  clearTimeout(state.timer);
  const turn = ++state.turn;
  document.body.classList.toggle("chosen", chosen() !== null);
  try {
    if (withList) {
      const query = new URLSearchParams({brief: 1, request_id: byId("id").value, model: byId("model").value, wrong: byId("wrong").checked});
      const answer = await (await get(`/requests?${query}`)).json();
      if (turn !== state.turn) return;
      showList(answer);
    }
    const number = chosen() ?? state.newest;
    const content = await fetchDetail(number);
    if (turn !== state.turn) return;
    showDetail(number, content);
    showLogin(false);
    showConnection(false);
  } catch (error) {
    if (turn !== state.turn) return;
    if (error.status === 401) return showLogin(true);
    state.ended = null; // a proxy that has restarted numbers its requests anew
    showConnection(true);
  }
  if (!state.paused && !document.hidden) state.timer = setTimeout(refresh, POLL_MS);
}

byId("filters").oninput = () => {
  history.replaceState(null, "", location.pathname + location.search);
  refresh();
};
byId("live").onclick = () => {
  state.paused = !state.paused;
  refresh();
};
byId("login").onsubmit = event => {
  event.preventDefault();
  sessionStorage.setItem("key", byId("key").value.trim().replace(/[^\x20-\x7e]/g, "?"));
  byId("key").value = "";
  refresh();
};
window.onhashchange = () => refresh(!state.paused);
document.onvisibilitychange = () => state.paused || refresh();

byId("id").value = new URLSearchParams(location.search).get("request_id") ?? "";
refresh();
