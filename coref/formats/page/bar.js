// Finding one's way among many documents.
(() => {
  const views = [...document.querySelectorAll(".document")];
  const [filter, menu, tally] = ["input", "select", "output"].map((tag) =>
    document.querySelector(`.bar ${tag}`),
  );
  const name = (view) => view.querySelector("h2").textContent;
  const count = (n) => `${n.toLocaleString("en")} document${n === 1 ? "" : "s"}`;
  let shown = views;
  let texts;

  function list() {
    menu.replaceChildren();
    shown.forEach((view) => menu.add(new Option(name(view))));
    tally.value = (shown.length < views.length ? `${shown.length} of ` : "") + count(views.length);
  }

  function go(k) {
    if (!shown[k]) return;
    menu.selectedIndex = k;
    shown[k].scrollIntoView();
  }

  filter.addEventListener("input", () => {
    texts ??= views.map((view) => view.textContent.toLowerCase());
    const words = filter.value.toLowerCase().split(/\s+/);
    views.forEach((view, k) => (view.hidden = !words.every((word) => texts[k].includes(word))));
    shown = views.filter((view) => !view.hidden);
    list();
    scrollTo(0, 0);
  });
  menu.addEventListener("change", () => go(menu.selectedIndex));

  document.addEventListener("keydown", (event) => {
    const by = { j: 1, k: -1 }[event.key];
    if (!by || event.target.closest(".bar") || event.ctrlKey || event.metaKey) return;
    const inSight = (view) => {
      const box = view?.getBoundingClientRect();
      return box?.bottom > 70 && box.top < innerHeight;
    };
    const focused = event.target.closest(".document");
    const k = (inSight(focused) ? shown.indexOf(focused) : shown.findIndex(inSight)) + by;
    go(k);
    shown[k]?.focus({ preventScroll: true });
  });

  filter.hidden = menu.hidden = views.length < 2;
  if (views.length === 1) document.title = `${name(views[0])} · Events`;
  list();
})();
