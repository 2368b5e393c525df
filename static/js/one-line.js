// A <textarea rows="1"> behaves as an <input> does until its value has several lines. Shift+Enter starts a second.
const isOneLine = (box) => box.matches?.('textarea[rows="1"]') && !/\n/.test(box.value);

document.addEventListener("keydown", (event) => {
  const isPlainEnter = event.key === "Enter" && !event.shiftKey && !event.ctrlKey && !event.metaKey;
  if (!isPlainEnter || event.isComposing || event.defaultPrevented || !isOneLine(event.target)) return;
  event.preventDefault();
  event.target.closest("dialog form")?.requestSubmit();
});

// A cell that is copied from a spreadsheet ends in a line break.
document.addEventListener("paste", (event) => {
  const [, line] = event.clipboardData.getData("text/plain").match(/^(.+)[\r\n]+$/) ?? [];
  if (!line || !isOneLine(event.target)) return;
  event.preventDefault();
  document.execCommand("insertText", false, line); // Unlike setRangeText, it can be undone.
});
