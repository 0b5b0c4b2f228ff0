// Send all pending changes in one request, and retry with backoff until the server responds. A
// change is `{fields, label, …}`: `fields` is posted, and `label` names it to the player.
import { ChangeStore } from "./change_store.js";

const MAX_BATCH_SIZE = 100; // must match MAX_CHANGES_PER_REQUEST in idempotency.py
const TIMEOUT_MS = 15000;
const INITIAL_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 8000;
const DAY_MS = 24 * 60 * 60 * 1000;
const BAD_REQUEST_OUTCOME = { refusal: "The site could not read it." };

export class ChangeQueue {
  // `getRequestFields()` returns extra fields to post, and `onResponse(body, requestFields)`
  // receives the response. Without `onResponse`, the queue posts only when changes are pending.
  // `onUpdate()` is called whenever `pending`, `rejected` or `errorKind` may have changed.
  constructor({ name, url, getRequestFields = () => ({}), onResponse, onUpdate }) {
    Object.assign(this, { url, getRequestFields, onResponse, onUpdate });
    this.errorKind = ""; // or "offline", "denied", "serverError", "storageFull", "renderAborted"
    this.changes = new ChangeStore(name, ({ wasRemoved }) => {
      if (wasRemoved) this.refresh();
      else this.onUpdate();
    });
    addEventListener("online", () => this.run());
    addEventListener("pageshow", ({ persisted }) => persisted && this.refresh());
    document.addEventListener("visibilitychange", () => document.hidden || this.refresh());
    addEventListener(
      "beforeunload",
      (event) => this.changes.unstored.size && event.preventDefault(),
    );
  }

  get pending() {
    return this.changes.listAll().filter((change) => !change.refusal);
  }

  // Rejected changes stay in storage, with their text, until the player dismisses them.
  get rejected() {
    return this.changes.listAll().filter((change) => change.refusal);
  }

  push(change) {
    this.changes.add(change);
    this.run();
  }

  discard(changes) {
    for (const change of changes) this.changes.remove(change);
    this.refresh();
  }

  // Request the newest state, even if no change is pending.
  refresh() {
    this.needsRefresh = Boolean(this.onResponse);
    this.run();
  }

  // Resolves once no change is pending.
  run() {
    this.onUpdate();
    this.cancelSleep?.();
    if (!this.isRunning) this.drainPromise = this.sendUntilDone();
    return this.drainPromise;
  }

  // Resolves once no change is pending, or the next request has failed.
  waitForAttempt() {
    return Promise.race([
      this.run(),
      new Promise((resolve) => {
        this.onFailure = resolve;
      }),
    ]);
  }

  async sendUntilDone() {
    this.isRunning = true;
    try {
      for (let backoffMs = INITIAL_BACKOFF_MS; this.needsRefresh || this.pending.length;) {
        await this.sendBatch();
        this.onUpdate();
        if (this.errorKind) this.onFailure?.();
        if (this.errorKind) await this.sleep(backoffMs);
        backoffMs = this.errorKind ? Math.min(backoffMs * 2, MAX_BACKOFF_MS) : INITIAL_BACKOFF_MS;
      }
    } finally {
      this.isRunning = false;
    }
  }

  sleep(durationMs) {
    return new Promise((resolve) => {
      this.cancelSleep = resolve;
      setTimeout(resolve, durationMs);
    });
  }

  async sendBatch() {
    const batch = this.pending.slice(0, MAX_BATCH_SIZE);
    const requestFields = this.getRequestFields();
    const changes = JSON.stringify(batch.map(serializeChange));
    this.needsRefresh = false;
    const { status, body } = await postForm(this.url, { ...requestFields, changes });
    const isBadRequest = batch.length && (status === 400 || status === 413);
    this.errorKind = body || isBadRequest ? "" : classifyHttpError(status);
    if (!body && this.errorKind !== "denied") this.needsRefresh = Boolean(this.onResponse);
    if (this.errorKind) return;
    const sentIds = new Set(batch.map((change) => change.id));
    // Read the storage again: another tab may have removed changes, or logged out.
    for (const change of this.pending.filter(({ id }) => sentIds.has(id))) {
      const { refusal, code, clash } = body?.outcomes[change.id] ?? BAD_REQUEST_OUTCOME;
      if (refusal) this.changes.put({ ...change, refusal, code, clash });
      else this.changes.remove(change);
    }
    // A 503 has outcomes if the server stored the changes, but could not render the result.
    if (status === 503) this.errorKind = "renderAborted";
    else if (body) this.onResponse?.(body, requestFields);
  }
}

function serializeChange({ id, fields, order }) {
  return { ...fields, id, days_waited: String(Math.floor((Date.now() - order) / DAY_MS)) };
}

function classifyHttpError(status) {
  if (status === 403 || status === 404) return "denied";
  if (status === 507) return "storageFull";
  return status === 500 ? "serverError" : "offline";
}

async function postForm(url, fields) {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), TIMEOUT_MS);
  try {
    const response = await fetch(url, {
      method: "POST",
      headers: { "X-Builder": "1", "X-CSRFToken": getCsrfToken() },
      body: new URLSearchParams(fields),
      signal: controller.signal,
    });
    const { ok, status } = response;
    const body = ok || status === 503 ? await response.json() : null;
    return { status, body: ok || body?.outcomes ? body : null };
  } catch {
    return {}; // a network error, a timeout, or an HTML page, such as a captive portal's
  } finally {
    clearTimeout(timer);
  }
}

// Read the token from the cookie, because logging in from another tab invalidates the page's.
export function getCsrfToken() {
  return document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
}
