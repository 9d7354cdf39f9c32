// Drafts: what is typed into a form stays in this browser until the server has it.

// Keeps the drafts of the page's forms for one writer, and returns each form's controls.
async function keepDrafts({ id, draftKey }) {
  const LOCK_WAIT_MS = 400, ANSWER_WAIT_MS = 2000;
  const CANCELLED = "recall:cancelled";

  // Without cryptography a draft lasts only as long as its tab.
  const storage = draftKey ? localStorage : sessionStorage;
  const slot = (name) => `recall:${id}:${name}`;
  const names = () => Object.keys(storage).filter((key) => key.startsWith(slot(""))).map((key) => key.slice(slot("").length));
  const drop = (name) => storage.removeItem(slot(name));
  async function read(name) {
    const [iv, data] = storage.getItem(slot(name)).split(" ").map(fromBase64);
    return JSON.parse(new TextDecoder().decode(await decrypted(draftKey, { iv, data })));
  }
  async function write(name, fields) {
    const { iv, data } = await encrypted(draftKey, new TextEncoder().encode(JSON.stringify(fields)));
    storage.setItem(slot(name), `${toBase64(iv)} ${toBase64(data)}`);
  }

  // A draft belongs to one tab at a time. Gives the function that lets go of it, or null if another tab has it.
  // The wait is for a page that is being reloaded to let go.
  const hold = (name) => new Promise((resolve) => {
    if (!navigator.locks) return resolve(() => {});
    navigator.locks.request(slot(name), { signal: AbortSignal.timeout(LOCK_WAIT_MS) }, () => new Promise(resolve)).catch(() => resolve(null));
  });

  // The reply to Save may never have reached this browser.
  const wasSaved = ({ receipt }) =>
    receipt && !("offline" in document.body.dataset) &&
    fetch(`${APP_ROOT}/outbox?receipt=${receipt}`, { redirect: "error", signal: AbortSignal.timeout(ANSWER_WAIT_MS) })
      .then(async (reply) => (await reply.json()).received)
      .catch(() => false);

  // The diary's clock and days, which may not be this device's. The offline page has only the device's.
  const served = document.body.dataset.now;
  const drift = served ? Date.parse(served) - Date.now() : 0;
  const offset = served ? Date.parse(`${served.slice(0, 19)}Z`) - Date.parse(served) : -60_000 * new Date().getTimezoneOffset();
  const now = () => Date.now() + drift;
  const dayOf = (moment) => new Date(moment + offset).toISOString().slice(0, 10);

  async function keep(form) {
    const fields = [...form.querySelectorAll("textarea, select, input:not([type=hidden], [type=file]), [data-with-draft]")];
    const values = () => Object.fromEntries(fields.map((field) => [field.name, field.value]));
    const typed = () => fields.some((field) => field.type !== "hidden" && "defaultValue" in field && field.value !== field.defaultValue);
    const fill = (from) => fields.forEach((field) => (field.value = from[field.name] ?? field.value));
    const fresh = values();

    // At the top, away from Save.
    const note = newElement("p", { className: "quiet draft-note", hidden: true });
    const kept = newElement("p", { className: "quiet draft-kept", hidden: true });
    form.prepend(note);
    form.append(kept);
    const say = (where, ...parts) => { where.replaceChildren(...parts); where.hidden = !parts.length; };

    // Today's drafts are filed under their date, so that midnight does not move them.
    const isToday = form.dataset.draft === "write-today";
    const family = () => (isToday ? `write-${dayOf(now())}` : form.dataset.draft);

    // `receipt` lets the server act once on this text, and say later that it has.
    let draft = null, saving = Promise.resolve();
    const show = () => ["name", "receipt", "begun"].forEach((part) => setHidden(form, part === "name" ? "draft" : part, draft?.[part] ?? ""));
    // One at a time, so that an older text cannot land after a newer one.
    const inTurn = (act) => (saving = saving.then(act).catch(() => say(kept, "This browser cannot keep a draft, so save soon.")));

    function end() {
      const ended = draft;
      draft = null;
      show();
      return inTurn(async () => {
        say(kept);
        if (!ended) return;
        drop(ended.name);
        (await ended.release)?.();
      });
    }

    // Resolves to whether all that the form holds is now kept.
    function save(begun = isToday ? new Date(now()).toISOString() : "") {
      if (!typed()) return end().then(() => true);
      if (!draft) {
        const name = `${family()}@${Date.now()}-${randomId().slice(0, 8)}`;
        draft = { name, release: hold(name), begun, spent: true };
      }
      // The text that the old receipt stood for may have been sent, and this is another.
      if (draft.spent) Object.assign(draft, { receipt: randomId(), spent: false });
      show();
      const { name } = draft, text = { ...values(), receipt: draft.receipt, begun: draft.begun };
      const day = isToday && draft.begun ? dayOf(Date.parse(draft.begun)) : dayOf(now());
      return inTurn(async () => {
        await write(name, text);
        say(kept, day === dayOf(now()) ? "Draft kept in this browser." : `Draft kept in this browser, for ${dayInWords(day)}.`);
        return true;
      });
    }

    function discard() {
      const text = values(), begun = draft?.begun;
      fill(fresh);
      end();
      say(note, "The draft is discarded. ", newButton("Undo", "link", () => {
        fill(text);
        save(begun);
        offerDiscard();
      }));
    }
    const offerDiscard = () => say(note, "Your unsaved draft is back. ", newButton("Discard it", "link", discard));

    async function restore() {
      const mine = names().filter((name) => [family(), form.dataset.draft].includes(name.split("@")[0]));
      for (const name of mine.sort().reverse()) {
        const release = await hold(name);
        const found = release && (await read(name).catch(() => null));
        if (found && (await wasSaved(found))) drop(name);
        // What was typed meanwhile is not written over.
        else if (found && !typed()) {
          draft = { name, release, receipt: found.receipt ?? randomId(), begun: found.begun, spent: true };
          show();
          fill(found);
          form.closest("details")?.setAttribute("open", "");
          return offerDiscard();
        }
        release?.();
      }
    }

    function pointToEarlierDays() {
      const days = new Set(names().map((name) => name.match(/^write-([\d-]{10})@/)?.[1]).filter((day) => day < dayOf(now())));
      for (const day of [...days].sort()) {
        const link = newElement("a", { href: `${APP_ROOT}/day/${day}` }, dayInWords(day));
        form.before(newElement("p", { className: "quiet draft-elsewhere" }, "You have an unsaved draft for ", link, "."));
      }
    }

    form.addEventListener("input", () => {
      // With nothing left to discard, or new text that Undo would write over, the offer goes.
      if (!draft || !typed()) say(note);
      save();
    });
    form.addEventListener("submit", ({ submitter }) => {
      if (!draft) return;
      draft.spent = true;
      // Restrict after Save is no repeat of it, though the text is the same.
      setHidden(form, "receipt", draft.receipt + (submitter?.name ? submitter.value : ""));
    });
    form.querySelector("a[data-cancel]")?.addEventListener("click", async (event) => {
      if (!draft || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      const { name } = draft, { href } = event.currentTarget;
      await inTurn(() => sessionStorage.setItem(CANCELLED, JSON.stringify([slot(name), storage.getItem(slot(name)), location.href])));
      form.reset();
      await end();
      location.assign(href);
    });

    if (isToday && served) pointToEarlierDays();
    await (typed() ? save() : restore());
    return [form, { save, end: () => (say(note), end()) }];
  }

  function offerCancelled() {
    const [key, value, address] = JSON.parse(sessionStorage.getItem(CANCELLED)) ?? [];
    sessionStorage.removeItem(CANCELLED);
    if (!key?.startsWith(slot(""))) return;
    const undo = newButton("Undo", "link", () => { storage.setItem(key, value); location.assign(address); });
    document.querySelector("main").prepend(newElement("div", { className: "notice", role: "status" }, "Your changes were not saved.", undo));
  }

  const saved = document.querySelector("[data-saved-draft]");
  if (saved) drop(saved.dataset.savedDraft);
  offerCancelled();
  return new Map(await Promise.all([...document.querySelectorAll("form[data-draft]")].map(keep)));
}
