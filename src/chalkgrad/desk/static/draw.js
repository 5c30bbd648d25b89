// Puts the state on the page. innerHTML gets only what shown.py and `comment_html` made safe; all else is set as text.
"use strict";

const state = {
  assignments: [],
  place: null, // { assignment, question }
  question: null,
  board: { answers: [], rubric: [], markers: [], comments: [] },
  items: [], // The rubric by its keys, with the items that were removed meanwhile.
  answer: null,
  move: null, // The one that waits for the server.
  slowRequests: new Set(),
};
const COMMENTS_SHOWN = 5;
const ROW_HEIGHT = 26;
const ROWS_DRAWN = 30;

const rounded = (value) => Math.round(value * 1e6) / 1e6;
const number = (value) => String(Math.round(value * 100) / 100).replace("-", "−");
/** With a decimal point or a decimal comma. Anything else is NaN. */
const numberIn = (text) => (/^[-+−]?(\d+[.,]?\d*|[.,]\d+)$/.test(text.trim()) ? Number(text.replace(",", ".").replace("−", "-")) : NaN);
const when = (time) => new Date(time * 1000).toLocaleString([], {
  year: "numeric", month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short",
});
const waits = (answer) => ["unmarked", "review"].includes(answer.state);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Rebuilds a container only if what it shows has changed, so that a click in progress is not lost to a refresh. */
function fill(container, shown, build) {
  const signature = JSON.stringify(shown);
  if (container.signature !== signature) container.replaceChildren(...build());
  container.signature = signature;
}

function say(container, text) {
  container.textContent = text;
  container.hidden = !text;
}

/** What the form shows: the marker's draft, or else what is saved. */
const currentMark = () => drafts.get(state.answer.id) ?? state.answer;
const itemPoints = (mark) => state.board.rubric.reduce((sum, item) => sum + item.points * mark.applied.includes(item.id), 0);
const isInRubric = (id) => state.board.rubric.some((item) => item.id === id);

function scoreOf(mark) {
  if (!mark.applied.some(isInRubric)) return mark.adjustment;
  return Math.min(Math.max(rounded(itemPoints(mark) + (mark.adjustment ?? 0)), 0), state.question.points);
}

function stateText(answer) {
  if (answer.state === "automatic") return state.question.by_hand ? "blank: 0" : `automatic: ${number(answer.automatic)}`;
  if (answer.state === "unmarked") return answer.held_by ? `with ${answer.held_by}` : "unmarked";
  return `${answer.state === "review" ? "review: " : ""}${number(answer.score)} by ${answer.marker}`;
}

function drawChoices() {
  const { assignment, question } = state.place;
  const { questions } = state.assignments.find((each) => each.name === assignment);
  const options = (byHand) => questions.filter((each) => each.by_hand === byHand)
    .map((each) => new Option(each.name + (each.waiting ? ` (${each.waiting} left)` : ""), each.name));
  fill(ui.assignment, state.assignments.length, () => state.assignments.map((each) => new Option(each.name, each.name)));
  fill(ui.question, questions, () => [
    element("optgroup", { label: "Marked by hand" }, ...options(true)),
    element("optgroup", { label: "Marked automatically" }, ...options(false)),
  ]);
  ui.assignment.value = assignment;
  ui.question.value = question;
}

function drawQuestion() {
  const { question } = state;
  ui.asked.innerHTML = question.question;
  ui.model.innerHTML = question.model;
  ui.guide.innerHTML = question.guide;
  ui.rubricPart.hidden = !question.by_hand;
  ui.commentLabel.textContent = question.by_hand ? "Comment" : "Reason, which the student reads";
  ui.outOf.textContent = `/ ${number(question.points)}`;
  ui.opening.hidden = true;
  ui.desk.hidden = false;
}

function drawAnswer() {
  const { answer } = state;
  ui.sheet.hidden = ui.points.disabled = ui.comment.disabled = !answer;
  ui.finished.hidden = !!answer;
  if (!answer) return;
  ui.title.textContent = answer.name;
  const isBlank = state.question.by_hand && answer.automatic === 0;
  const parts = { answer: isBlank ? '<p class="soft">Left blank.</p>' : answer.html, earlier: answer.earlier, figures: answer.figures, files: answer.files };
  for (const [name, html] of Object.entries(parts)) {
    if (ui[name].shown !== html) ui[name].innerHTML = ui[name].shown = html;
  }
  ui.earlierCard.hidden = !answer.earlier;
  ui.figuresCard.hidden = !answer.figures;
  ui.filesCard.hidden = !answer.files;
  ui.enlarge.hidden = !ui.sheet.querySelector("img");
  ui.sheet.dataset.answer = answer.id;
}

