// An opponent who was added before the game began. Logging out clears this too.
const STORAGE_KEY = "next-opponent";
const MAX_AGE_MS = 12 * 60 * 60 * 1000; // an older entry is from another day's game

export function loadNextOpponent() {
  try {
    const { opponent, at: storedAt } = JSON.parse(localStorage.getItem(STORAGE_KEY));
    return Date.now() - storedAt < MAX_AGE_MS ? opponent : null;
  } catch {
    return null; // nothing is stored, or localStorage is unavailable
  }
}

export function storeNextOpponent(opponent) {
  if (opponent) localStorage.setItem(STORAGE_KEY, JSON.stringify({ opponent, at: Date.now() }));
  else localStorage.removeItem(STORAGE_KEY);
}

export function popNextOpponent() {
  const opponent = loadNextOpponent();
  if (opponent) storeNextOpponent(null);
  return opponent;
}
