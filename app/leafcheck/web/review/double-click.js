// A double-click is one press. Its second click would land on whatever the first one opened, or
// repeat an action on what the first one left. Only a button marked data-repeats takes both.

export function ignoreSecondClicks() {
  let first = null;
  const guard = (event) => {
    const control = event.target.closest?.("a, button, input, label, select, summary");
    // `detail` counts the clicks in a row, and is 0 for a key.
    if (event.detail === 1 && event.type === "mousedown") first = control;
    if (event.detail < 2 || !control) return;
    if (control === first && !control.matches("button:not([data-repeats])")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  for (const type of ["mousedown", "click"]) addEventListener(type, guard, { capture: true });
}
