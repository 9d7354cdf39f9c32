// Drafts and shortcuts. Every page works without this.

const secret = document.body.dataset.draftKey;
const MOST_BYTES = 1_000_000;

const namesIn = (storage, prefix) => Object.keys(storage).filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));

// Drafts are encrypted with a key that only pages of the same level carry. A page on plain HTTP away from this
// machine has no cryptography, so there they last only as long as the tab.
async function draftStore() {
  if (!crypto.subtle) {
    const slot = (name) => `recall:${secret.slice(0, 16)}:${name}`;
    return {
      get: async (name) => JSON.parse(sessionStorage.getItem(slot(name))),
      put: async (name, fields) => sessionStorage.setItem(slot(name), JSON.stringify(fields)),
      drop: (name) => sessionStorage.removeItem(slot(name)),
      names: () => namesIn(sessionStorage, slot("")),
      slot,
    };
  }
  const pack = (bytes) => btoa(Array.from(new Uint8Array(bytes), (byte) => String.fromCharCode(byte)).join(""));
  const unpack = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const raw = Uint8Array.from(secret.match(/../g), (pair) => parseInt(pair, 16));
  const key = await crypto.subtle.importKey("raw", raw, "AES-GCM", false, ["encrypt", "decrypt"]);
  const holder = pack(await crypto.subtle.digest("SHA-256", raw)).slice(0, 16);
  const slot = (name) => `recall:${holder}:${name}`;
  return {
    async get(name) {
      const [iv, sealed] = localStorage.getItem(slot(name))?.split(" ").map(unpack) ?? [];
      return iv && JSON.parse(new TextDecoder().decode(await crypto.subtle.decrypt({ name: "AES-GCM", iv }, key, sealed)));
    },
    async put(name, fields) {
      const iv = crypto.getRandomValues(new Uint8Array(12));
      const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, key, new TextEncoder().encode(JSON.stringify(fields)));
      localStorage.setItem(slot(name), `${pack(iv)} ${pack(sealed)}`);
    },
    drop: (name) => localStorage.removeItem(slot(name)),
    names: () => namesIn(localStorage, slot("")),
    slot,
  };
}

async function keepDraft(form, store) {
  // One form may have a draft in each of several tabs. A page takes up the newest.
  const unused = () => `${form.dataset.draft}@${Date.now()}-${form.elements.showing.value}`;
  const goBy = (name) => (form.elements.draft.value = name);
  let name = goBy(store.names().filter((each) => each.startsWith(`${form.dataset.draft}@`)).sort().at(-1) ?? unused());
  let edited = false;
  const fields = [...form.querySelectorAll("textarea, select, input:not([type=hidden]), [data-with-draft]")];
  const values = () => Object.fromEntries(fields.map((field) => [field.name, field.value]));
  const typed = () => fields.some((field) => field.type !== "hidden" && "defaultValue" in field && field.value !== field.defaultValue);
  const note = Object.assign(document.createElement("p"), { className: "quiet draft-note", hidden: true });
  form.append(note);
  const say = (...parts) => { note.replaceChildren(...parts); note.hidden = false; };

  // One at a time, so that an older text cannot land after a newer one.
  let saving = Promise.resolve();
  const save = () => {
    saving = saving
      .then(() => (typed() ? store.put(name, values()) : store.drop(name)))
      .then(() => (typed() ? say("Draft kept in this browser.") : (note.hidden = true)))
      .catch(() => say("This browser cannot keep a draft, so save soon."));
  };
  form.addEventListener("input", () => { edited = true; save(); });
  // Another tab has taken this draft for its own, so what was typed here moves aside.
  addEventListener("storage", (event) => {
    if (event.key !== store.slot(name)) return;
    name = goBy(unused());
    if (edited) save();
  });

  const draft = await store.get(name).catch(() => null);
  if (typed()) {
    // Typed before this script ran, and so not over an earlier draft.
    [name, edited] = [goBy(unused()), true];
    return save();
  }
  if (!draft) return;
  const fresh = values();
  const fill = (from) => fields.forEach((field) => (field.value = from[field.name] ?? field.value));
  fill(draft);
  form.closest("details")?.setAttribute("open", "");
  const discard = Object.assign(document.createElement("button"), { type: "button", className: "link", textContent: "Discard it" });
  discard.addEventListener("click", () => { fill(fresh); save(); });
  say("Your unsaved draft is back. ", discard);
}

if (secret) {
  draftStore().then(async (store) => {
    // Only the server's word that it has the text ends a draft.
    const saved = document.querySelector("[data-saved-draft]");
    if (saved) store.drop(saved.dataset.savedDraft);
    await Promise.all([...document.querySelectorAll("form[data-draft]")].map((form) => keepDraft(form, store)));
    document.body.dataset.drafts = "ready";
  });
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  // Far past the limit the server reads no form, and could not give the text back.
  const text = form.elements.content;
  if (text && new Blob([text.value]).size > MOST_BYTES) {
    text.setCustomValidity("This is over the limit of 1 MB. Split it into parts.");
    text.addEventListener("input", () => text.setCustomValidity(""), { once: true });
    text.reportValidity();
    return event.preventDefault();
  }
  // A double click is one press.
  if (Date.now() - (form.dataset.sentAt ?? 0) < 3000) return event.preventDefault();
  form.dataset.sentAt = Date.now();
});

const section = (name) => document.querySelector(`[data-section="${name}"]`);
const SHORTCUTS = {
  n: () => document.querySelector(".composer textarea") ?? section("Today"),
  "/": () => document.querySelector("[role=search] [type=search]") ?? section("Search"),
  t: () => section("Today"),
  c: () => section("Calendar"),
  "[": () => document.querySelector("a[rel=prev]"),
  "]": () => document.querySelector("a[rel=next]"),
};

document.addEventListener("keydown", (event) => {
  const field = event.target.closest("input, textarea, select");
  const held = event.ctrlKey || event.metaKey;
  if (field && held && event.key === "Enter") {
    event.preventDefault();
    field.form?.requestSubmit();
  } else if (field && event.key === "Escape" && !event.isComposing) {
    field.blur();
  } else if (!field && !held && !event.altKey) {
    const target = SHORTCUTS[event.key]?.();
    if (!target) return;
    event.preventDefault();
    target.href ? target.click() : target.focus();
  }
});