function drawRubric(mark) {
  const { items } = state;
  fill(ui.rubric, items.map((item) => [item.id, item.points, item.text, item.isRemoved]), () => items.map((item, place) => element(
    "div", { className: "item" },
    element("button", { value: item.id, name: "toggle", disabled: !!item.isRemoved },
      place < 9 ? element("kbd", {}, place + 1) : "",
      element("b", { className: item.points < 0 ? "bad" : "good" }, (item.points > 0 ? "+" : "") + number(item.points)),
      element("span", { innerHTML: item.html })),
    item.isRemoved ? element("span", { className: "soft" }, "removed") : element("button", { value: item.id, name: "edit", className: "quiet" }, "Edit"),
  )));
  for (const button of ui.rubric.querySelectorAll("[name=toggle]")) button.ariaPressed = !button.disabled && mark.applied.includes(button.value);
}

function drawComments(mark) {
  const typed = mark.comment.split("\n").at(-1).toLowerCase().split(/\s+/);
  const offered = state.board.comments
    .filter((text) => !mark.comment.includes(text) && typed.every((word) => text.toLowerCase().includes(word)))
    .slice(0, COMMENTS_SHOWN);
  fill(ui.comments, offered, () => offered.map((text) => element("button", { className: "quiet", value: text, title: text }, text)));
}

function drawHistory(answer) {
  ui.historyCard.hidden = !answer?.history.length;
  fill(ui.history, [answer?.history, answer?.mark_id], () => (answer?.history ?? []).map((each) => element(
    "div", { className: "row" },
    element("span", { className: each.undone_by ? "soft" : "" },
      `${each.score === null ? "No mark" : number(each.score)} by ${each.marker}, ${when(each.time)}`,
      each.comment && `: “${each.comment}”`,
      each.undone_by ? ` (undone by ${each.undone_by}, ${when(each.undone_at)})` : ""),
    each.id === answer.mark_id ? element("button", { className: "quiet", value: each.id }, each.marker === ui.marker.value ? "Undo" : `Undo ${each.marker}’s`) : "",
  )));
}

function drawDropped(answer) {
  const dropped = answer ? drafts.dropped(answer.id).slice(0, COMMENTS_SHOWN) : [];
  fill(ui.dropped, dropped, () => dropped.map((draft, place) => element(
    "button", { className: "quiet", value: draft.id, title: draft.comment }, place ? "" : element("kbd", {}, "R"),
    " Bring back: ", [draft.typed ?? scoreOf(draft) ?? "no mark", draft.comment && `“${draft.comment}”`].filter((each) => each !== "").join(", "),
  )));
}

function drawWaiting() {
  const { move, slowRequests } = state;
  ui.desk.ariaBusy = !!move;
  const isWaiting = slowRequests.size || move?.hasIgnored;
  const keys = move && state.answer ? " Until it answers, keys give no marks. Esc stays on this answer." : "";
  say(ui.waiting, isWaiting ? `Waiting for the gradebook…${keys}` : "");
}

function drawMark() {
  const { answer } = state;
  const mark = answer ? currentMark() : { applied: [], adjustment: null, comment: "" };
  drawRubric(mark);
  drawComments(mark);
  drawHistory(answer);
  drawDrafts();
  drawDropped(answer);
  ui.points.ariaInvalid = !!mark.typed;
  if (document.activeElement !== ui.points) ui.points.value = mark.typed ?? scoreOf(mark) ?? "";
  if (ui.comment.value !== mark.comment) ui.comment.value = mark.comment;
  ui.points.placeholder = answer?.automatic ?? "";
  ui.adjusted.textContent = [
    answer && !state.question.by_hand && answer.score !== null && scoreOf(mark) === null ? "back to the automatic mark, without the reason" : "",
    mark.applied.length && mark.adjustment && !mark.typed ? `adjusted by ${number(mark.adjustment)}` : "",
    answer?.extra ? `plus ${number(answer.extra)} of extra credit` : "",
  ].filter(Boolean).join(", ");
  ui.clash.hidden = true;
  if (!answer) return;
  ui.state.textContent = stateText(answer) + (drafts.get(answer.id) ? " · yours is not saved yet" : "");
  say(ui.warning, [
    answer.state === "review" ? `${answer.earlier ? "Handed in again" : "Handed in again, or the question's points changed,"} after it was marked. Enter keeps the mark.` : "",
    answer.held_by ? `${answer.held_by} has this answer open.` : "",
  ].filter(Boolean).join(" "));
  const problem = mark.typed ? problemOf(mark) : mark.problem;
  ui.mine.hidden = mark.version === answer.version;
  if (mark.version !== answer.version) {
    const saved = `${stateText(answer)}${answer.comment && `, “${answer.comment}”`}`;
    ui.clashText.textContent = `This answer changed while you had it open. The gradebook has: ${saved}. Yours is above, and is not saved.`;
  } else {
    ui.clashText.textContent = `Not saved. ${problem}`;
  }
  ui.clash.hidden = mark.version === answer.version && !problem;
}

