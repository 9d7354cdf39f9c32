// What this browser keeps until the server has it. Pages and the service worker share this file.
//
// A writer is a level or scope that has signed in here. Each has a key pair: anyone can seal an item for a writer, even
// while signed out, and only that writer's sign-in unwraps the key that opens it. Plain HTTP from another machine has no
// cryptography, so there an item is only marked with its writer.

function randomId() {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function toBase64(bytes) {
  return btoa(Array.from(new Uint8Array(bytes), (byte) => String.fromCharCode(byte)).join(""));
}

function fromBase64(text) {
  return Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
}

// Returns a writer's id and draft key, from the secret that only pages of their level carry.
async function identityOf(secret) {
  if (!crypto.subtle) return { id: secret.slice(0, 16) };
  const raw = Uint8Array.from(secret.match(/../g), (pair) => parseInt(pair, 16));
  const draftKey = await crypto.subtle.importKey("raw", raw, "AES-GCM", false, ["encrypt", "decrypt"]);
  return { id: toBase64(await crypto.subtle.digest("SHA-256", raw)).slice(0, 16), draftKey };
}

async function encrypted(key, data) {
  const iv = crypto.getRandomValues(new Uint8Array(12));
  return { iv, data: key ? await crypto.subtle.encrypt({ name: "AES-GCM", iv }, key, data) : data };
}

async function decrypted(key, { iv, data }) {
  return key ? crypto.subtle.decrypt({ name: "AES-GCM", iv }, key, data) : data;
}

function outboxAt(root) {
  const CURVE = { name: "ECDH", namedCurve: "P-256" };
  const newPair = () => crypto.subtle.generateKey(CURVE, true, ["deriveKey"]);
  const agreed = (own, theirs) =>
    crypto.subtle.deriveKey({ name: "ECDH", public: theirs }, own, { name: "AES-GCM", length: 256 }, false, ["encrypt", "decrypt"]);

  // Runs `act` in one transaction, and gives the result of the request that it returns once that is on disk.
  const within = (name, mode, act) => new Promise((resolve, reject) => {
    const opening = indexedDB.open(`recall:${root}`, 1);
    opening.onupgradeneeded = () => ["writers", "items"].forEach((each) => opening.result.createObjectStore(each, { keyPath: "id" }));
    opening.onerror = () => reject(opening.error);
    opening.onsuccess = () => {
      try {
        const transaction = opening.result.transaction(name, mode, { durability: "strict" });
        const request = act(transaction.objectStore(name));
        transaction.oncomplete = () => resolve(request?.result);
        transaction.onabort = () => reject(transaction.error);
      } catch (error) {
        reject(error);
      }
      opening.result.close();
    };
  });
  const all = (name) => within(name, "readonly", (store) => store.getAll());
  const rewrite = (name, query, change) => within(name, "readwrite", (store) => {
    store.getAll(query).onsuccess = ({ target }) => target.result.forEach((old) => store.put(change(old)));
  });

  async function enrol({ id, draftKey }) {
    const writer = { id };
    if (draftKey) {
      const pair = await newPair();
      writer.publicKey = pair.publicKey;
      writer.wrapped = await encrypted(draftKey, await crypto.subtle.exportKey("pkcs8", pair.privateKey));
    }
    // Another tab may have been first, and may have sealed something already.
    await within("writers", "readwrite", (store) => {
      store.count(id).onsuccess = ({ target }) => target.result || store.add(writer);
    });
    return within("writers", "readonly", (store) => store.get(id));
  }

  async function seal(writer, { files, ...rest }) {
    const pair = writer?.publicKey && (await newPair());
    const key = pair && (await agreed(pair.privateKey, writer.publicKey));
    const sealed = [];
    for (const file of files) {
      const { iv, data } = await encrypted(key, await file.arrayBuffer());
      sealed.push({ iv, blob: new Blob([data]) });
    }
    const named = files.map(({ name, type, lastModified }) => ({ name, type, lastModified }));
    const text = await encrypted(key, new TextEncoder().encode(JSON.stringify({ ...rest, files: named })));
    return { writer: writer?.id ?? "", version: randomId(), from: pair?.publicKey, text, files: sealed };
  }

  async function open(writer, item) {
    const key = item.from && (await agreed(writer.privateKey, item.from));
    const contents = JSON.parse(new TextDecoder().decode(await decrypted(key, item.text)));
    for (const [index, { iv, blob }] of item.files.entries()) {
      const { name, ...options } = contents.files[index];
      contents.files[index] = new File([await decrypted(key, { iv, data: await blob.arrayBuffer() })], name, options);
    }
    return contents;
  }

  // The oldest first. What was written before anyone had signed in here is the owner's.
  async function itemsOf(writer) {
    const mine = (item) => item.writer === writer?.id || (!item.writer && (!writer || writer.owner));
    return (await all("items")).filter(mine).sort((one, other) => one.rank - other.rank);
  }

  // An item that another tab has sent meanwhile stays gone.
  async function replace(writer, item, contents, marks) {
    const sealed = await seal(writer, contents);
    await rewrite("items", item.id, (old) => ({ ...old, ...sealed, ...marks }));
  }

  // A diary that comes back from a bundle has new secrets. Its owner is shown what was waiting, and decides.
  async function inherit(owner, former) {
    const problem = "This was written before the diary at this address was restored or replaced.";
    for (const item of await itemsOf(former)) {
      if (item.writer) await replace(owner, item, { ...(await open(former, item)), problem }, { refused: !item.shared });
    }
  }

  return {
    open,
    replace,
    itemsOf,
    drop: (id) => within("items", "readwrite", (store) => store.delete(id)),

    // `contents` is sealed, with its `files`. `marks` are not.
    async add(writer, contents, marks) {
      const item = { id: randomId(), at: Date.now(), ...marks, ...(await seal(writer, contents)) };
      // Ranks keep the order when the clock is set back.
      await within("items", "readwrite", (store) => {
        store.getAll().onsuccess = ({ target }) => store.add({ ...item, rank: Math.max(0, ...target.result.map(({ rank }) => rank)) + 1 });
      });
    },

    // Unlocks the writer whom the server has just named, and locks every other.
    async signIn({ secret, who, owner }) {
      const identity = await identityOf(secret), known = await all("writers");
      const kept = known.find(({ id }) => id === identity.id) ?? (await enrol(identity));
      if (kept.signedIn) return kept;
      const writer = { ...kept, ...identity, who, owner, signedIn: true, seen: Date.now() };
      if (kept.wrapped) {
        writer.privateKey = await crypto.subtle.importKey("pkcs8", await decrypted(identity.draftKey, kept.wrapped), CURVE, false, ["deriveKey"]);
      }
      for (const former of known) {
        if (owner && former.owner && former.privateKey && former.id !== writer.id) await inherit(writer, former);
      }
      await rewrite("writers", null, (old) => (old.id === writer.id ? writer : { ...old, signedIn: false, draftKey: null, privateKey: null }));
      return writer;
    },

    // A session that only lapsed leaves the private key for `inherit`. No page uses it until the next sign-in.
    signOut: ({ lapsed }) =>
      rewrite("writers", null, (old) => ({ ...old, signedIn: false, draftKey: null, privateKey: lapsed ? old.privateKey : null })),

    // Whom new writing is for when no server can say. In doubt it is the owner, from whom nothing is hidden.
    async likelyWriter() {
      const latest = (await all("writers")).filter(({ seen }) => seen).sort((one, other) => other.seen - one.seen);
      return latest.find(({ signedIn }) => signedIn) ?? latest.find(({ owner }) => owner) ?? latest[0];
    },
  };
}
