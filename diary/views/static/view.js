// The MCP App's side of the protocol: JSON-RPC with the host, through postMessage.

const TOOL = "diary_show";
const KEY = "recall/view";
const main = document.querySelector("main");
const problem = document.querySelector(".problem");
const waiting = new Map();
let lastId = 0;
// The arguments of the model's call. Their secret goes with each of this view's own.
let asked = {};
// Counts what has been asked for, so that a slow answer cannot replace a later one.
let turn = 0;

const post = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
const request = (method, params) =>
  new Promise((resolve, reject) => {
    waiting.set(++lastId, { resolve, reject });
    post({ id: lastId, method, params });
  });
const call = (fields) =>
  request("tools/call", { name: TOOL, arguments: asked.secret ? { ...fields, secret: asked.secret } : fields });
const textOf = (result) => result.content?.find((block) => block.type === "text")?.text ?? "";

function complain(words) {
  problem.textContent = words;
  problem.hidden = !words;
  main.ariaBusy = false;
  if (!turn) main.replaceChildren();
}

function show(result) {
  if (result.isError) return complain(textOf(result));
  complain("");
  const html = result._meta?.[KEY]?.html;
  main.className = html ? "" : "verbatim";
  // The server has escaped the diary's text.
  main[html ? "innerHTML" : "textContent"] = html ?? textOf(result);
  loadPhotos();
}

async function loadPhotos() {
  for (const image of main.querySelectorAll("img[data-photo]")) {
    if (!image.isConnected) return;
    const result = await call({ action: "day", photo: Number(image.dataset.photo) }).catch(() => null);
    const address = result?._meta?.[KEY]?.photo;
    if (address) image.src = address;
    else image.parentNode.outerHTML = '<p class="quiet">This photo cannot be shown here.</p>';
  }
}

async function go(fields) {
  const mine = ++turn;
  main.ariaBusy = true;
  try {
    const result = await call(fields);
    if (mine === turn) show(result);
  } catch (error) {
    if (mine === turn) complain(`Recall did not answer: ${error.message}`);
  }
}

// The pages' styles follow the system's theme, and here the host's decides.
const darkRules = [...document.styleSheets[0].cssRules].filter((rule) => /color-scheme: dark/.test(rule.media?.mediaText));
function follow({ theme } = {}) {
  if (!theme) return;
  for (const rule of darkRules) rule.media.mediaText = theme === "dark" ? "all" : "not all";
  document.documentElement.style.colorScheme = theme;
}

const NOTICES = {
  "ui/notifications/tool-input": (params) => (asked = params.arguments ?? {}),
  // A host that drops `_meta` from the model's result may still hand it to the view's own call.
  "ui/notifications/tool-result": (result) => (show(result), result.isError || result._meta?.[KEY] || go(asked)),
  "ui/notifications/tool-cancelled": () => complain("The call was cancelled."),
  "ui/notifications/host-context-changed": follow,
};

addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== "2.0") return;
  if (!data.method) {
    waiting.get(data.id)?.[data.error ? "reject" : "resolve"](data.error ?? data.result);
    waiting.delete(data.id);
  } else if (data.id === undefined) NOTICES[data.method]?.(data.params ?? {});
  else if (["ping", "ui/resource-teardown"].includes(data.method)) post({ id: data.id, result: {} });
  else post({ id: data.id, error: { code: -32601, message: "Method not found" } });
});

main.addEventListener("click", async (event) => {
  const photo = event.target.closest(".shots button");
  if (photo) photo.ariaPressed = photo.ariaPressed !== "true";
  const link = event.target.closest("a[href]");
  if (!link) return;
  event.preventDefault();
  const address = link.getAttribute("href");
  if (!address.startsWith("#")) return request("ui/open-link", { url: address }).catch(() => {});
  await go(Object.fromEntries(new URLSearchParams(address.slice(1))));
  // The link has gone with the old content, and the keyboard's place would go with it.
  ((link.rel && main.querySelector(`a[rel="${link.rel}"]`)) || main).focus({ preventScroll: true });
});

const appInfo = { name: "Recall", version: "1" };
follow((await request("ui/initialize", { protocolVersion: "2026-01-26", appInfo, appCapabilities: {} })).hostContext);
post({ method: "ui/notifications/initialized" });
new ResizeObserver(() => {
  post({ method: "ui/notifications/size-changed", params: { height: Math.ceil(document.body.getBoundingClientRect().height) } });
}).observe(document.body);
