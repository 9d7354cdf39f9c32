// What the pages' scripts share, and shortcuts. They are served as one module, and every page works without them.

const APP_ROOT = new URL("..", import.meta.url).pathname.slice(0, -1);
const MOST_BYTES = 1_000_000;

function newElement(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function newButton(label, className, onclick) {
  return newElement("button", { type: "button", className, onclick }, label);
}

// Sets a field that only scripts fill in.
function setHidden(form, name, value) {
  (form.elements[name] ?? form.appendChild(newElement("input", { type: "hidden", name }))).value = value;
}

// Words a day such as 2026-03-05.
function dayInWords(day, options = { day: "numeric", month: "long" }) {
  return new Date(`${day}T12:00`).toLocaleDateString("en-GB", options);
}

// Entries and health taps go through the outbox.
function canWait(form) {
  return /\/(day\/[\w-]+\/(write|mood|migraine|dose|metric|period)|log\/\d+\/(end|extend))$/.test(form.getAttribute("action"));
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
  // A double click is one press. The outbox tells for itself, since its forms stay on the page for the next one.
  if (canWait(form)) return;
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
