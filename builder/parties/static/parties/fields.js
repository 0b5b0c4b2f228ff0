// The fields of a `data-live` form. Each is sent separately, with its previous value as a
// precondition.
const FIELD_SELECTOR = "[data-live] :is(input:not([type=hidden]), select, textarea)";

export class LiveFields {
  // `getOriginFields()` returns the tab id and the revisions that a change is based on.
  constructor(editor, queue, getOriginFields) {
    Object.assign(this, { queue, getOriginFields, drafts: new Map(), pendingFields: new Set() });
    const onField =
      (listener) =>
      ({ target }) =>
      target.closest("[data-live]") && listener(target);
    editor.addEventListener(
      "input",
      onField((field) => this.beginDraft(field)),
    );
    editor.addEventListener(
      "change",
      onField((field) => {
        this.beginDraft(field);
        this.sendDrafts();
      }),
    );
    editor.addEventListener(
      "focusout",
      onField(() => this.sendDrafts()),
    );
    // Leaving the page fires no `focusout` event.
    document.addEventListener("visibilitychange", () => document.hidden && this.sendDrafts());
    addEventListener("pagehide", () => this.sendDrafts());
  }

  // On a slow connection, the player may have typed before this script loaded.
  collectEarlyInput() {
    const editedFields = [...document.querySelectorAll(FIELD_SELECTOR)].filter(isEdited);
    for (const field of editedFields) this.drafts.set(field, this.createDraft(field));
    if (!editedFields.includes(document.activeElement)) this.sendDrafts();
  }

  hasLocalValue(field) {
    return this.drafts.has(field) || Boolean(this.findLastPendingChange(field));
  }

  // Show each field's pending value, as after a reload. Once it has none, show the stored value,
  // which a response does not set if it has not changed.
  showPendingValues() {
    const valuesBySlot = new Map(
      this.queue.pending.filter(({ overwrite }) => overwrite).map(({ slot, fields }) => [slot, fields]),
    );
    if (!valuesBySlot.size && !this.pendingFields.size) return;
    for (const field of document.querySelectorAll(FIELD_SELECTOR)) {
      if (this.drafts.has(field)) continue;
      const value = valuesBySlot.get(getSlot(field))?.[field.name];
      if (typeof value === "string") {
        this.pendingFields.add(field);
        if (field.value !== value) field.value = value;
      } else if (this.pendingFields.delete(field)) {
        field.value = field.form.elements[`was.${field.name}`].value;
      }
    }
  }

  beginDraft(field) {
    if (this.drafts.has(field)) return;
    this.drafts.set(field, this.createDraft(field));
    this.queue.onUpdate();
  }

  createDraft(field) {
    const renderedValue = field.form.elements[`was.${field.name}`].value;
    const baseValue = this.findLastPendingChange(field)?.fields[field.name] ?? renderedValue;
    return {
      baseValue,
      slot: getSlot(field),
      fields: { ...getTargetFields(field), ...this.getOriginFields() },
    };
  }

  sendDrafts() {
    if (!this.drafts.size) return;
    const drafts = [...this.drafts].map(([field, draft]) => ({ ...draft, field, value: field.value }));
    this.drafts.clear();
    for (const { field, value, baseValue, slot, fields } of drafts) {
      this.dismissInvalidValues(slot);
      if (value === baseValue) continue;
      const overwrite = { ...fields, [field.name]: value };
      this.queue.push({
        fields: { ...overwrite, [`was.${field.name}`]: baseValue },
        overwrite,
        slot,
        label: field.labels[0].firstChild.textContent.trim(),
        text: field.selectedOptions?.[0].text ?? value,
      });
    }
    this.queue.onUpdate();
  }

  // A field's new value replaces the notice about its last invalid one.
  dismissInvalidValues(slot) {
    for (const change of this.queue.rejected) {
      if (change.slot === slot && change.code === "invalid-form") this.queue.changes.remove(change);
    }
  }

  findLastPendingChange(field) {
    if (!field.closest("[data-live]")) return undefined;
    return this.queue.pending.filter((change) => change.slot === getSlot(field)).at(-1);
  }
}

function isEdited(field) {
  if (field.options) {
    return (
      field.selectedIndex !==
      Math.max(
        0,
        [...field.options].findIndex((option) => option.defaultSelected),
      )
    );
  }
  const stripLineBreaks = (text) => text.replace(/[\r\n]/g, ""); // an <input> drops line breaks
  return stripLineBreaks(field.value) !== stripLineBreaks(field.defaultValue);
}

function getTargetFields(field) {
  const { action, model } = field.form.elements;
  return { action: action.value, model: model?.value ?? "" };
}

function getSlot(field) {
  return `${field.name} ${getTargetFields(field).model}`;
}
