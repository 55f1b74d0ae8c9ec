"use strict";

const POLL_MS = 1000;
const PATIENCE_MS = 4000; // after which a proxy counts as not answering
const ALL_KEPT = 500;
const PROTOCOLS = {chat: "Chat Completions", responses: "Responses", messages: "Messages", ollama: "Ollama"};
const FAILOVERS = {
  down: "was down", silent: "stayed silent", rate_limited: "answered 429", error: "failed",
  skipped: "counted as dead and was skipped", unsure: "was unsure",
};

const byId = id => document.getElementById(id);
const root = location.pathname.replace(/\/+$/, "");
const state = {
  paused: false, turn: 0, timer: 0, toastTimer: 0,
  wholeId: false, // the search is a link's request_id, which no longer id may match
  kept: 0, rows: new Map(),
  first: null, // the request to show while none is chosen
  shown: null, // a request, or else a sentence
  started: null, restarted: false, // of the proxy
  heard: null, // when it last answered
};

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

const RIGHT_TO_LEFT = /[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const VALUE = /("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[^"'<>{}[\]()=:,\n]+)/;

// inOrder isolates each right-to-left value of a call. A browser would otherwise show ["א", "ב"] with the two swapped.
const inOrder = text => RIGHT_TO_LEFT.test(text) ? text.split(VALUE).map(part => RIGHT_TO_LEFT.test(part) ? el("bdi", part) : part) : text;
const sentences = text => el("pre.sentences", text);

// patch gives a node new children, and keeps each old one that can become a new one. So a selection, the focus and a
// scrolled text stay as they are while a reply grows.
function patch(node, children) {
  const sortOf = each => each.nodeName === "SPAN" ? "SPAN" : [each.nodeName, each.id, each.className].join();
  const old = [...node.childNodes];
  let next = 0;
  for (const child of children) {
    let at = next;
    while (at < old.length && sortOf(old[at]) !== sortOf(child)) at++;
    if (at === old.length) {
      node.insertBefore(child, old[next] ?? null);
      continue;
    }
    old.slice(next, at).forEach(passed => passed.remove());
    update(old[at], child);
    next = at + 1;
  }
  old.slice(next).forEach(left => left.remove());
}

function update(node, wanted) {
  if (node.nodeType === Node.TEXT_NODE) {
    if (wanted.data.startsWith(node.data)) node.appendData(wanted.data.slice(node.length));
    else node.data = wanted.data;
    return;
  }
  for (const property of ["className", "disabled", "value"]) {
    if (node[property] !== wanted[property]) node[property] = wanted[property];
  }
  node.style.cssText = wanted.style.cssText;
  patch(node, [...wanted.childNodes]);
}

const tag = (kind, text) => el(`span.tag.${kind}`, text);
const words = name => name.replaceAll("_", " ");
const clock = time => new Date(time).toLocaleTimeString([], {hourCycle: "h23"});
const duration = ms => ms >= 1000 ? `${(ms / 1000).toFixed(2)}\u00a0s` : `${ms.toFixed(ms < 10 ? 1 : 0)}\u00a0ms`;
const lengthIfLong = text => text.length > 400 && `${text.length.toLocaleString("en")} characters`;
const protocol = r => PROTOCOLS[r.protocol] ?? r.protocol;
const headline = r => [r.last_message.role === "tool" && "Result: ", el("bdi", r.last_message.text || r.request_id)];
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
  const row = state.rows.get(r.number) ?? {item: el("li", Object.assign(el("a"), {href: `#${r.number}`, tabIndex: -1}))};
  const key = JSON.stringify(r);
  if (row.key !== key) {
    row.key = key;
    row.item.firstChild.replaceChildren(
      el("div.line", headline(r)),
      el("div.meta", el("span.line", r.key && [el("bdi", r.key), " · "], r.model && [el("bdi", r.model), " · "], protocol(r)),
        el("span", `${duration(r.ms)} · ${clock(r.time)}`)),
      el("div.tags", tagsOf(r)));
  }
  return row;
}

function showList(answer) {
  const list = byId("list");
  const listed = new Map(answer.requests.map(r => [r.number, rowOf(r)]));
  for (const [number, row] of state.rows) {
    if (!listed.has(number)) row.item.remove();
  }
  [...listed.values()].forEach((row, at) => {
    if (list.children[at] !== row.item) list.insertBefore(row.item, list.children[at] ?? null);
  });
  state.rows = listed;
  state.kept = answer.kept;
  state.first = (answer.requests.find(r => r.request_id === byId("search").value.trim()) ?? answer.requests[0])?.number ?? null;
  const all = `${answer.kept} request${answer.kept === 1 ? "" : "s"}`;
  byId("count").textContent = listed.size === answer.kept ? all : `${listed.size} of ${all}`;
  showChoices("model", answer.models);
  showChoices("caller", answer.keys);
}

// markCurrent also makes the list one tab stop: the row with the focus, or else the one on show.
function markCurrent(number) {
  const links = [...byId("list").querySelectorAll("a")];
  const current = state.rows.get(number)?.item.firstChild;
  const stop = links.includes(document.activeElement) ? document.activeElement : current ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === current ? "true" : null;
    link.tabIndex = link === stop ? 0 : -1;
  }
}

