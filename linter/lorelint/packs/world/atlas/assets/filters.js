// Narrows an NPC's memories. The form is in memory.jinja, and each memory's marks come from filters.py.
(() => {
  const form = document.querySelector(".atlas .filters");
  if (!form) return;
  const points = new Map([...document.querySelectorAll(".timeline a")].map((a) => [a.getAttribute("href"), a]));
  const memories = [...document.querySelectorAll(".memory")].map((card) => ({
    card,
    marks: JSON.parse(card.dataset.marks),
    point: points.get(`#${card.querySelector("h3").id}`),
  }));

  function passes(marks, name, chosen) {
    if (name === "lightest") return marks.weight !== null && marks.weight >= Number(chosen);
    if (name === "heaviest") return marks.weight !== null && marks.weight <= Number(chosen);
    return marks[name].includes(chosen);
  }

  function apply() {
    const chosen = [...new FormData(form)].filter(([, value]) => value !== "");
    for (const { card, marks, point } of memories) {
      card.hidden = !chosen.every(([name, value]) => passes(marks, name, value));
      point?.classList.toggle("filtered-out", card.hidden);
    }
    const shown = memories.filter(({ card }) => !card.hidden).length;
    form.querySelector("output").textContent = `${shown} of ${memories.length} shown.`;
    form.querySelector("button").hidden = !chosen.length;
  }

  function showAll() {
    form.reset();
    apply();
  }

  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.querySelector("button").addEventListener("click", showAll);
  // A link to a memory that is filtered out would otherwise lead nowhere.
  document.addEventListener("click", (event) => {
    const anchor = event.target.closest("a")?.getAttribute("href")?.split("#")[1];
    if (anchor && document.getElementById(anchor)?.closest(".memory[hidden]")) showAll();
  });
  form.hidden = false;
  apply();
})();
