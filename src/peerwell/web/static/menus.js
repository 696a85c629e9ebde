// Escape closes the open menu, and gives the focus back to its heading.

addEventListener("keydown", (event) => {
  const menu = document.querySelector("details[name=menu][open]");
  if (event.key !== "Escape" || !menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});