function moveInList(event) {
  const item = event.target.closest("li");
  const list = byId("list");
  const to = {ArrowDown: item?.nextSibling, ArrowUp: item?.previousSibling, Home: list.firstChild, End: list.lastChild}[event.key];
  if (!to) return;
  event.preventDefault();
  to.firstChild.focus();
  markCurrent(state.shown?.number);
  if (byId("detail").checkVisibility()) location.replace(to.firstChild.href); // a narrow page would leave the list
}

// The filters

const ALL = {model: "All models", caller: "All keys"};

function showChoices(id, found, value = byId(id).value) {
  const select = byId(id);
  const names = [...new Set([...found, value])].filter(Boolean).sort();
  if (select.dataset.names === JSON.stringify(names)) return;
  select.dataset.names = JSON.stringify(names);
  const option = (text, name) => new Option(text, name, false, name === value);
  select.replaceChildren(option(ALL[id], ""), ...names.map(name => option(visible(name), name)));
  select.hidden = id === "caller" && names.length === 0;
}

// filters are the same in the page's address and in its questions to the proxy.
function filters() {
  const all = {
    [state.wholeId ? "request_id" : "search"]: byId("search").value,
    model: byId("model").value, key: byId("caller").value, wrong: byId("wrong").checked && "1",
  };
  return new URLSearchParams(Object.entries(all).filter(([, value]) => value));
}

function readFilters() {
  const query = new URLSearchParams(location.search);
  state.wholeId = query.has("request_id");
  byId("search").value = query.get("request_id") ?? query.get("search") ?? "";
  byId("wrong").checked = query.has("wrong") && !["0", "false"].includes(query.get("wrong"));
  for (const [id, name] of [["model", "model"], ["caller", "key"]]) {
    showChoices(id, [...byId(id).options].map(option => option.value), query.get(name) ?? "");
    byId(id).value = query.get(name) ?? "";
  }
}

// One request

const card = (id, title, aside, ...body) => Object.assign(el("section", el("div.head", el("h3", title), aside), body), {id});
const block = (kind, label, ...body) => el(`div.block.${kind}`, el("div.label", label), body);
const textBlock = (kind, label, text) => text && block(kind, [label, lengthIfLong(text)].filter(Boolean).join(" · "), sentences(text));
const callBlock = (kind, label, call, note) => block(kind, [el("bdi", call.name), label], el("pre", inOrder(call.arguments)), note);
const failure = e => e && block(e.status && e.status !== 499 ? "bad" : "markup", [e.status, words(e.code)].filter(Boolean).join(" "),
  e.message && sentences(e.message));
const rows = list => el("dl.rows", list.map(([kind, label, ...text]) => [el("dt", tag(kind, label)), el("dd", text)]));

const FLAWS = {misfit: "misfit", not_offered: "unknown tool"};
const explain = fault => fault.reason === "not_offered" ? "the request offers no such tool" : inOrder(fault.detail ?? words(fault.reason));

function verdictRow(v, isOpen) {
  const name = el("code", v.name);
  if (v.kind === "unsent") return isOpen ? ["unsent", "held", name, " has not gone out yet"] : ["unsent", "not sent", name, " did not go to the client"];
  if (v.kind === "flawed") return ["flawed", FLAWS[v.reason], name, ": ", explain(v)];
  return ["dropped", "dropped", name, ": ", v.detail && `${words(v.reason)}, `, explain(v)];
}

function attemptPart(a, index, r) {
  const silent = !a.reasoning && !a.content && !a.calls && !a.error;
  const label = [r.attempts.length > 1 && `Attempt ${index + 1}`, a.route, a.finish && `finished with ${a.finish}`, lengthIfLong(a.content)];
  const spanOf = ({kind, text}) => el(`span.${text.trim() ? kind : "prose"}`, ["prose", "reasoning"].includes(kind) ? text : inOrder(text));
  return el("div.part",
    el("div.label", label.filter(Boolean).join(" · ")),
    textBlock("reasoning", "Reasoning, set apart by the backend", a.reasoning),
    a.spans && el("pre", a.spans.map(spanOf)),
    a.calls?.map(call => callBlock(call.kind, ", structured by the backend", call)),
    a.verdicts && rows(a.verdicts.map(v => verdictRow(v, r.status === 0))),
    silent && el("p.dim", a.timings.end_ms ? "Nothing." : "Waiting for the first token…"),
    failure(a.error));
}

