// The picker: files by camera, paste, drop or recording all go into its one input, so the form sends them as it is.
{
  // What a collaborator can be given a copy of, in the order of preference.
  const RECORDINGS = { "audio/webm;codecs=opus": "webm", "audio/mp4": "m4a", "audio/ogg": "ogg" };
  const PREVIEW_PIXELS = 160;

  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };

  // On a canvas, since the pages' policy lets no picture come from a blob. A browser that cannot read HEIC shows an icon.
  let drawing = Promise.resolve();
  const preview = (file) => {
    const tile = make("span", { className: `tile ${file.type.split("/")[0] || "image"}` });
    if (!file.type.startsWith("image/")) return tile;
    drawing = drawing
      .then(() => createImageBitmap(file, { resizeWidth: 2 * PREVIEW_PIXELS }))
      .then((picture) => {
        const canvas = make("canvas", { width: picture.width, height: picture.height });
        canvas.getContext("2d").drawImage(picture, 0, 0);
        picture.close();
        tile.replaceWith(canvas);
      })
      .catch(() => {});
    return tile;
  };

  const recorder = (form, add, say) => {
    const button = make("button", { type: "button", className: "source record" }, "Record");
    let active = null, asking = false, sender;
    const start = async () => {
      const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
      const type = Object.keys(RECORDINGS).find((each) => MediaRecorder.isTypeSupported(each));
      const parts = [], began = new Date(), two = (number) => String(number).padStart(2, "0");
      const tick = () => {
        const seconds = Math.floor((Date.now() - began) / 1000);
        button.textContent = `Stop ${Math.floor(seconds / 60)}:${two(seconds % 60)}`;
      };
      active = new MediaRecorder(stream, { mimeType: type });
      const ticking = setInterval(tick, 500);
      active.addEventListener("dataavailable", (event) => parts.push(event.data));
      active.addEventListener("stop", () => {
        clearInterval(ticking);
        stream.getTracks().forEach((track) => track.stop());
        [active, button.textContent] = [null, "Record"];
        button.toggleAttribute("data-recording", false);
        add([new File(parts, `Voice note ${two(began.getHours())}.${two(began.getMinutes())}.${RECORDINGS[type]}`, { type })]);
        if (sender !== undefined) form.requestSubmit(sender);
        sender = undefined;
      });
      active.start();
      button.toggleAttribute("data-recording", true);
      tick();
    };
    button.addEventListener("click", async () => {
      if (active) return active.stop();
      if (asking) return;
      asking = true;
      await start().catch(() => say("The microphone is not available. Allow it for this site, and try again."));
      asking = false;
    });
    // Saving ends the recording first. On the window, so that no other script sees a form without it.
    addEventListener("submit", (event) => {
      if (event.target !== form || !active) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      sender = event.submitter;
      active.stop();
    }, true);
    return button;
  };

  const setUp = (picker) => {
    const input = picker.querySelector("[name=files]"), form = input.form, sources = picker.querySelector(".sources");
    const { mostFiles, fileBytes, allBytes, captionChars } = picker.dataset;
    const list = make("ul", { className: "files" }), note = make("p", { className: "left-out", role: "alert" });
    const say = (words) => (note.textContent = words);
    const rows = new Map();
    let sent = false;
    picker.prepend(list);
    picker.append(note);

    const settle = () => {
      const all = new DataTransfer();
      for (const file of rows.keys()) all.items.add(file);
      input.files = all.files;
      picker.dataset.picker = rows.size ? "filled" : "empty";
    };
    const row = (file) => {
      const caption = make("input", { name: "captions", placeholder: "Caption", maxLength: captionChars, autocomplete: "off", ariaLabel: `Caption of ${file.name}` });
      const drop = make("button", { type: "button", className: "link", ariaLabel: `Leave out ${file.name}` }, "×");
      const item = make("li", {}, preview(file), make("div", {}, caption, make("span", { className: "quiet name" }, file.name)), drop);
      drop.addEventListener("click", () => { rows.delete(file); item.remove(); say(""); settle(); });
      return list.appendChild(item);
    };
    const refusal = (file) => {
      if (!file.size) return "it is empty";
      if (file.size > fileBytes) return `it is over the limit of ${fileBytes / 1e6} MB`;
      if (rows.size >= mostFiles) return `at most ${mostFiles} files go at once`;
      if ([...rows.keys(), file].reduce((sum, each) => sum + each.size, 0) > allBytes) return `at most ${allBytes / 1e6} MB go at once`;
    };
    const add = (files) => {
      sent = false;
      say("");
      for (const file of files.filter((each) => !rows.has(each))) {
        const why = refusal(file);
        why ? say(`${file.name} was left out: ${why}.`) : rows.set(file, row(file));
      }
      settle();
    };

    // A second choice adds to the first.
    input.addEventListener("change", () => add([...input.files]));
    form.addEventListener("reset", () => { rows.clear(); list.replaceChildren(); say(""); settle(); });
    form.addEventListener("paste", (event) => {
      // Text that is copied from an office program comes with a picture of itself.
      if (!event.clipboardData.files.length || event.clipboardData.types.includes("text/rtf")) return;
      if (!event.clipboardData.types.includes("text/html")) event.preventDefault();
      add([...event.clipboardData.files]);
    });
    if (matchMedia("(pointer: coarse)").matches) {
      const camera = make("input", { type: "file", accept: "image/*" });
      camera.setAttribute("capture", "environment");
      camera.addEventListener("change", () => { add([...camera.files]); camera.value = ""; });
      sources.append(make("label", { className: "source camera" }, "Camera", camera));
    }
    if (window.MediaRecorder && navigator.mediaDevices) sources.append(recorder(form, add, say));

    // No draft holds files, and a recording exists nowhere else.
    addEventListener("submit", (event) => (sent = event.target === form && !event.defaultPrevented));
    addEventListener("beforeunload", (event) => {
      if (!sent && (rows.size || picker.querySelector("[data-recording]"))) event.preventDefault();
    });
    add([...input.files]);
    return add;
  };

  const [picker] = document.querySelectorAll("[data-picker]");
  if (picker) {
    // Anywhere on the page, since a browser would leave it to show a file that is dropped beside the form.
    const add = setUp(picker), hasFiles = (event) => event.dataTransfer.types.includes("Files");
    let own = false;
    addEventListener("dragstart", () => (own = true));
    addEventListener("dragend", () => (own = false));
    for (const kind of ["dragover", "dragleave", "drop"]) {
      addEventListener(kind, (event) => {
        if (own || !hasFiles(event)) return;
        event.preventDefault();
        picker.closest("form").classList.toggle("dropping", kind === "dragover");
        if (kind !== "drop") return;
        add([...event.dataTransfer.files]);
        picker.scrollIntoView({ block: "nearest" });
      });
    }
    // An entry's page has no text field to paste into.
    addEventListener("paste", (event) => {
      if (!event.target.closest?.("form")) add([...event.clipboardData.files]);
    });
  }
}
