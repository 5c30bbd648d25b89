// Changing the mark. All of it happens at once, to the answer on the screen, and waits for no server.
"use strict";

let isOutOfTouch = false;

function report(error) {
  isOutOfTouch = !error.isRefusal;
  say(ui.notice, error.message + (isOutOfTouch && drafts.prefix ? " What you entered is kept in this browser, and is sent when that is over." : ""));
  if (state.question) drawMark();
}

function change(values) {
  if (!state.answer) return;
  const { applied, adjustment, comment, version, typed } = currentMark();
  drafts.put({ ...state.place, answer: state.answer.id, id: newId(), applied, adjustment, comment, version, typed, ...values });
  drawMark();
}

const giveMark = (applied, adjustment) => change({ applied, adjustment, typed: undefined });

function toggle(item) {
  if (!state.answer || !item) return;
  if (!isInRubric(item)) return say(ui.notice, "That item has been removed from the rubric.");
  const mark = currentMark(), others = mark.applied.filter((each) => each !== item && isInRubric(each));
  const applied = mark.applied.includes(item) ? others : [...others, item];
  // A mark that was only typed gives way to the rubric.
  giveMark(applied, mark.applied.length && applied.length ? mark.adjustment : null);
}

function giveFullMarks() {
  const applied = state.board.rubric.filter((item) => item.in_guide && item.points > 0).map((item) => item.id);
  const rest = rounded(Math.max(state.question.points - itemPoints({ applied }), 0));
  giveMark(applied, applied.length ? rest || null : rest);
}

/** What is no mark stays in the draft as it was typed, and keeps it from being saved. */
function typePoints(typed) {
  const points = numberIn(typed), mark = currentMark();
  if (!typed.trim()) giveMark(mark.applied, null);
  else if (points >= 0 && points <= state.question.points) giveMark(mark.applied.filter(isInRubric), rounded(points - itemPoints(mark)));
  else change({ typed });
}

function dropDraft() {
  drafts.setAside(state.answer.id);
  drawMark();
}

function restoreDraft(id) {
  if (!state.answer) return;
  drafts.restore(state.answer.id, id);
  drawMark();
}

function send() {
  return sendDrafts((sent, { version, summary, mark }) => {
    const { comment } = mark;
    if (state.answer?.id === sent.answer) Object.assign(state.answer, summary, mark, { version });
    const row = state.board.answers.find((each) => each.id === sent.answer);
    if (!row) return;
    Object.assign(row, summary);
    if (comment && !state.board.comments.includes(comment)) state.board.comments.unshift(comment);
    drawBoard();
  }).finally(() => state.question && drawMark());
}

/** Hands the draft over for sending. Returns whether the marker may move on. */
function commit() {
  const draft = state.answer && drafts.get(state.answer.id);
  if (!draft) return true;
  const problem = problemOf(draft);
  const isReady = !problem && draft.version === state.answer.version;
  drafts.put({ ...draft, marker: ui.marker.value, isReady, problem });
  drawMark();
  return isReady;
}

function problemOf(draft) {
  const { points, by_hand } = state.question;
  const sum = rounded(itemPoints(draft) + draft.adjustment);
  if (draft.typed) return `The mark must be a number from 0 to ${points}.`;
  if (draft.applied.some((id) => !isInRubric(id) && !state.answer.applied.includes(id))) return "An item that you ticked has been removed. Give the mark again.";
  if (draft.adjustment !== null && (sum < 0 || sum > points)) return `That comes to ${number(sum)}, and the mark must be from 0 to ${points}.`;
  if (scoreOf(draft) !== null && !by_hand && !draft.comment.trim()) return "Give the reason for changing an automatic mark.";
  return "";
}

/** An item keeps its key and its row while the tab stays on the question, reloads included, even once it is removed. */
function takeBoard(board) {
  const place = JSON.stringify(state.place);
  const kept = JSON.parse(sessionStorage.getItem("chalkgrad-keys"));
  const before = kept?.place === place ? kept.items : [];
  const now = (item) => board.rubric.find((each) => each.id === item.id);
  const added = board.rubric.filter((item) => !before.some((each) => each.id === item.id));
  const items = [...before.map((item) => now(item) ?? { ...item, isRemoved: true }), ...added];
  const news = before.flatMap((old, index) => {
    if (items[index].isRemoved && !old.isRemoved) return `Item ${index + 1} has been removed. The others keep their keys.`;
    return items[index].points !== old.points ? `Item ${index + 1} is now worth ${number(items[index].points)}.` : [];
  });
  if (news.length) say(ui.notice, news.join(" "));
  sessionStorage.setItem("chalkgrad-keys", JSON.stringify({ place, items }));
  Object.assign(state, { board, items });
}
