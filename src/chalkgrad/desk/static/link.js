// The link to the server, and the drafts: all that a marker has entered stays in the browser until the server has it.
"use strict";

// In an LMS's frame a browser may deny the page its storage. What it keeps then lasts until it is reloaded.
for (const name of ["localStorage", "sessionStorage"]) {
  try {
    window[name].length;
  } catch {
    const methods = {
      getItem(key) { return this[key] ?? null; },
      setItem(key, value) { this[key] = String(value); },
      removeItem(key) { delete this[key]; },
    };
    Object.defineProperty(window, name, { value: Object.create(methods) });
  }
}

const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((element) => [element.id, element]));
const newId = () => [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
// A duplicated tab inherits sessionStorage, so the id lies there only while the page is reloading.
const tab = sessionStorage.getItem("chalkgrad-tab") ?? newId();
sessionStorage.removeItem("chalkgrad-tab");
addEventListener("pagehide", () => sessionStorage.setItem("chalkgrad-tab", tab));

const PATIENCE_MS = 60_000;
const SLOW_MS = 1000;
const DROPPED_KEPT_MS = 7 * 24 * 3600_000;

/** Throws an Error whose `isRefusal` says that sending the same again is of no use. */
async function ask(action, body = {}, keepalive = false) {
  let response;
  const request = {};
  const timer = setTimeout(() => (state.slowRequests.add(request), drawWaiting()), SLOW_MS);
  try {
    response = await fetch(`api/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-XSRFToken": document.body.dataset.xsrf },
      body: JSON.stringify({ tab, marker: ui.marker.value, names: ui.names.checked, ...body }),
      signal: AbortSignal.timeout(PATIENCE_MS),
      keepalive,
    });
    if (response.ok) return await response.json();
  } catch {
    throw new Error("The server cannot be reached.");
  } finally {
    clearTimeout(timer);
    state.slowRequests.delete(request);
    drawWaiting();
  }
  if (response.status === 403) throw new Error("Your login has run out, or may not write here. Reload the page.");
  const { message } = await response.json().catch(() => ({ message: `The server answered ${response.status}.` }));
  throw Object.assign(new Error(message), { isRefusal: [400, 409].includes(response.status) });
}

// A draft is a `save` request, with `isReady` once the marker has moved on and `problem` if it was refused.
// Each has its own key, so that two tabs never write over each other's.
const drafts = {
  prefix: null,
  get: (answer) => JSON.parse(localStorage.getItem(drafts.prefix + answer)),
  put: (draft) => localStorage.setItem(drafts.prefix + draft.answer, JSON.stringify(draft)),
  drop: (answer) => localStorage.removeItem(drafts.prefix + answer),
  all: () => storedUnder(drafts.prefix),

  // Those that the marker dropped, the latest first.
  dropped: (answer = "") => storedUnder(`dropped-${drafts.prefix}${answer}`).sort((one, other) => other.droppedAt - one.droppedAt),
  droppedKey: (draft) => `dropped-${drafts.prefix}${draft.answer}/${draft.id}`,
  setAside(answer) {
    const draft = drafts.get(answer);
    if (draft) localStorage.setItem(drafts.droppedKey(draft), JSON.stringify({ ...draft, droppedAt: Date.now() }));
    drafts.drop(answer);
  },
  restore(answer, id) {
    const draft = drafts.dropped(answer).find((each) => !id || each.id === id);
    if (!draft) return;
    drafts.setAside(answer);
    drafts.put({ ...draft, id: newId(), isReady: false });
    localStorage.removeItem(drafts.droppedKey(draft));
  },
  forgetOld() {
    for (const draft of drafts.dropped()) if (Date.now() - draft.droppedAt > DROPPED_KEPT_MS) localStorage.removeItem(drafts.droppedKey(draft));
  },
};

function storedUnder(prefix) {
  return Object.keys(localStorage).filter((key) => key.startsWith(prefix)).map((key) => JSON.parse(localStorage.getItem(key)));
}

async function sendDraft(sent, onSaved) {
  try {
    const reply = await ask("save", sent);
    const latest = drafts.get(sent.answer);
    if (latest?.id === sent.id) drafts.drop(sent.answer);
    else if (latest) drafts.put({ ...latest, version: reply.version });
    onSaved(sent, reply);
  } catch (error) {
    if (!error.isRefusal) throw error;
    const latest = drafts.get(sent.answer);
    if (latest?.id === sent.id) drafts.put({ ...latest, isReady: false, problem: error.message });
  }
}

let sending = Promise.resolve();

/** One run at a time. A draft that cannot be sent yet holds up no other. */
function sendDrafts(onSaved) {
  sending = sending.catch(() => {}).then(async () => {
    let failure;
    for (const draft of drafts.all().filter((each) => each.isReady)) {
      await sendDraft(draft, onSaved).catch((error) => (failure = error));
    }
    if (failure) throw failure;
  });
  return sending;
}
