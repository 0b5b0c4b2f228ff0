// The changes that the server has not acknowledged, in localStorage and shared by all tabs. Each
// has its own key, so two tabs never overwrite one another. Logging out clears them.

const KEY_PREFIX = "eldfall.waiting";

function listKeys() {
  try {
    return Object.keys(localStorage);
  } catch {
    return []; // storage is forbidden
  }
}

export function listQueueNames() {
  const keys = listKeys().filter((key) => key.startsWith(`${KEY_PREFIX} `));
  return [...new Set(keys.map((key) => key.split(" ")[1]))];
}

export class ChangeStore {
  constructor(name, onExternalChange) {
    this.prefix = `${KEY_PREFIX} ${name} `;
    this.unstored = new Map(); // storage can be full or forbidden
    addEventListener("storage", ({ key, newValue }) => {
      if (key === null || key.startsWith(this.prefix))
        onExternalChange({ wasRemoved: newValue === null });
    });
  }

  // Return the changes, oldest first.
  listAll() {
    const changes = new Map(this.listStored().map((change) => [change.id, change]));
    return [...new Map([...changes, ...this.unstored]).values()].sort((a, b) => a.order - b.order);
  }

  listStored() {
    try {
      const keys = listKeys().filter((key) => key.startsWith(this.prefix));
      return keys.map((key) => JSON.parse(localStorage.getItem(key))).filter(Boolean);
    } catch {
      return [];
    }
  }

  // Ignore a change whose id is already stored, so that it keeps its order and its rejection.
  add(change) {
    const changes = this.listAll();
    if (changes.some(({ id }) => id === change.id)) return;
    const order = Math.max(Date.now(), (changes.at(-1)?.order ?? 0) + 1);
    this.put({ ...change, id: change.id ?? generateId(), order });
  }

  put(change) {
    try {
      localStorage.setItem(this.prefix + change.id, JSON.stringify(change));
    } catch {
      this.unstored.set(change.id, change);
    }
  }

  remove(change) {
    this.unstored.delete(change.id);
    try {
      localStorage.removeItem(this.prefix + change.id);
    } catch {
      // It was never stored.
    }
  }
}

export function generateId() {
  return crypto.getRandomValues(new Uint32Array(3)).join("-");
}
