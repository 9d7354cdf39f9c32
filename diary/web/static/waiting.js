// Sends entries and health taps through the outbox, and shows what is still waiting there.
{
  const PATIENCE_MS = 4000, DOUBLE_TAP_MS = 700, RETRY_MS = [2000, 15_000];
  // A request gets this long, and more for its files, at the speed of a poor connection.
  const REQUEST_MS = 20_000, BYTES_PER_MS = 10;
  const NOT_QUEUED = ["csrf", "showing", "draft", "receipt", "files"];
  const STATES = {
    unreachable: "The diary cannot be reached. This is kept on your device, and is sent when it can be.",
    sending: "This is on its way, and is kept on your device until it has arrived.",
    viewing: "This is kept on your device, and is sent when you are back in your own view.",
    signedOut: "This is kept on your device, and is sent when you sign in again. ",
  };

  const page = document.body.dataset, offline = "offline" in page;
  const outbox = outboxAt(APP_ROOT), channel = new BroadcastChannel(`recall:${APP_ROOT}`);
  const composer = document.querySelector("form.composer");
  // `writer` is whom this page writes for. It stays so if another tab signs in as someone else.
  let writer, drafts = new Map(), state = STATES.unreachable;
  // What became of each item whose form is still waiting for the answer.
  const awaited = new Map();

  const toast = newElement("p", { className: "toast", role: "status" });
  document.querySelector("main").append(toast);
  let toastTimer;
  function announce(words) {
    toast.textContent = words;
    clearTimeout(toastTimer);
    toastTimer = setTimeout(() => (toast.textContent = ""), 5000);
  }

  // Sending

  async function post(item, { path, fields, files, zone }, token) {
    const body = new FormData();
    for (const [name, value] of fields) body.append(name, value);
    for (const file of files) body.append("files", file);
    body.set("csrf", token);
    body.set("receipt", item.id);
    // What is sent at once goes by the diary's clock, as it does without scripts.
    if (!awaited.has(item.id)) {
      body.set("written", new Date(item.at).toISOString());
      body.set("written_zone", zone);
    }
    const signal = AbortSignal.timeout(REQUEST_MS + Math.round(files.reduce((sum, file) => sum + file.size, 0) / BYTES_PER_MS));
    const reply = await fetch(path, { method: "POST", body, headers: { "X-Recall-Outbox": "1" }, redirect: "error", signal });
    if (reply.status === 413) return { refused: "This is more than the server, or its proxy, takes at once. Take a file out." };
    // A proxy or a hotel's sign-in page may answer anything. Only Recall gives the receipt back.
    const answer = await reply.json();
    if (answer.saved === item.id) return answer;
    return { refused: answer.refused, later: answer.later };
  }

  // Sends the items in order, and returns how many the server took that no form is waiting for.
  async function sendAll() {
    const due = async () => (await outbox.itemsOf(writer)).filter((item) => !item.refused && !item.shared);
    if (!(await due()).length) return 0;
    state = STATES.unreachable;
    const reply = await fetch(`${APP_ROOT}/outbox`, { signal: AbortSignal.timeout(REQUEST_MS) });
    if (reply.redirected && reply.url.includes(`${APP_ROOT}/sign-in`)) return (state = STATES.signedOut), 0;
    // The token works only with the session that it was read under, so nothing can go under a later one.
    const session = await reply.json();
    if (session.viewing) return (state = STATES.viewing), 0;
    const sender = await outbox.signIn(session);
    if (writer ? sender.id !== writer.id : !sender.owner) return (state = STATES.signedOut), 0;
    writer = sender;
    let sent = 0, tapsStuck = false;
    for (const item of await due()) {
      // A tap may build on the one before it. An entry holds nothing up.
      if (item.tap && tapsStuck) continue;
      let contents;
      state = STATES.sending;
      const answer = await outbox.open(sender, item).then((opened) => post(item, (contents = opened), session.token)).catch(() => ({}));
      if (answer.saved) await outbox.drop(item.id);
      else if (answer.refused) await outbox.replace(sender, item, { ...contents, problem: answer.refused }, { refused: true });
      else tapsStuck ||= item.tap;
      state = answer.later ? `${answer.later} This is kept on your device until then.` : STATES.unreachable;
      if (awaited.has(item.id)) awaited.set(item.id, answer);
      else if (answer.saved) sent += 1;
    }
    return sent;
  }

  const isIdle = () =>
    !awaited.size && !document.activeElement.matches("input, select") && !document.querySelector("[data-recording], [data-picker=filled]") &&
    [...document.querySelectorAll("textarea, input:not([type=hidden], [type=radio], [type=checkbox])")].every((field) => field.value === field.defaultValue);

  // Tabs may do this side by side: the server takes an item once, however often it comes.
  let flushing = Promise.resolve(), retryTimer, retryMs = RETRY_MS[0];
  const flush = () => (flushing = flushing.then(async () => {
    clearTimeout(retryTimer);
    const sent = await sendAll().catch(() => 0);
    const left = await changed();
    if (left.some((item) => !item.refused)) {
      retryTimer = setTimeout(flush, retryMs);
      retryMs = Math.min(retryMs * 1.5, RETRY_MS[1]);
    } else retryMs = RETRY_MS[0];
    if (sent && composer && isIdle()) location.reload();
    else if (sent) announce("What was kept on this device is now in the diary.");
  }).catch(() => {}));

  // Taking a form

  function contentsOf(form, submitter) {
    const data = new FormData(form, submitter);
    const labelOf = (field) => field.ariaLabel ?? field.labels[0]?.firstChild.textContent.trim() ?? field.name;
    const editable = [...form.querySelectorAll("textarea, select, input:not([type=hidden], [type=file], [type=radio], [type=checkbox])")]
      .filter((field) => field.name && field.name !== "captions")
      .map((field) => ({ name: field.name, label: labelOf(field), type: field.type, options: [...(field.options ?? [])].map(({ value, text }) => [value, text]) }));
    const pressed = submitter?.ariaLabel ?? submitter?.textContent.trim().replace(/\s+/g, " ");
    const action = form.getAttribute("action");
    return {
      path: action,
      title: form === composer ? "Entry" : editable.length ? action.split("/").at(-1).replace(/^end$/, "migraine").replace(/./, (first) => first.toUpperCase()) : pressed,
      fields: [...data].filter(([name]) => !NOT_QUEUED.includes(name)),
      files: data.getAll("files").filter((file) => file.name || file.size),
      zone: Intl.DateTimeFormat().resolvedOptions().timeZone ?? "",
      editable,
    };
  }

  function refuse(form, words) {
    form.after(newElement("p", { className: "problem not-taken", role: "alert" }, words));
    form.nextElementSibling.scrollIntoView({ block: "nearest" });
  }

  async function take(form, submitter, contents) {
    const id = randomId(), boxes = [...form.querySelectorAll("textarea, input")];
    // The form is about to be emptied, so nothing may be added to it meanwhile.
    const freeze = (frozen) => {
      form.ariaBusy = frozen;
      boxes.forEach((box) => (box.readOnly = frozen));
      form.querySelector("[data-picker]")?.toggleAttribute("inert", frozen);
    };
    document.querySelector(".not-taken")?.remove();
    awaited.set(id, null);
    freeze(true);
    try {
      await ready;
      await outbox.add(writer, contents, { id, tap: form !== composer, signedOut: offline && !writer?.signedIn });
    } catch {
      awaited.delete(id);
      freeze(false);
      if (offline) return refuse(form, "This browser cannot keep it, perhaps for lack of space. Copy your text before you leave.");
      // The form can still go as it does without scripts.
      form.dataset.direct = "";
      return setTimeout(() => form.requestSubmit(submitter));
    }
    await drafts.get(form)?.end();
    if (form === composer) await dropShares();
    const flushed = offline ? null : flush();
    await Promise.race([flushed, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
    const answer = awaited.get(id);
    if (answer?.refused) {
      await drafts.get(form)?.save(new Map(contents.fields).get("begun"));
      await outbox.drop(id);
      refuse(form, answer.refused);
    } else {
      // A share's page comes with its text filled in.
      if (form === composer) form.elements.content.defaultValue = "";
      form.reset();
      drafts.get(form)?.end();
    }
    awaited.delete(id);
    freeze(false);
    if (answer?.saved) return awaited.size || location.assign(answer.location);
    await changed();
    if (answer?.refused) return;
    navigator.storage?.persist?.();
    announce("Kept on this device until it can be sent.");
    if (offline) flush();
    else if (state === STATES.signedOut) {
      sessionStorage.setItem("recall:kept", "yes");
      location.assign(signInAddress());
    }
  }

  let lastPress = {};
  document.addEventListener("submit", async (event) => {
    const form = event.target;
    if (form.getAttribute("action") === `${APP_ROOT}/sign-out`) outbox.signOut({ lapsed: false }).catch(() => {});
    if (event.defaultPrevented || !canWait(form) || "direct" in form.dataset) return;
    event.preventDefault();
    const contents = contentsOf(form, event.submitter), said = JSON.stringify([contents.path, contents.fields]);
    if (form === composer && (form.ariaBusy === "true" || !(form.elements.content.value.trim() || contents.files.length))) return form.elements.content.focus();
    if (form !== composer && said === lastPress.said && (!lastPress.done || event.timeStamp - lastPress.at < DOUBLE_TAP_MS)) return;
    const press = (lastPress = { said, at: event.timeStamp });
    await take(form, event.submitter, contents).finally(() => (press.done = true));
  });

  // Showing what waits

  const signInAddress = () => `${APP_ROOT}/sign-in?next=${encodeURIComponent(offline ? "/" : location.pathname.slice(APP_ROOT.length))}`;
  const heading = newElement("h2", { className: "eyebrow", id: "outbox-title" }), reason = newElement("p", { className: "quiet" });
  const cards = newElement("ul", { className: "list" });
  const panel = newElement("section", { className: "outbox" }, heading, reason, cards);
  panel.setAttribute("aria-labelledby", heading.id);

  function fileLink(file) {
    const href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
    const link = newElement("a", { href, download: file.name }, file.name);
    if (!/^image\/(jpeg|png|gif|webp|avif|heic)$/.test(file.type)) return link;
    newElement("img", { src: href, alt: file.name, onload: ({ target }) => link.replaceChildren(target) });
    return link;
  }

  const captionsOf = ({ fields }) => fields.filter(([name]) => name === "captions");
  const fileRows = (contents) => contents.files.map((file, index) => newElement("div", { className: "row" }, fileLink(file), captionsOf(contents)[index]?.[1] ?? ""));

  function discarding(item) {
    const sure = newButton("Yes, discard", "danger", () => outbox.drop(item.id).then(changed));
    return newElement("details", { className: "confirm" }, newElement("summary", {}, "Discard"), newElement("div", {}, "It is not in the diary, and will be gone.", sure));
  }

  function editor(item, contents) {
    const given = new Map(contents.fields);
    const boxes = contents.editable.map(({ name, label, type, options }) => {
      const value = given.get(name) ?? "", choices = options.map(([choice, text]) => new Option(text, choice));
      const box = type === "textarea" ? newElement("textarea", { rows: 4 }) : choices.length ? newElement("select", {}, ...choices) : newElement("input", { type });
      return newElement("label", { className: "field" }, label, Object.assign(box, { name, defaultValue: value, value }));
    });
    const ticks = contents.files.map((file) => newElement("input", { type: "checkbox", checked: true, ariaLabel: `Keep ${file.name}` }));
    const files = fileRows(contents);
    files.forEach((row, index) => row.prepend(ticks[index]));
    const form = newElement("form", { className: "stack" }, ...boxes, ...files, newElement("div", {}, newElement("button", { className: "primary" }, "Send again")));
    const edited = () => {
      const stays = (_, index) => ticks[index]?.checked;
      const fields = new Map([...contents.fields.filter(([name]) => name !== "captions"), ...new FormData(form)]);
      return { ...contents, fields: [...fields, ...captionsOf(contents).filter(stays)], files: contents.files.filter(stays) };
    };
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      await outbox.replace(writer, item, edited(), { refused: false });
      await changed();
      flush();
    });
    return form;
  }

  async function card(item, unlocked) {
    const contents = unlocked && (await outbox.open(writer, item).catch(() => null));
    const when = new Date(item.at).toLocaleString("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });
    const title = newElement("strong", {}, contents?.title ?? (item.tap ? "Health log" : "Entry"));
    const head = newElement("div", { className: "meta" }, title, newElement("span", {}, when), newElement("span", { className: "badge" }, item.refused ? "not saved" : "waiting"));
    const shown = newElement("li", { version: item.version + unlocked }, head);
    if (!contents) return shown;
    if (item.refused) {
      shown.append(newElement("p", { className: "problem", role: "alert" }, contents.problem), editor(item, contents));
    } else {
      const visible = new Set(["metric", ...contents.editable.filter(({ options }) => !options.length).map(({ name }) => name)]);
      const words = contents.editable.length ? contents.fields.filter(([name, value]) => value && visible.has(name)).map(([, value]) => value) : [];
      if (words.length) shown.append(newElement("p", { className: "verbatim" }, words.join(item.tap ? " · " : "\n")));
      if (contents.files.length) shown.append(newElement("div", { className: "row" }, ...fileRows(contents)));
    }
    shown.append(discarding(item));
    return shown;
  }

  // Returns the page's items. While their writer is not signed in here, it shows none of their words.
  async function draw() {
    const items = (await outbox.itemsOf(writer)).filter((item) => !item.shared), present = await outbox.likelyWriter();
    const unlocked = Boolean(writer?.signedIn && present?.signedIn && present.id === writer.id);
    const visible = items.filter((item) => !awaited.has(item.id) && (unlocked || (item.signedOut && !present?.signedIn)));
    const wanted = [];
    for (const item of visible) {
      wanted.push([...cards.children].find(({ version }) => version === item.version + unlocked) ?? (await card(item, unlocked)));
    }
    // A card that stays is not moved, or it would lose the cursor.
    [...cards.children].filter((each) => !wanted.includes(each)).forEach((each) => each.remove());
    wanted.forEach((each, index) => cards.children[index] === each || cards.insertBefore(each, cards.children[index] ?? null));
    const waiting = visible.filter((item) => !item.refused).length;
    heading.textContent = waiting ? `${waiting} waiting to be sent` : "Not saved yet";
    reason.replaceChildren(state, state === STATES.signedOut ? newElement("a", { href: signInAddress() }, "Sign in") : "");
    reason.hidden = !waiting;
    if (!wanted.length) panel.remove();
    else if (!panel.isConnected) composer ? composer.after(panel) : document.querySelector("main").prepend(panel);
    return items;
  }

  let drawing = Promise.resolve();
  const redraw = () => (drawing = drawing.then(draw).catch(() => []));
  const changed = () => (channel.postMessage("changed"), redraw());

  // What other apps have shared

  let shares = [];
  const dropShares = () => Promise.all(shares.splice(0).map((item) => outbox.drop(item.id)));

  function addFiles(files) {
    const picker = composer.elements.files, all = new DataTransfer();
    for (const file of files) all.items.add(file);
    picker.files = all.files;
    picker.dispatchEvent(new Event("change", { bubbles: true }));
  }

  // Shared text becomes the draft. A draft has no files, so those stay in the outbox until they are saved or taken out.
  async function takeShares() {
    const box = composer.elements.content, picker = composer.elements.files, gathered = [];
    for (const item of (await outbox.itemsOf(writer)).filter(({ shared }) => shared)) {
      const { text, files } = await outbox.open(writer, item);
      box.value = [box.value, text].filter(Boolean).join("\n\n");
      const kept = await drafts.get(composer)?.save();
      if (kept && files.length) await outbox.replace(writer, item, { text: "", files });
      await (kept && !files.length ? outbox.drop(item.id) : shares.push(item));
      gathered.push(...files);
      announce("What was shared from another app is below, and is not saved yet.");
      composer.scrollIntoView({ block: "nearest" });
    }
    if (!gathered.length) return;
    addFiles(gathered);
    new MutationObserver(() => picker.files.length || dropShares()).observe(picker.closest("[data-picker]"), { childList: true, subtree: true });
  }

  // Starting

  function dressOfflinePage() {
    const today = new Date().toLocaleDateString("sv");
    document.querySelector("[data-date]").textContent = dayInWords(today, { day: "numeric", month: "long", year: "numeric" });
    document.querySelector("[data-for-owner]").hidden = Boolean(writer && !writer.owner);
    const whose = writer?.signedIn ? `Signed in as ${writer.who}.` : `You are signed out. What you write is for ${writer?.who ?? "the owner"}, and is sent when they sign in.`;
    document.querySelector("[data-whose]").textContent = whose;
  }

  async function start() {
    if (page.draftKey) {
      const session = { secret: page.draftKey, who: page.who, owner: "owner" in page };
      // A browser that refuses IndexedDB still has drafts.
      writer = await outbox.signIn(session).catch(() => identityOf(session.secret));
    } else if (offline) {
      writer = await outbox.likelyWriter().catch(() => undefined);
      dressOfflinePage();
    } else {
      if (!document.querySelector("[data-signed-out]")) return;
      if (sessionStorage.getItem("recall:kept")) {
        const words = "You were signed out. What you wrote is waiting on this device, and is sent when you sign in.";
        document.querySelector("[data-signed-out]").prepend(newElement("p", { className: "notice", role: "status" }, words));
      }
      await outbox.signOut({ lapsed: true }).catch(() => {});
      return channel.postMessage("changed");
    }
    const known = page.draftKey || writer?.signedIn;
    if (known) drafts = await keepDrafts(writer).catch(() => drafts);
    sessionStorage.removeItem("recall:kept");
    if (known && composer) await takeShares().catch(() => {});
    else if (offline && (await outbox.itemsOf(writer)).some(({ shared }) => shared)) announce("What you shared is kept until you sign in.");
    const sent = [...document.querySelectorAll("[data-shared-file]")].map(({ dataset }) => new File([fromBase64(dataset.sharedFile)], dataset.name));
    if (sent.length) addFiles(sent);
    page.drafts = "ready";
    channel.addEventListener("message", redraw);
    addEventListener("online", () => (offline && isIdle() ? location.reload() : flush()));
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) return;
      if (offline) dressOfflinePage();
      flush();
    });
    changed().then(flush);
  }
  const ready = start().catch(() => {});

  if (navigator.serviceWorker) {
    const address = `${APP_ROOT}/worker.js`, policy = window.trustedTypes?.createPolicy("worker", { createScriptURL: () => address });
    navigator.serviceWorker.register(policy?.createScriptURL("") ?? address).catch(() => {});
    channel.addEventListener("message", ({ data }) => {
      if (data.unsent !== location.href.split("#")[0]) return;
      // The next press is a retry, however soon it comes.
      for (const form of document.forms) delete form.dataset.sentAt;
      announce("The diary cannot be reached, so that was not saved. Try again later.");
    });
  }
}
