// The year is one stop for Tab, and the arrow keys move within it. Without this script every day is a stop.
for (const grid of document.querySelectorAll("[data-pixels]")) {
  const months = [...grid.querySelectorAll(".pixel-month")].map((month) => [...month.querySelectorAll("a")]);
  const days = months.flat();
  const reading = document.querySelector("[data-pixel-reading]");
  const makeStop = (stop) => days.forEach((day) => (day.tabIndex = day === stop ? 0 : -1));
  const read = (day) => (reading.textContent = day.querySelector(".unseen").textContent);

  makeStop(grid.querySelector("[aria-current]") ?? days[0]);
  grid.addEventListener("pointerover", ({ target }) => days.includes(target) && read(target));
  grid.addEventListener("focusin", ({ target }) => (makeStop(target), read(target)));
  grid.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const month = months.findIndex((found) => found.includes(event.target));
    const number = months[month].indexOf(event.target);
    const byDay = (step) => days[days.indexOf(event.target) + step];
    const byMonth = (step) => months[month + step]?.[number] ?? months[month + step]?.at(-1);
    // On a narrow screen a month has a row for each week.
    const down = months[0][0].offsetTop === months[0][7].offsetTop ? byMonth : (step) => byDay(7 * step);
    const moves = {
      ArrowLeft: byDay(-1), ArrowRight: byDay(1), ArrowUp: down(-1), ArrowDown: down(1),
      Home: months[month][0], End: months[month].at(-1),
    };
    if (event.key in moves) {
      event.preventDefault();
      moves[event.key]?.focus();
    }
  });
}
