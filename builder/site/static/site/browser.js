// Runs before every other script, and is written so that any browser can read it.

// These three came with Safari 15.4. Without them, pages keep to their plain forms.
if (!(window.structuredClone && window.BroadcastChannel && window.HTMLDialogElement)) {
  document.documentElement.classList.add("old-browser");
}

// Safari has this from 16.
if (!HTMLFormElement.prototype.requestSubmit) {
  HTMLFormElement.prototype.requestSubmit = function(submitter) {
    if (submitter) return submitter.click();
    var button = this.appendChild(document.createElement("button"));
    button.hidden = true;
    button.click();
    this.removeChild(button);
  };
}
