// The service worker. It caches only `SHELL`, which is the same for every diary, and no reply that needs a sign-in.
// The server puts `VERSION`, `SHELL` and static/outbox.js before this.

const ROOT = new URL(".", location).pathname.slice(0, -1);
const PREFIX = `recall:${ROOT}:`, CACHE = PREFIX + VERSION;
const OPENING_MS = 5000;
// These may take minutes, and a browser gives up on a worker sooner than on a page.
const SLOW_FORMS = /^\/(book|import)(\/|$)/;

const cached = (request) => caches.match(request, { cacheName: CACHE });
// A proxy answers so for a server that is down. Recall's own error pages have a policy, and words worth reading.
const isGatewayError = (reply) => reply.status >= 502 && !reply.headers.get("content-type")?.includes("json") && !reply.headers.get("content-security-policy")?.includes("trusted-types");

addEventListener("install", (event) => {
  const requests = SHELL.map((path) => new Request(ROOT + path, { redirect: "error" }));
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(requests)).then(() => skipWaiting()));
});

addEventListener("activate", (event) => {
  const stale = caches.keys().then((names) => names.filter((name) => name.startsWith(PREFIX) && name !== CACHE));
  event.waitUntil(stale.then((names) => Promise.all(names.map((name) => caches.delete(name)))).then(() => clients.claim()));
});

async function open(request, isStart) {
  const offline = await cached(`${ROOT}/offline`);
  if (!offline) return fetch(request);
  const online = fetch(request).then((reply) => (isGatewayError(reply) ? offline : reply), () => offline);
  // A signal too weak to answer must not keep the app from opening. Other pages may be slow to make.
  return isStart ? Promise.race([online, new Promise((resolve) => setTimeout(resolve, OPENING_MS, offline))]) : online;
}

// A form that cannot wait in the outbox stays on its page, with all that was typed: 204 makes the browser stay.
async function submit(request) {
  const reply = await fetch(request).catch(() => null);
  if (reply && !isGatewayError(reply)) return reply;
  new BroadcastChannel(`recall:${ROOT}`).postMessage({ unsent: request.referrer });
  return new Response(null, { status: 204 });
}

// The device's Share menu has no web page as its referrer.
const isFromOtherSite = ({ referrer }) => /^https?:/.test(referrer) && !referrer.startsWith(`${location.origin}/`);

// What is shared is only offered in the composer, since a site that hides its name looks like the Share menu here.
async function share(request) {
  const form = await request.clone().formData(), outbox = outboxAt(ROOT);
  const parts = ["title", "text", "url"].map((name) => String(form.get(name) ?? "").replaceAll("\r\n", "\n").trim());
  // Apps often repeat the title or the address in the text.
  const text = parts.filter((part, index) => part && (index === 1 || !parts[1].includes(part))).join("\n\n");
  const files = form.getAll("files").filter((file) => file.size);
  // The session may have lapsed unseen, and then it is not known who is sharing.
  const session = await fetch(`${ROOT}/outbox`, { signal: AbortSignal.timeout(OPENING_MS) }).catch(() => null);
  if (session?.redirected) await outbox.signOut({ lapsed: true });
  if (text || files.length) await outbox.add(await outbox.likelyWriter(), { text, files }, { shared: true });
  return Response.redirect(`${ROOT}/`, 303);
}

addEventListener("fetch", (event) => {
  const { request } = event, address = new URL(request.url), path = address.pathname.slice(ROOT.length);
  if (request.mode !== "navigate") {
    if (SHELL.includes(path + address.search)) event.respondWith(cached(request).then((found) => found ?? fetch(request)));
  } else if (request.method === "GET") {
    event.respondWith(open(request, path === "/" && !request.referrer));
  } else if (path === "/share") {
    if (!isFromOtherSite(request)) event.respondWith(share(request).catch(() => fetch(request)));
  } else if (request.referrer.startsWith(`${location.origin}${ROOT}/`) && !SLOW_FORMS.test(path)) {
    event.respondWith(submit(request));
  }
});
