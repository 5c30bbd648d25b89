// Keys and buttons.
"use strict";

const FIELDS = "input:not([type=checkbox]), textarea";
const LINE_PIXELS = 60;

function reuseComment(text) {
  if (!state.answer) return;
  // The last line is what was typed to find it.
  change({ comment: [...currentMark().comment.split("\n").slice(0, -1), text].join("\n") });
  ui.comment.focus();
}

async function showNotebook() {
  const { id } = state.answer;
  ui.notebook.replaceChildren();
  const { html } = await ask("notebook", { ...state.place, answer: id });
  if (id !== state.answer?.id) return;
  ui.notebook.innerHTML = html;
  ui.notebook.querySelector(".here")?.scrollIntoView({ block: "end" });
}

/** The answer's column, or the page where that is one column. Sideways, the answer itself. */
function scrollAnswer(lines, pages = 0) {
  const pane = ui.work.clientHeight ? ui.work : document.scrollingElement;
  pane.scrollBy(0, lines * LINE_PIXELS + pages * 0.8 * pane.clientHeight);
}

const giveZero = () => giveMark([], 0);
// These change a mark or leave the answer, so they do nothing while the page is on its way to another.
const MARKING_KEYS = {
  enter: goToNext,
  f: () => state.question.by_hand && giveFullMarks(),
  0: giveZero,
  b: goBack,
  u: () => undo(),
  r: () => restoreDraft(),
  arrowleft: () => goTo(neighbour(-1)),
  arrowright: () => goTo(neighbour(1)),
};
for (let key = 1; key <= 9; key++) MARKING_KEYS[key] = () => toggle(state.items[key - 1]?.id);
const OTHER_KEYS = {
  c: () => ui.comment.focus(),
  p: () => (ui.points.focus(), ui.points.select()),
  a: () => state.question.by_hand && editItem(),
  w: () => (ui.whole.open = !!state.answer && !ui.whole.open),
  z: () => state.answer && enlargeNext(),
};
const SCROLLING_KEYS = {
  arrowdown: () => scrollAnswer(1),
  arrowup: () => scrollAnswer(-1),
  pagedown: () => scrollAnswer(0, 1),
  pageup: () => scrollAnswer(0, -1),
  " ": (event) => scrollAnswer(0, event.shiftKey ? -1 : 1),
  home: () => scrollAnswer(0, -1e4),
  end: () => scrollAnswer(0, 1e4),
  "shift+arrowleft": () => ui.answer.scrollBy(-LINE_PIXELS, 0),
  "shift+arrowright": () => ui.answer.scrollBy(LINE_PIXELS, 0),
};
const isInDialog = () => document.querySelector("dialog[open]");

addEventListener("keydown", (event) => {
  const { target } = event;
  if (!state.question || isInDialog() || event.isComposing) return;
  if (event.key === "Escape") return stay(), target.blur();
  // The digits' own keys count on layouts that need Shift for them.
  let key = /^Digit\d$/.test(event.code) ? event.code.at(-1) : event.key.toLowerCase();
  if (event.shiftKey && ["arrowleft", "arrowright"].includes(key)) key = `shift+${key}`;
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  const isSaving = key === "enter" && (target === ui.points || (target === ui.comment && !event.shiftKey));
  const isTheirs = target.matches(`${FIELDS}, select`) || (["enter", " "].includes(key) && target.matches("button, a, summary, input"))
    || (key in SCROLLING_KEYS && target.matches(".brief, .brief *"));
  const work = MARKING_KEYS[key] ?? OTHER_KEYS[key] ?? SCROLLING_KEYS[key];
  if (!work || (!isSaving && (hasModifier || isTheirs))) return;
  event.preventDefault();
  if (event.repeat && !key.startsWith("arrow") && !(key in SCROLLING_KEYS)) return;
  if (key in MARKING_KEYS && !isForThisAnswer(event)) return;
  work(event);
  // After a refusal the focus stays, so that what is typed to mend it gives no commands.
  if (isSaving && state.move) target.blur();
});
// Whoever starts typing means the answer that they can see, so it must not be taken away.
addEventListener("focusin", ({ target }) => state.question && target.matches(`${FIELDS}, dialog *`) && stay());
addEventListener("error", ({ message }) => say(ui.notice, `That did not work, and is not saved: ${message}`));

/** A button that was clicked gives up the focus, so that Enter goes on meaning "next". */
function onClick(container, work, isAllowed = () => true) {
  container.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (!button) return;
    if (event.detail) button.blur();
    if (isAllowed(event)) work(button);
  });
}
const onMarkingClick = (container, work) => onClick(container, work, isForThisAnswer);

onMarkingClick(ui.next, goToNext);
onMarkingClick(ui.back, goBack);
onMarkingClick(ui.undo, () => undo());
onMarkingClick(ui.history, (button) => undo(button.value));
onMarkingClick(ui.full, giveFullMarks);
onMarkingClick(ui.zero, giveZero);
onMarkingClick(ui.rubric, (button) => (button.name === "edit" ? editItem : toggle)(button.value));
onMarkingClick(ui.comments, (button) => reuseComment(button.value));
onMarkingClick(ui.dropped, (button) => restoreDraft(button.value));
onMarkingClick(ui.mine, () => (change({ version: state.answer.version }), goToNext()));
onMarkingClick(ui.theirs, dropDraft);
onClick(ui.add, () => editItem());
onClick(ui.list, (button) => goTo(button.value));
onClick(ui.unsent, (button) => move(async () => {
  const { assignment, question, answer, comment } = drafts.get(button.value);
  const isThere = await ask("look", { assignment, question, answer }).catch((error) => !error.isRefusal);
  return () => {
    if (isThere) return goToQuestion({ assignment, question }, answer);
    if (confirm(`This answer has left the gradebook. Discard your draft?\n\n${comment}`)) drafts.drop(answer);
    drawDrafts();
  };
}));
onClick(ui.theme, () => {
  localStorage.setItem("chalkgrad-theme", document.documentElement.className === "dark" ? "light" : "dark");
  applyTheme();
});

ui.comment.oninput = () => change({ comment: ui.comment.value });
ui.points.oninput = () => typePoints(ui.points.value);
ui.points.onblur = drawMark;
ui.filter.oninput = ui.list.onscroll = drawList;
ui.whole.ontoggle = () => ui.whole.open && showNotebook().catch(report);
ui.names.onchange = () => ((ahead = null), refreshIn(0));
ui.marker.onchange = () => (takeName(ui.marker.value), ui.marker.blur());
ui.assignment.onchange = ui.question.onchange = ({ target }) => {
  const place = placeFor(ui.assignment.value, target === ui.question ? ui.question.value : null);
  goToQuestion(place);
};
document.onvisibilitychange = ononline = () => refreshIn(0);

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
function applyTheme() {
  document.documentElement.className = localStorage.getItem("chalkgrad-theme") ?? (prefersDark.matches ? "dark" : "light");
}
prefersDark.onchange = applyTheme;

/** What was asked for if it exists, and else where the work is. */
function placeFor(assignment, question) {
  const { assignments } = state;
  const { name, questions } = assignments.find((each) => each.name === assignment)
    ?? assignments.findLast((each) => each.questions.some((one) => one.waiting)) ?? assignments.at(-1);
  const chosen = questions.find((each) => each.name === question) ?? questions.find((each) => each.by_hand && each.waiting)
    ?? questions.find((each) => each.by_hand) ?? questions[0];
  return { assignment: name, question: chosen.name };
}
