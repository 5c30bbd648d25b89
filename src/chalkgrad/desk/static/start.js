// The start of the page, and what a reload carries over.
"use strict";

// The field that had the focus before the reload: { id, value, start, end, item }. With no id, none had.
const left = JSON.parse(sessionStorage.getItem("chalkgrad-field"));
sessionStorage.removeItem("chalkgrad-field");
// What is typed before the field is back.
let typedEarly = left?.early ?? "";

addEventListener("keydown", (event) => {
  if (state.question || !left?.id || isInDialog() || event.ctrlKey || event.metaKey) return;
  if (event.key === "Backspace") typedEarly = typedEarly.slice(0, -1);
  else if ([...event.key].length === 1) typedEarly += event.key;
});

addEventListener("pagehide", () => {
  const field = document.activeElement;
  const { id, value, selectionStart: start, selectionEnd: end } = field.matches(FIELDS) ? field : {};
  const item = ui.editor.open ? { edited, text: ui.itemText.value, points: ui.itemPoints.value } : null;
  const kept = state.question ? { id, value, start, end, item, answer: state.answer?.id } : left && { ...left, early: typedEarly };
  sessionStorage.setItem("chalkgrad-field", JSON.stringify(kept));
  if (state.place) ask("leave", state.place, true).catch(() => {});
});
addEventListener("beforeunload", (event) => drafts.all().length && event.preventDefault());

/** Letters that were meant for a field must not act as commands. */
function returnToField() {
  // A browser that crashed has kept only the draft.
  if (!left && state.answer && currentMark().comment !== state.answer.comment) ui.comment.focus();
  if (left?.item) {
    editItem(left.item.edited.id);
    [edited, ui.itemText.value, ui.itemPoints.value] = [left.item.edited, left.item.text, left.item.points];
  }
  if (!left?.id || left.answer !== state.answer?.id) return;
  const field = ui[left.id];
  field.focus();
  if (field !== ui.comment) field.value = left.value;
  field.setSelectionRange(left.start, left.end);
  if (!typedEarly) return;
  field.setRangeText(typedEarly, field.selectionStart, field.selectionEnd, "end");
  field.dispatchEvent(new Event("input"));
}

async function openDesk(wanted) {
  const { course, assignments, styles } = await ask("overview");
  if (!ui.marker.value) await askName();
  drafts.prefix = `chalkgrad-draft/${course}/${document.body.dataset.login}/`;
  drafts.forgetOld();
  state.assignments = assignments;
  ui.codeStyles.textContent = styles;
  isOutOfTouch = false;
  await send().catch(report);
  await goToQuestion(placeFor(wanted.get("assignment"), wanted.get("question")), wanted.get("answer"));
}

async function start() {
  const { login } = document.body.dataset;
  const wanted = new URLSearchParams(location.hash.slice(1));
  // The address may hold Jupyter's token.
  history.replaceState(null, "", location.pathname + location.hash);
  ui.marker.value = login || localStorage.getItem("chalkgrad-marker") || "";
  ui.marker.disabled = !!login;
  ui.names.checked = false;
  await openDesk(wanted).catch(report);
  // If the gradebook is locked, the page opens when that is over.
  while (!state.question && isOutOfTouch) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    await openDesk(wanted).catch(report);
  }
  if (!state.question) return;
  returnToField();
  refreshIn(REFRESH_MS);
}

applyTheme();
start().catch(report);
