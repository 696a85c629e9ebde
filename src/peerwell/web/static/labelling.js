// A key presses the button that names it. A held key must not label items unread.

let sent = false;
addEventListener("submit", () => { sent = true; });
addEventListener("pageshow", () => { sent = false; });

addEventListener("keydown", (event) => {
  if (sent || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // On some layouts, such as the French, the number row gives digits only with Shift.
  const key = /^Digit(\d)$/.exec(event.code)?.[1] ?? event.key.toLowerCase();
  const buttons = [...document.querySelectorAll("[aria-keyshortcuts]")];
  const button = buttons.find((each) => each.getAttribute("aria-keyshortcuts") === key);
  if (!button) return;
  event.preventDefault();
  button.click();
});
