// Moving between answers and questions, and keeping up with what others do.
"use strict";

const REFRESH_MS = 5000;
// After a long wait, the keys that follow at once were meant for the answer before.
const GLANCE_MS = 400;
let ahead = null; // The next answer, claimed and fetched while this one is read: { promise, answer }.
let visited = [];
let shownAt = 0;
let refreshTimer;

/**
 * `work` asks the server, and returns a function that shows what came. That is called only if the marker still wants it.
 * Nothing is ever queued behind a move: until it ends, the page takes no marks.
 */
async function move(work) {
  const own = (state.move = { began: performance.now() });
  drawWaiting();
  try {
    const arrive = await work();
    if (state.move !== own) return;
    arrive?.();
    if (arrive && performance.now() - own.began > SLOW_MS) shownAt += GLANCE_MS;
  } catch (error) {
    report(error);
  } finally {
    if (state.move === own) stay();
  }
}

/** Gives up the move, so that the answer on the screen stays there. */
function stay() {
  state.move = null;
  drawWaiting();
  if (state.question) drawChoices();
}

/** Whether a key or a click can be meant for the answer on the screen. If not, the page says so. */
function isForThisAnswer(event) {
  if (state.move) {
    state.move.hasIgnored ||= !event.repeat;
    drawWaiting();
  } else if (event.timeStamp < shownAt && !event.repeat) {
    say(ui.notice, "This answer had only just appeared, so that did nothing.");
  }
  return !state.move && event.timeStamp >= shownAt;
}

function holding(place = state.place) {
  const unsent = drafts.all().filter((draft) => draft.question === place.question && draft.assignment === place.assignment);
  const open = place === state.place ? [state.answer?.id, ahead?.answer?.id] : [];
  return [...open, ...unsent.map((draft) => draft.answer)].filter(Boolean);
}

function show(answer, isGoingBack = false) {
  if (state.answer && state.answer.id !== answer?.id && !isGoingBack) visited.push(state.answer.id);
  state.answer = answer?.id ? answer : null;
  history.replaceState(null, "", `${location.pathname}#${new URLSearchParams({ ...state.place, answer: state.answer?.id ?? "" })}`);
  if (!isOutOfTouch) say(ui.notice, state.move?.hasIgnored ? "What you pressed while the page was waiting did nothing." : "");
  document.activeElement.blur();
  ui.whole.open = false;
  drawAnswer();
  drawMark();
  drawPlaceInList();
  ui.work.scrollTop = 0;
  if (ui.answerCard.getBoundingClientRect().top < 0) ui.answerCard.scrollIntoView();
  shownAt = performance.now();
  ahead = null;
  if (state.answer && waits(state.answer)) {
    const own = (ahead = {});
    own.promise = ask("next", { ...state.place, after: answer.id, holding: holding(), early: true })
      .then((reply) => (own.answer = reply), () => null);
  }
}

function goToNext() {
  const { answer, place } = state;
  if (answer?.state === "review" && !drafts.get(answer.id)) change({});
  if (!commit()) return ui.clash.scrollIntoView({ block: "center" });
  const sent = send();
  sent.catch(report);
  move(async () => {
    const fetched = await ahead?.promise;
    if (fetched?.id) return () => show(fetched);
    await sent;
    // It was refused, and the page shows why.
    if (answer && drafts.get(answer.id)) return refresh().then(() => ui.clash.scrollIntoView({ block: "center" }));
    if (answer && !state.question.by_hand && !state.board.answers.some(waits)) return opened(neighbour(1));
    const next = await ask("next", { ...place, after: answer?.id ?? "", holding: holding().filter((id) => id !== answer?.id) });
    if (!next.id) await refresh();
    return () => show(next);
  });
}

/** Before any move but the one to the next answer. A draft that cannot be saved stays in the list of those. */
async function leaveAnswer() {
  commit();
  await Promise.all([send().catch(report), ahead?.promise]);
}

async function opened(answer, isGoingBack = false) {
  await leaveAnswer();
  const found = await ask("open", { ...state.place, answer });
  return () => {
    if (isGoingBack) visited.pop();
    show(found, isGoingBack);
  };
}

function neighbour(by) {
  const answers = listed();
  return (answers[answers.findIndex((each) => each.id === state.answer?.id) + by] ?? state.answer)?.id;
}

const goTo = (answer, isGoingBack) => answer && move(() => opened(answer, isGoingBack));
const goBack = () => goTo(visited.at(-1), true);

/** Takes back the draft if there is one, and else the mark that is named, or the marker's last. */
function undo(id) {
  const draft = state.answer && drafts.get(state.answer.id);
  if (draft && !draft.isReady && !id) return dropDraft();
  move(async () => {
    const own = state.move;
    await Promise.all([send(), ahead?.promise]);
    if (own !== state.move) return;
    const undone = await ask("undo", { ...state.place, id, answer: state.answer?.id });
    const tell = () => say(ui.notice, `The last mark of ${undone.name} is undone.`);
    refreshIn(0);
    tell();
    return () => (show(undone), tell());
  });
}

const goToQuestion = (place, answer) => move(async () => {
  if (state.place) {
    await leaveAnswer();
    await ask("leave", state.place);
  }
  const [question, board] = await Promise.all([ask("question", place), ask("board", place)]);
  const start = board.answers.find((each) => each.id === answer) ?? (question.by_hand || board.answers.some(waits) ? null : board.answers[0]);
  const first = await (start ? ask("open", { ...place, answer: start.id }) : ask("next", { ...place, holding: holding(place) }));
  return () => {
    Object.assign(state, { place, question, answer: null });
    visited = [];
    takeBoard(board);
    drawQuestion();
    drawBoard();
    show(first);
  };
});

async function refresh() {
  const { place } = state;
  await send();
  await ahead?.promise;
  const { answer } = state;
  const board = await ask("board", { ...place, holding: holding() });
  if (place !== state.place) return;
  if (isOutOfTouch) say(ui.notice, "");
  isOutOfTouch = false;
  takeBoard(board);
  const row = (each) => board.answers.find((other) => other.id === each?.id);
  // After a long pause its claim may have passed to someone else.
  if (row(ahead?.answer) && (row(ahead.answer).held_by || !waits(row(ahead.answer)))) ahead = null;
  drawBoard();
  drawMark();
  if (!answer || answer !== state.answer) return;
  const { version } = answer;
  const fresh = await ask("look", { ...place, answer: answer.id });
  if (answer !== state.answer || answer.version !== version) return;
  if (fresh.version !== version) say(ui.notice, "This answer, or its mark, has just changed.");
  state.answer = fresh;
  drawAnswer();
  drawMark();
}

function refreshIn(delay) {
  clearTimeout(refreshTimer);
  refreshTimer = setTimeout(async () => {
    refreshIn(PATIENCE_MS);
    const own = refreshTimer;
    // A page that nobody looks at lets its claims run out.
    if (state.place) await (document.hidden ? send() : refresh()).catch(report);
    if (own === refreshTimer) refreshIn(REFRESH_MS);
  }, delay);
}
