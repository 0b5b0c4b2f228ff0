// A game holds its photos, to show them offline. Those that their owner has removed are dropped.
import * as storage from "./storage.js";

const KEYS_URL = "/photos/keys";

function removePhotoElement(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  template.content.querySelector(".face-photo")?.remove();
  return template.innerHTML;
}

function filterPhotos(setup, keys) {
  const entries = Object.entries(setup.photos);
  const removedUris = entries.filter(([key]) => !keys.includes(key)).map(([, uri]) => uri);
  const photos = Object.fromEntries(entries.filter(([key]) => keys.includes(key)));
  const removeFromCard = (_, value) => {
    if (!removedUris.includes(value?.photo)) return value;
    return { ...value, photo: "", html: removePhotoElement(value.html) };
  };
  // Cards are nested at several depths: a model's, its mount's, and those of its summons.
  return JSON.parse(JSON.stringify({ ...setup, photos }), removeFromCard);
}

export async function dropRemovedPhotos() {
  const storedKeys = Object.keys((await storage.loadGame())?.setup.photos ?? {});
  if (!storedKeys.length) return;
  const { keys } = await (await fetch(KEYS_URL)).json();
  if (storedKeys.every((key) => keys.includes(key))) return;
  await storage.updateGame((game) => {
    game.setup = filterPhotos(game.setup, keys);
    return game.history;
  });
  document.dispatchEvent(new Event("photos-removed"));
}
