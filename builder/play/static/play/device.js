// The service worker and the wake lock. Browsers offer both only over HTTPS or on localhost.

/** Resolves to whether the page will now load with no connection. */
export async function cacheForOffline(workerUrl) {
  const workers = navigator.serviceWorker;
  if (!workers) return false;
  try {
    // Offline, `register` fails, so fall back to the existing registration.
    const registration = await workers.register(workerUrl).catch(() => workers.getRegistration());
    if (!registration) return false;
    const { active } = await workers.ready;
    const { port1, port2 } = new MessageChannel();
    active.postMessage("keep", [port2]);
    return await new Promise((resolve) => {
      port1.onmessage = ({ data }) => resolve(data);
    });
  } catch {
    return false;
  }
}

let wakeLock = null;

export const isAwake = () => Boolean(wakeLock && !wakeLock.released);

/** The browser releases the lock whenever the page is hidden, so call this after every render. */
export async function setWakeLock(isRequested) {
  if (!isRequested) await wakeLock?.release();
  else if (!isAwake() && !document.hidden)
    wakeLock = await navigator.wakeLock?.request("screen").catch(() => null);
}