function modelCard(r) {
  const kinds = new Set(r.attempts.flatMap(a => [...a.spans ?? [], ...a.calls ?? []]).map(part => part.kind));
  const legend = el("div.tags", ["reasoning", "call", "flawed", "dropped", "markup"].filter(kind => kinds.has(kind)).map(kind => tag(kind, kind)));
  const passed = r.status !== 0 && !r.delivered.error && r.messages.length === 0 && !r.trimmed;
  const none = passed ? "This request went to the backend's own route, and the reply was not read." : "No model was asked.";
  return card("wrote", "The model wrote", legend, r.attempts.length ? r.attempts.map((a, index) => attemptPart(a, index, r)) : el("p.part.dim", none));
}

function clientCard(r) {
  const d = r.delivered;
  const blocks = [
    textBlock("reasoning", "Reasoning, not spoken", d.reasoning),
    textBlock("prose", "Text", d.content),
    d.calls?.map((call, index) => {
      const fault = r.faults[index];
      return fault.reason ? callBlock("flawed", ` · ${FLAWS[fault.reason]}`, call, el("p.why", explain(fault))) : callBlock("call", "", call);
    }),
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
  fallback_text: () => [["warn", "fallback", "toolhoist said the fallback text"]],
  usage: u => [["markup", "tokens", `${u.prompt_tokens} read and ${u.completion_tokens} written, over all attempts`]],
  quorum: q => [["markup", "quorum", `decided by ${q.decided_by}: ${words(q.reason)}`, q.models && ` (${q.models.join(", ")})`]],
};

function reportCard(r) {
  const report = r.delivered.toolhoist ?? {};
  const keys = new Set([...Object.keys(REPORT), ...Object.keys(report)].filter(key => key in report));
  const unknown = (r.delivered.calls ?? []).filter(call => call.not_offered)
    .map(call => ["warn", "unknown tool", el("code", call.name), " went out, although the request offers no such tool"]);
  const items = [...keys].flatMap(key => REPORT[key]?.(report[key]) ?? [["markup", words(key), JSON.stringify(report[key])]])
    .filter(Boolean).concat(unknown);
  const none = r.status === 0 ? "This shows when the reply has ended." : "No call was hoisted, repaired or dropped.";
  return card("did", "What toolhoist did", null, items.length ? rows(items) : el("p.part.dim", none));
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
  return el("details", el("summary", `Conversation (${r.earlier_messages ? `the last ${r.messages.length} of ` : ""}${total})`),
    rows(r.messages.map(m => ["markup", m.role, m.role === "tool" ? el("pre", inOrder(m.text)) : sentences(m.text)])));
}

function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(state.toastTimer);
  state.toastTimer = setTimeout(() => { byId("toast").textContent = ""; }, 3000);
}

// action runs on the request that is on show when it is clicked.
function action(id, label, enabled, run) {
  const onclick = async () => toast(await run(state.shown).catch(error => error.status === 404 ? "This request is no longer kept." : "That failed."));
  return Object.assign(el("button", label), {id, type: "button", disabled: !enabled, onclick});
}

