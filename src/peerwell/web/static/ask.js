// Copies the message before the form records the request. A site on plain http has no clipboard.
const form = document.querySelector("form[data-copies]");
const warning = form?.querySelector("[role=alert]");

form?.addEventListener("submit", async (event) => {
  if (!warning.hidden) return;
  event.preventDefault();
  const message = document.getElementById(form.dataset.copies);
  try {
    await navigator.clipboard.writeText(message.textContent);
  } catch {
    getSelection().selectAllChildren(message);
    warning.hidden = document.execCommand("copy");
  }
  if (warning.hidden) form.submit();
});