function drawDrafts() {
  const all = drafts.all();
  const onTheirWay = all.filter((draft) => draft.isReady).length;
  ui.saving.textContent = onTheirWay ? `Not saved yet: ${onTheirWay} to send` : all.length ? "Not saved yet: draft kept" : "All saved";
  ui.saving.className = all.length ? "unsaved" : "";
  const left = all.filter((draft) => !draft.isReady && draft.answer !== state.answer?.id);
  ui.unsent.hidden = !left.length;
  fill(ui.unsent, left.map((draft) => draft.answer), () => ["Not saved yet:", ...left.map((draft) => element(
    "button", { value: draft.answer }, `${draft.question}, answer ${draft.answer.slice(0, 5)}`,
  ))]);
}

const rowTexts = (answer) => [ui.names.checked ? answer.name : answer.id.slice(0, 5), answer.text, stateText(answer)];

function listed() {
  const wanted = ui.filter.value.toLowerCase();
  return state.board.answers.filter((each) => !wanted || rowTexts(each).join(" ").toLowerCase().includes(wanted));
}

/** Only the rows in sight exist: a thousand of them would slow down every frame. */
function drawList() {
  const answers = listed();
  ui.rows.style.height = `${answers.length * ROW_HEIGHT}px`;
  const first = Math.floor(ui.list.scrollTop / ROW_HEIGHT);
  const rows = answers.slice(first, first + ROWS_DRAWN).map((each) => [each.id, each.id === state.answer?.id, rowTexts(each)]);
  ui.rows.style.paddingTop = `${first * ROW_HEIGHT}px`;
  fill(ui.rows, rows, () => rows.map(([value, isCurrent, texts]) => element(
    "button", { value, ariaCurrent: isCurrent || null, style: `height: ${ROW_HEIGHT}px` }, ...texts.map((text) => element("span", {}, text)),
  )));
}

function drawPlaceInList() {
  const top = listed().findIndex((each) => each.id === state.answer?.id) * ROW_HEIGHT;
  const { scrollTop, clientHeight } = ui.list;
  if (top >= 0 && (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight)) ui.list.scrollTop = top - ROW_HEIGHT;
  drawList();
}

function drawBoard() {
  const { answers, markers } = state.board;
  const left = answers.filter(waits);
  const blank = state.question.by_hand ? answers.filter((each) => each.state === "automatic").length : 0;
  Object.assign(ui.bar, { max: answers.length || 1, value: answers.length - left.length });
  ui.progress.textContent = `${answers.length - left.length} of ${answers.length} done${blank ? `, ${blank} blank` : ""}`;
  ui.markersCard.hidden = !markers.length;
  fill(ui.markers, markers, () => markers.map((each) => element(
    "tr", {}, ...[each.name, each.count, each.mean.toFixed(2)].map((text) => element("td", {}, text)),
  )));
  const holders = [...new Set(left.map((each) => each.held_by).filter(Boolean))];
  ui.finished.textContent = !left.length
    ? "No answer to this question waits. Choose another question above, or open any answer from the list."
    : left.every((each) => each.held_by) ? `What is left is with ${holders.join(", ")}.` : `${left.length} left. Enter opens the next.`;
  state.assignments.find((each) => each.name === state.place.assignment)
    .questions.find((each) => each.name === state.place.question).waiting = left.length;
  if (document.activeElement !== ui.question) drawChoices();
  drawList();
}