async function save(r, form, extension) {
  const link = el("a");
  link.href = URL.createObjectURL(await (await get(`/requests/${r.number}/${form}`)).blob());
  link.download = `${r.request_id.replace(/[^\w-]/g, "_")}.${extension}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10000);
  return `Saved ${link.download}`;
}

// copy does without navigator.clipboard where there is none, as on a robot that is reached over plain HTTP.
async function copy(text) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
    return "Copied";
  }
  document.oncopy = event => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  const copied = document.execCommand("copy");
  document.oncopy = null;
  if (!copied) throw new Error("the browser refused");
  return "Copied";
}

const copyLink = r => copy(new URL(`#${r.number}`, location.href).href);
const copyCurl = async r => copy(await (await get(`/requests/${r.number}/curl`)).text());

function detailOf(r) {
  const status = r.status === 0 ? tag("open", "open") : tag(r.problems.includes("error") ? "bad" : "markup", String(r.status));
  const facts = [
    r.key && ["key ", el("bdi", r.key)], r.model, protocol(r) + (r.stream ? ", streamed" : ""),
    new Date(r.time).toLocaleString([], {hourCycle: "h23"}),
  ];
  return [
    el("div.title",
      el("h2", headline(r)),
      el("div.actions",
        action("copy-link", "Copy link", true, copyLink),
        action("copy-curl", "Copy curl", r.has_curl, copyCurl),
        action("save-curl", "Save curl", r.has_curl, shown => save(shown, "curl", "sh")),
        action("save-recording", "Save recording", r.has_recording, shown => save(shown, "recording", "jsonl"))),
      el("p.facts", status, el("code", r.request_id), facts.filter(Boolean).map(fact => el("span", fact)))),
    r.trimmed && el("p.block.warn", "This request is too large to keep its conversation. --record keeps all."),
    r.shortened && el("p.block.warn", "Only the start of this reply is kept. --record keeps all."),
    el("div.pair", modelCard(r), clientCard(r)),
    el("div.pair", reportCard(r), timelineCard(r)),
    conversation(r),
  ];
}

function showDetail(content) {
  markCurrent(content.number);
  if (content === state.shown) return;
  const detail = byId("detail");
  if (content.number !== state.shown?.number) {
    detail.replaceChildren();
    detail.scrollTop = 0;
  }
  const back = Object.assign(el("a.back", "← All requests"), {href: "#"});
  patch(detail, [back, ...(typeof content === "string" ? [el("p.empty", content)] : detailOf(content)).filter(Boolean)]);
  state.shown = content;
}

// wantedNumber follows the newest request unless one is chosen, or some of the one on show is selected.
function wantedNumber() {
  const selection = getSelection();
  const isBeingRead = !selection.isCollapsed && byId("detail").contains(selection.anchorNode);
  return chosen() ?? (isBeingRead ? state.shown?.number : null) ?? state.first;
}

// Asking the proxy

async function get(path) {
  const key = sessionStorage.getItem("key");
  // A header is bytes, which fetch takes as one character each.
  const headers = key ? {Authorization: `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`} : {};
  const response = await fetch(root + path, {headers, signal: AbortSignal.timeout(PATIENCE_MS)});
  if (!response.ok) throw Object.assign(new Error(response.statusText), {status: response.status});
  return response;
}

// fetchDetail returns a request, or else a sentence. One that has ended stays on show even after the proxy has let it go.
async function fetchDetail(number) {
  if (state.shown?.number === number && state.shown.status !== 0) return state.shown;
  if (number === null) return state.kept ? "No request matches." : "No chat request has come yet. Each shows here as it arrives.";
  try {
    return await (await get(`/requests/${number}`)).json();
  } catch (error) {
    if (error.status !== 404) throw error;
    const isOfEarlierRun = number / 1000 < Date.parse(state.started); // a number is a time in microseconds
    return isOfEarlierRun ? "This request is from before toolhoist last started, and is no longer kept." : "This request is no longer kept.";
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
  let notice = "";
  if (offline) {
    notice = state.heard ? `toolhoist has not answered since ${clock(state.heard)}. This is what it had then.` : "toolhoist does not answer.";
  } else if (state.restarted) {
    notice = `toolhoist restarted at ${clock(state.started)}, or another replica answers. The earlier requests are gone.`;
  }
  Object.assign(byId("notice"), {hidden: !notice, className: offline ? "bad" : "warn"});
  patch(byId("news"), [document.createTextNode(notice)]);
  byId("dismiss").hidden = offline;
}

// refresh drops the answers that a later call has overtaken.
async function refresh(withList = true) {
  clearTimeout(state.timer);
  const turn = ++state.turn;
  document.body.classList.toggle("chosen", chosen() !== null);
  try {
    if (withList) {
      const answer = await (await get(`/requests?brief=1&limit=${ALL_KEPT}&${filters()}`)).json();
      if (turn !== state.turn) return;
      state.restarted ||= state.started !== null && state.started !== answer.started;
      state.started = answer.started;
      state.heard = Date.now();
      showList(answer);
    }
    const content = await fetchDetail(wantedNumber());
    if (turn !== state.turn) return;
    showDetail(content);
    showLogin(false);
    showConnection(false);
  } catch (error) {
    if (turn !== state.turn) return;
    showConnection(error.status !== 401);
    if (error.status === 401) return showLogin(true);
  }
  if (!state.paused && !document.hidden) state.timer = setTimeout(refresh, POLL_MS);
}

byId("filters").oninput = event => {
  state.wholeId &&= event.target.id !== "search";
  history.replaceState(null, "", [location.pathname, filters().toString()].filter(Boolean).join("?"));
  refresh();
};
byId("list").onkeydown = moveInList;
byId("dismiss").onclick = () => {
  state.restarted = false;
  showConnection(false);
};
byId("live").onclick = () => {
  state.paused = !state.paused;
  refresh();
};
byId("login").onsubmit = event => {
  event.preventDefault();
  sessionStorage.setItem("key", byId("key").value.trim());
  byId("key").value = "";
  refresh();
};
window.onpopstate = () => { // which a link within the page causes too
  const before = filters().toString();
  readFilters();
  refresh(!state.paused || filters().toString() !== before);
};
document.onvisibilitychange = () => state.paused || refresh();

readFilters();
refresh();
