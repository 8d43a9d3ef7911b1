// Choosing chains and mentions. A notebook runs this once a cell, and needs the listeners once.
window.corefView ??= (() => {
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const marksOf = (view, mention) => all(view, `mark[data-mentions~="${mention}"]`);
  const chipOf = (view, mention) => view.querySelector(`[data-mention="${mention}"]`);

  function clear(view) {
    view.classList.remove("chosen");
    all(view, ".lit, .current").forEach((element) => element.classList.remove("lit", "current"));
    all(view, "[aria-expanded=true]").forEach((heading) => (heading.ariaExpanded = false));
    all(view, ".why").forEach((why) => why.replaceChildren());
    view.querySelector(".thread")?.remove();
  }

  function chooseChain(view, card) {
    clear(view);
    view.classList.add("chosen");
    const marks = all(view, `mark[data-chains~="${card.dataset.chain}"]`);
    [card, ...marks].forEach((element) => element.classList.add("lit"));
    card.querySelector(".heading").ariaExpanded = true;
    drawThread(view);
    return marks;
  }

  function chooseMention(view, chip) {
    const card = chip.closest(".chain");
    const marks = marksOf(view, chip.dataset.mention);
    chooseChain(view, card);
    [chip, ...marks].forEach((element) => element.classList.add("current"));
    const why = card.querySelector(`[data-why="${chip.dataset.mention}"]`);
    if (why) card.querySelector(".why").append(why.content.cloneNode(true));
    return marks[0];
  }

  // One line runs behind the text through the lit mentions, pronouns included.
  function drawThread(view) {
    view.querySelector(".thread")?.remove();
    const text = view.querySelector(".text");
    const origin = text.getBoundingClientRect();
    const points = all(text, "mark.lit").map((mark) => {
      const box = mark.getClientRects()[0];
      return [box.x + box.width / 2 - origin.x, box.y + box.height / 2 - origin.y];
    });
    const curves = points.slice(1).map(([x, y], k) => {
      const [fromX, fromY] = points[k];
      const bend = Math.abs(y - fromY) < 8 ? y - 26 : (fromY + y) / 2;
      return `C ${fromX} ${bend} ${x} ${bend} ${x} ${y}`;
    });
    const colour = getComputedStyle(view.querySelector(".chain.lit")).getPropertyValue("--strong");
    const path = `<path stroke="${colour}" d="M ${points[0].join(" ")} ${curves.join(" ")}"/>`;
    text.insertAdjacentHTML("beforeend", `<svg class="thread" aria-hidden="true">${path}</svg>`);
  }

  // Scrolls the list alone: scrollIntoView would move the text from under the reader as well.
  function reveal(element) {
    const list = element.closest("aside");
    const [inner, outer] = [element.getBoundingClientRect(), list.getBoundingClientRect()];
    const below = inner.bottom - Math.min(outer.bottom, innerHeight) + 4;
    list.scrollTop += Math.min(inner.top - outer.top - 4, Math.max(below, 0));
  }

  function chooseMark(view, mark) {
    if (!mark.dataset.mentions) {
      clear(view);
      reveal(view.querySelector(`[data-mistake="${mark.dataset.mistakes.split(" ")[0]}"]`));
      return;
    }
    // Where mentions overlap, each click takes the next of them.
    const chips = mark.dataset.mentions.split(" ").map((mention) => chipOf(view, mention));
    const chip = chips[(chips.findIndex((c) => c.matches(".current")) + 1) % chips.length];
    chooseMention(view, chip);
    reveal(chip.closest(".chain"));
  }

  function step(view, by) {
    const chips = all(view, ".chain.lit [data-mention]");
    const at = chips.findIndex((chip) => chip.matches(".current"));
    chooseMention(view, chips.at(at < 0 ? Math.min(by, 0) : (at + by) % chips.length)).focus();
  }

  document.addEventListener("click", ({ target }) => {
    const view = target.closest(".coref .document");
    if (!view || target.closest(".why")) return;
    const card = target.closest(".chain");
    const mistake = target.closest("[data-mistake]")?.dataset.mistake;
    if (target.matches("mark")) {
      chooseMark(view, target);
    } else if (target.matches("[data-mention]")) {
      chooseMention(view, target).scrollIntoView({ block: "nearest" });
    } else if (mistake) {
      const mark = view.querySelector(`[data-mistakes~="${mistake}"]`);
      chooseMark(view, mark);
      mark.focus();
    } else if (card && !card.matches(".lit")) {
      chooseChain(view, card)[0].scrollIntoView({ block: "nearest" });
    } else {
      clear(view);
    }
  });

  document.addEventListener("keydown", (event) => {
    const view = event.target.closest(".coref .document");
    if (!view || event.ctrlKey || event.metaKey || event.altKey) return;
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key === "Escape") clear(view);
    else if (by && view.matches(".chosen")) step(view, by);
    else if (["Enter", " "].includes(event.key) && event.target.matches("mark")) event.target.click();
    else return;
    event.preventDefault();
  });

  addEventListener("resize", () => all(document, ".coref .chosen").forEach(drawThread));
  return true;
})();
