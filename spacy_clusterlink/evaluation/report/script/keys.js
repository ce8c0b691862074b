// The keyboard. A control names its own key, in `aria-keyshortcuts`.

function pressControl(key) {
  const node = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (each) => each.ariaKeyShortcuts === key && !each.hidden,
  );
  if (node?.type === "search") node.focus();
  else node?.click();
  return Boolean(node);
}

/** Whether the key did something. */
function handleKey({ key, target, ctrlKey, metaKey, altKey, shiftKey, repeat }) {
  const inPanel = byId("panel").contains(target);
  if (key === "Escape" && inPanel) {
    (currentStop() ?? byId("search")).focus();
    return true;
  }
  if (target.matches("input:not([type=checkbox]), select")) return false;
  // Some keyboards need AltGr, which is reported as Ctrl and Alt, for "[" and "]".
  if ((ctrlKey || metaKey) && !altKey) return key === "z" && pressControl("u");
  const arrows = view === views.documents ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
  if (arrows.includes(key)) {
    if (altKey || shiftKey || !(stops.has(target) || target === byId("panel") || target === document.body))
      return false;
    step(key === arrows[0] ? -1 : 1);
    return true;
  }
  if ((key === "Enter" || key === " ") && stops.has(target)) {
    if (!standsFor(target, view.subject)) select(stops.get(target)[0]);
    byId("panel").focus();
    return true;
  }
  // A key that is held down must not decide one link after another.
  return "[]".includes(key) ? pressControl(key) : !repeat && !altKey && pressControl(key);
}
