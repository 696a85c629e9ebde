// Escape closes the open menu, and gives the focus back to its heading.
addEventListener("keydown", (event) => {
  const menu = document.querySelector("details[name=menu][open]");
  if (event.key !== "Escape" || !menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

// The second half of a double click can land on the next page, where another button has moved up.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
});
