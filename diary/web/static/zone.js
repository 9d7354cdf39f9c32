// Says so when this device's clock differs from the diary's. Zones that show the same time are no cause.
for (const hint of document.querySelectorAll("[data-zone]")) {
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const [now, pair] = [new Date(), `${hint.dataset.zone} ${own}`];
  const clockIn = (timeZone) => now.toLocaleString("en", { timeZone });
  try {
    hint.hidden = clockIn(own) === clockIn(hint.dataset.zone) || localStorage.getItem("recall-zones") === pair;
  } catch {
    continue; // The browser does not know one of the zones.
  }
  hint.querySelectorAll("[data-own-zone]").forEach((place) => (place.textContent = own));
  hint.querySelector("[name=zone]")?.setAttribute("value", own);
  hint.querySelector("[data-keep-zone]").addEventListener("click", () => {
    hint.hidden = true;
    localStorage.setItem("recall-zones", pair);
  });
}
