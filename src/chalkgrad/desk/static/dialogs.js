// What opens over the page: the marker's name, a rubric item, and a picture. No key marks while one is open.
"use strict";

const ZOOM_STEP = 1.5;
let edited = null; // The rubric item in the dialog: { id, old }.
let enlarged = null; // { picture, zoom }

function takeName(name) {
  ui.marker.value = name.trim().replace(/\s+/g, " ") || localStorage.getItem("chalkgrad-marker");
  localStorage.setItem("chalkgrad-marker", ui.marker.value);
}

/** Jupyter's token tells nobody apart, and the account that runs the server is the same for all. */
async function askName() {
  while (!ui.name.value.trim()) {
    ui.naming.showModal();
    await new Promise((resolve) => (ui.naming.onclose = resolve));
  }
  takeName(ui.name.value);
}
ui.nameForm.onsubmit = (event) => (event.preventDefault(), ui.naming.close());
ui.naming.oncancel = () => (ui.name.value = "");

function editItem(id) {
  const item = state.board.rubric.find((each) => each.id === id);
  edited = { id: id ?? newId(), old: item && { points: item.points, text: item.text } };
  ui.itemText.value = item?.text ?? sessionStorage.getItem("chalkgrad-item") ?? "";
  ui.itemPoints.value = item?.points ?? "";
  ui.itemRemove.hidden = !item;
  ui.itemNote.textContent = item ? `Answers that have it: ${item.uses}. Their marks change with it.` : "Every marker gets it, under the next number.";
  ui.editor.showModal();
}

async function saveItem(values) {
  const own = edited;
  try {
    await send();
    const { moved } = await ask("item", { ...state.place, ...own, new: values });
    await refresh();
    if (moved) say(ui.notice, `Marks that changed with the item: ${moved}.`);
    if (own !== edited) return;
    sessionStorage.removeItem("chalkgrad-item");
    ui.editor.close();
  } catch (error) {
    if (own !== edited || !ui.editor.open) return say(ui.notice, `The item is not saved. ${error.message}`);
    ui.itemNote.textContent = error.message;
    if (!error.isRefusal) return;
    await refresh();
    const item = state.board.rubric.find((each) => each.id === own.id);
    if (item) own.old = { points: item.points, text: item.text };
  }
}

ui.itemCancel.onclick = () => ui.editor.close();
ui.itemRemove.onclick = () => confirm("Remove this item from every answer that has it?") && saveItem(null).catch(report);
ui.itemText.oninput = () => edited.old || sessionStorage.setItem("chalkgrad-item", ui.itemText.value);
ui.itemForm.onsubmit = (event) => {
  event.preventDefault();
  const points = numberIn(ui.itemPoints.value);
  ui.itemNote.textContent = Number.isNaN(points) ? "The points must be a number." : "Saving…";
  if (!Number.isNaN(points)) saveItem({ points, text: ui.itemText.value }).catch(report);
};

/** At a zoom of 1 it fills the window. */
function enlarge(picture, zoom = 1) {
  if (!picture) return;
  enlarged = { picture, zoom: Math.min(Math.max(zoom, 1), ZOOM_STEP ** 6) };
  ui.large.src = picture.src;
  ui.large.style.width = ui.large.style.height = `${enlarged.zoom * 100}%`;
  if (!ui.viewer.open) ui.viewer.showModal();
}

function enlargeNext() {
  const pictures = [...ui.sheet.querySelectorAll("img")];
  enlarge(pictures[ui.viewer.open ? (pictures.indexOf(enlarged.picture) + 1) % pictures.length : 0]);
}

ui.larger.onclick = ui.large.onclick = () => enlarge(enlarged.picture, enlarged.zoom * ZOOM_STEP);
ui.smaller.onclick = () => enlarge(enlarged.picture, enlarged.zoom / ZOOM_STEP);
ui.nextPicture.onclick = ui.enlarge.onclick = enlargeNext;
ui.viewerClose.onclick = () => ui.viewer.close();
ui.desk.addEventListener("click", ({ target }) => target.matches(".prose img") && enlarge(target));
ui.viewer.onkeydown = (event) => {
  const button = { "+": ui.larger, "=": ui.larger, "-": ui.smaller, z: ui.nextPicture }[event.key.toLowerCase()];
  if (!button || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  button.click();
};
ui.editor.onclose = ui.viewer.onclose = () => document.activeElement.matches("button, dialog *") && document.activeElement.blur();
