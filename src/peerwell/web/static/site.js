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

// A button with data-copy copies that text. A site on plain http has no clipboard, only a selection.
// In a form, it then sends the form.
addEventListener("click", async (event) => {
  const button = event.target.closest("button[data-copy]");
  if (!button || event.defaultPrevented) return;
  event.preventDefault();
  const status = button.parentElement.querySelector("[role=status]");
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
  } catch {
    status.innerText = button.dataset.copy;
    getSelection().selectAllChildren(status);
    if (!document.execCommand("copy")) {
      if (button.form) {
        button.textContent = "I have copied it myself";
        delete button.dataset.copy;
      }
      return;
    }
  }
  if (button.form) button.form.submit();
  else status.textContent = "Copied. Paste it into your reply on the forum.";
});
