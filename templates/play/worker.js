// Cache the table's page and its static files for offline use, and nothing else. The network is
// tried first, so that an upgrade applies at once.
/* beautify ignore:start */
const SITE = {{ site|safe }};
/* beautify ignore:end */
const CACHE_NAME = `table-${SITE.release}`;
const CACHED_URLS = [SITE.game, SITE.noConnection, ...SITE.files];
// A venue's Wi-Fi more often hangs than fails.
const TIMEOUT_MS = 3000;
// The open pages of this release. Only they are served from the cache, so releases never mix.
const currentClientIds = new Set();
// Safari before 16 has no `resultingClientId`, so one placeholder id stands for the latest page.
const LATEST_PAGE = "latest";
const getClientId = (navigation) => navigation.resultingClientId || LATEST_PAGE;

self.addEventListener("install", (event) => {
  event.waitUntil(fillCache().then(() => self.skipWaiting()));
});

self.addEventListener("activate", (event) => {
  event.waitUntil(deleteCaches((name) => name !== CACHE_NAME).then(() => self.clients.claim()));
});

// The table sends a message each time it opens, because logging out empties the cache.
self.addEventListener("message", (event) => {
  const postResult = (isCached) => event.ports[0]?.postMessage(isCached);
  event.waitUntil(fillCache().then(() => postResult(true), () => postResult(false)));
});

self.addEventListener("fetch", (event) => {
  const { request } = event;
  const url = new URL(request.url);
  if (url.origin !== location.origin) return;
  if (request.method !== "GET") {
    // Another site can post this form too. The server rejects that request, so ignore it here.
    const isSameOrigin = request.referrer.startsWith(`${location.origin}/`);
    if (request.method === "POST" && url.pathname === SITE.logOut && isSameOrigin) event.waitUntil(clearStoredData());
  } else if (request.mode === "navigate") {
    currentClientIds.delete(LATEST_PAGE);
    event.respondWith(url.pathname === SITE.game ? handleGameNavigation(event) : handleOtherNavigation(event));
  } else if (currentClientIds.has(event.clientId) || currentClientIds.has(LATEST_PAGE)) {
    event.respondWith(matchCache(request.url).then((cachedResponse) => cachedResponse ?? fetch(request)));
  } else if (SITE.files.includes(url.pathname + url.search) && !url.search) {
    // An imported module has no version in its URL, so the browser's own copy may be old.
    event.respondWith(fetch(request, { cache: "no-cache" }));
  }
});

async function fillCache() {
  const cache = await caches.open(CACHE_NAME);
  if ((await cache.keys()).length === CACHED_URLS.length) return;
  await cache.addAll(CACHED_URLS.map((url) => new Request(url, { cache: "reload" })));
}

async function deleteCaches(shouldDelete) {
  const names = (await caches.keys()).filter((name) => name.startsWith("table-"));
  await Promise.all(names.filter(shouldDelete).map((name) => caches.delete(name)));
}

// The database and the channel are those of static/play/storage.js.
async function clearStoredData() {
  const deleteRequest = indexedDB.deleteDatabase("table");
  await new Promise((resolve) => { deleteRequest.onsuccess = deleteRequest.onerror = resolve; });
  new BroadcastChannel("table").postMessage(null);
  await deleteCaches(() => true);
}

const matchCache = (url) => caches.match(url, { cacheName: CACHE_NAME, ignoreVary: true });

async function awaitWithTimeout(responsePromise) {
  const timeout = new Promise((resolve) => setTimeout(resolve, TIMEOUT_MS));
  const response = await Promise.race([responsePromise.catch(() => undefined), timeout]);
  return response?.status < 400 ? response : undefined;
}

async function loadCachedPage(event, url) {
  const page = await matchCache(url);
  if (page) currentClientIds.add(getClientId(event));
  return page;
}

async function handleGameNavigation(event) {
  const responsePromise = fetch(event.request);
  const page = await awaitWithTimeout(responsePromise);
  if (page?.headers.get("Table-Release") === SITE.release) currentClientIds.add(getClientId(event));
  return page ?? (await loadCachedPage(event, SITE.game)) ?? responsePromise;
}

async function handleOtherNavigation(event) {
  try {
    return await fetch(event.request);
  } catch {
    return (await loadCachedPage(event, SITE.noConnection)) ?? Response.error();
  }
}
