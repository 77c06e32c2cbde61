// Keeps the board current. Each change arrives on the stream as a row for "Latest", and the
// panels are then asked for again. The server draws both.

import { morph } from "./morph.js";
import { setServerTime, wordTimes } from "./times.js";

const BETWEEN_DRAWINGS_MS = 400;
// Rows that come faster than this are added together, with one layout for all of them.
const BETWEEN_ROWS_MS = 60;
const POLL_MS = 3000;
// Presence fades without any event.
const REDRAW_MS = 30_000;
// The server sends a keepalive every 25 s.
const SILENCE_MS = 35_000;
const RETRY_MS = { first: 500, longest: 5000, whenFull: 10_000 };
const STATES = {
  live: ["Live", "good"],
  polling: ["Polling", "info"],
  lost: ["Reconnecting", "warn"],
  ended: ["Stopped", "bad"],
};

const board = document.querySelector("#board");
const panels = board.firstElementChild;
const { room } = board.dataset;

let state, source, streamTimer, redrawTimer;
let retryMs = RETRY_MS.first;
let isDrawing = false;
let isStale = false;
let isAdding = false;
let waitingRows = [];

const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

function show(next) {
  if (state === next || state === "ended") return;
  state = next;
  const [text, tone] = STATES[state];
  Object.assign(document.querySelector("#connection"), { textContent: text, className: `badge ${tone}` });
  for (const note of document.querySelectorAll("[data-when]")) note.hidden = note.dataset.when !== state;
  scheduleRedraw();
}

function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  wordTimes(template.content);
  return [...template.content.children];
}

function addRows(list, rows) {
  const known = new Set([...list.children].map((row) => row.dataset.key));
  list.prepend(...rows.filter((row) => !known.has(row.dataset.key)));
  while (list.children.length > list.dataset.most) list.lastElementChild.remove();
}

async function addWaitingRows() {
  if (isAdding) return;
  isAdding = true;
  while (waitingRows.length) {
    const list = panels.querySelector("#latest");
    addRows(list, parse(waitingRows.slice(-list.dataset.most).reverse().join("")));
    waitingRows = [];
    await pause(BETWEEN_ROWS_MS);
  }
  isAdding = false;
}

function draw(fresh) {
  // Rows that came on the stream while this was being drawn.
  const newer = [...panels.querySelector("#latest").children].filter(
    (row) => Number(row.dataset.key) > Number(fresh.dataset.lastId),
  );
  if (state === "live") addRows(fresh.querySelector("#latest"), newer.map((row) => row.cloneNode(true)));
  const focused = document.activeElement;
  morph(panels, fresh);
  if (document.activeElement !== focused) focused.focus({ preventScroll: true });
}

async function fetchPanels() {
  const signal = AbortSignal.timeout(SILENCE_MS);
  const answer = await fetch(`${room}/panels${location.search}`, { redirect: "manual", signal });
  if (answer.type === "opaqueredirect" || [403, 404, 410].includes(answer.status)) return end();
  if (!answer.ok) throw new Error(`status ${answer.status}`);
  const [fresh] = parse(await answer.text());
  setServerTime(Number(fresh.dataset.now));
  await pause(0); // rows and keys get a turn between the two larger steps
  draw(fresh);
}

async function redraw() {
  isStale = true;
  if (isDrawing) return;
  isDrawing = true;
  while (isStale && !document.hidden && state !== "ended") {
    isStale = false;
    await fetchPanels().catch(lose);
    await pause(BETWEEN_DRAWINGS_MS);
  }
  isDrawing = false;
  scheduleRedraw();
}

function scheduleRedraw() {
  clearTimeout(redrawTimer);
  // While the stream is lost this still works behind a proxy that holds streams back.
  redrawTimer = setTimeout(redraw, state === "live" ? REDRAW_MS : POLL_MS);
}

function reconnectIn(milliseconds) {
  source.close();
  clearTimeout(streamTimer);
  if (state !== "ended") streamTimer = setTimeout(connect, milliseconds);
}

function lose() {
  show("lost");
  reconnectIn(retryMs * (0.5 + Math.random()));
  retryMs = Math.min(2 * retryMs, RETRY_MS.longest);
}

function end() {
  show("ended");
  reconnectIn();
}

function expectMore() {
  clearTimeout(streamTimer);
  streamTimer = setTimeout(lose, SILENCE_MS);
}

const onMessage = {
  hello({ last_id }) {
    const missedSome = state === "lost" || last_id !== Number(panels.dataset.lastId);
    retryMs = RETRY_MS.first;
    show("live");
    if (missedSome) redraw();
  },
  change({ row }) {
    if (row) waitingRows.push(row);
    addWaitingRows();
    redraw();
  },
  full() {
    show("polling");
    reconnectIn(RETRY_MS.whenFull);
  },
  close({ code }) {
    if (code >= 4000) end();
    else lose();
  },
};

function connect() {
  source = new EventSource(`${room}/stream`);
  source.onerror = lose;
  source.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    expectMore();
    onMessage[message.type]?.(message);
  };
  expectMore();
}

document.addEventListener("visibilitychange", () => isStale && redraw());
addEventListener("offline", lose);
// A page that the browser keeps for its Back button must not keep a stream.
addEventListener("pagehide", () => reconnectIn(RETRY_MS.first));
connect();
scheduleRedraw();
