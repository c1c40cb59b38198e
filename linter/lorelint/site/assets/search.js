// The search box. MiniSearch and the index that search.py writes are loaded when the box is first opened.
(() => {
  const assets = new URL(".", document.currentScript.src);
  const AT_A_TIME = 20;

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function script(name) {
    return new Promise((onload, onerror) => {
      document.head.append(element("script", { src: new URL(name, assets), onload, onerror }));
    });
  }

  class Index {
    constructor({ spelling, entries, fields, lengths, terms }) {
      this.entries = entries.map(([url, title, place, text, id, boost]) => ({ url, title, place, text, id, boost }));
      Object.assign(this, { fields, lengths, terms, letters: spelling.letters });
      this.toFold = new RegExp(`${spelling.accents}|[${Object.keys(spelling.letters).join("")}]`, "gu");
      const spaced = `[^\\P{L}${spelling.unspaced}]|[^\\P{N}${spelling.unspaced}]`;
      this.word = new RegExp(`(?:${spaced})+|[\\p{L}\\p{N}]`, "gu");
      this.written = new RegExp(`(?:${spaced}|\\p{M})+|[\\p{L}\\p{N}]\\p{M}*`, "gu");
      this.averages = fields.map((_, field) => lengths.reduce((sum, each) => sum + each[field], 0) / lengths.length);
    }

    // The same as `words` in search.py.
    words(text) {
      const bare = text.normalize("NFKD").toLowerCase().replace(this.toFold, (mark) => this.letters[mark] ?? "");
      return bare.normalize("NFC").match(this.word) ?? [];
    }

    // MiniSearch, with only the terms that a query can match.
    engine(isNeeded) {
      const saved = {
        serializationVersion: 2,
        documentCount: this.entries.length,
        documentIds: this.entries.map((_, number) => number),
        fieldIds: Object.fromEntries(this.fields.map((name, number) => [name, number])),
        fieldLength: this.lengths,
        averageFieldLength: this.averages,
        storedFields: {},
        index: this.terms.filter(([term]) => isNeeded(term)).map(([term, found]) => [term, JSON.parse(found)]),
      };
      return MiniSearch.loadJS(saved, { fields: this.fields, tokenize: (query) => query.split(" ") });
    }

    // Those with every word, of which the last may be unfinished. Failing that, those with some, or nearly.
    matches(words) {
      const [query, last] = [[...new Set(words)].join(" "), words.at(-1)];
      const options = { boost: { title: 2 }, prefix: (word) => word === last };
      const engine = this.engine((term) => words.includes(term) || term.startsWith(last));
      const exact = engine.search(query, { ...options, combineWith: "AND" });
      if (exact.length) return { hits: exact, isExact: true };
      const fuzzy = (word) => word.length > 3 && 0.25;
      const initials = words.filter(fuzzy).map((word) => word[0]);
      const near = this.engine((term) => words.includes(term) || initials.includes(term[0]));
      return { hits: near.search(query, { ...options, fuzzy }), isExact: false };
    }

    // MiniSearch knows nothing of the order of words. A name comes first, then the phrase as it was typed.
    closeness(entry, words) {
      const phrase = words.join(" ");
      entry.names ??= [entry.title, entry.id].map((name) => this.words(name).join(" "));
      if (entry.names.includes(phrase)) return 3;
      if (words.length === 1) return 0;
      if (entry.id.endsWith(".md") && entry.names[1].endsWith(` ${phrase}`)) return 3;
      entry.plain ??= ` ${this.words(entry.text).join(" ")} | ${entry.names[0]} `;
      return entry.plain.includes(` ${phrase} `) ? 2 : Number(entry.plain.includes(` ${phrase}`));
    }

    search(query) {
      // In a line pasted from a report, the rest is about the reader's own files.
      const rule = query.match(/\b(?:error|warning|note)\[([\w-]+)\]/)?.[1];
      // A memory's id is its path from its NPC on, less `memories/`.
      const memory = query.match(/([^\s/\\]+)[/\\]memories[/\\](\S+\.md)/)?.slice(1).join("/");
      const words = this.words(rule ?? memory ?? query);
      if (!words.length) return { found: [], isExact: true };
      const { hits, isExact } = this.matches(words);
      const found = hits.map(({ id, score, terms }) => {
        const entry = this.entries[id];
        return { entry, terms, score: score * entry.boost, closeness: isExact ? this.closeness(entry, words) : 0 };
      });
      return { found: found.sort((a, b) => b.closeness - a.closeness || b.score - a.score), isExact };
    }

    // The stretch of a text around its longest run of matching words, with those words marked.
    excerpt(text, terms) {
      const runs = [];
      let run = null;
      for (const { 0: written, index } of text.matchAll(this.written)) {
        if (!this.words(written).some((word) => terms.includes(word))) run = null;
        else if (run) run.end = index + written.length;
        else runs.push((run = { start: index, end: index + written.length }));
      }
      const best = runs.reduce((a, b) => (b.end - b.start > a.end - a.start ? b : a), { start: 0, end: 0 });
      const edge = (near) => near + text.slice(near, near + 20).search(/\s|$/u);
      let at = best.start > 80 ? edge(best.start - 60) : 0;
      const stop = Math.min(edge(Math.max(at + 200, best.end)), text.length);
      const pieces = at ? ["…"] : [];
      for (const { start, end } of runs.filter((each) => each.start >= at && each.end <= stop)) {
        pieces.push(text.slice(at, start), element("mark", {}, text.slice(start, end)));
        at = end;
      }
      return [...pieces, text.slice(at, stop), stop < text.length ? "…" : ""];
    }
  }

  const box = element("input", { type: "search", ariaLabel: "Search", placeholder: "Search", autocomplete: "off" });
  const close = element("button", { type: "button" }, "Close");
  const status = element("p", { role: "status" });
  const list = element("ol", {});
  const more = element("button", { type: "button", className: "more", hidden: true }, "Show more");
  const form = element("form", { role: "search" }, box, close);
  const dialog = element("dialog", { className: "search", ariaLabel: "Search" }, form, element("div", {}, status, list, more));
  const opener = element("button", { type: "button", className: "search-opener" }, element("span", {}, "Search"));
  document.querySelector(".md-header__inner").append(opener);
  document.body.append(dialog);

  let loading, index, answered, waiting = [];

  function showMore() {
    for (const { entry, terms } of waiting.splice(0, AT_A_TIME)) {
      const link = element(
        "a",
        { href: new URL(`../${entry.url}`, assets) },
        element("strong", { dir: "auto" }, entry.title),
        element("small", { dir: "auto" }, entry.place),
        element("span", { dir: "auto" }, ...index.excerpt(entry.text, terms)),
      );
      list.append(element("li", {}, link));
    }
    more.hidden = !waiting.length;
  }

  function answer() {
    if (!index) return;
    list.ariaBusy = false;
    if (answered === box.value) return;
    answered = box.value;
    const { found, isExact } = index.search(answered);
    if (!answered.trim()) status.textContent = "Type a name, an id, or a few words that you remember.";
    else if (!found.length) status.textContent = "Nothing was found.";
    else if (!isExact) status.textContent = "Nothing has all of those words. These come nearest.";
    else status.textContent = `${found.length.toLocaleString("en")} found.`;
    waiting = found;
    list.replaceChildren();
    showMore();
  }

  async function open() {
    dialog.showModal();
    box.select();
    if (loading) return;
    status.textContent = "Loading…";
    loading = Promise.all(["minisearch-7.2.0.js", "search-index.js"].map(script));
    try {
      await loading;
    } catch {
      status.textContent = "Search could not be loaded. It needs the whole of this site's folder `assets`.";
      loading = null;
      return;
    }
    index = new Index(window.searchIndex);
    answer();
  }

  let pause;
  box.addEventListener("input", () => {
    list.ariaBusy = true;
    clearTimeout(pause);
    pause = setTimeout(answer, 60);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    answer();
    list.querySelector("a")?.click();
  });
  dialog.addEventListener("keydown", (event) => {
    event.stopPropagation(); // The theme has shortcuts of its own.
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (event.key === "Escape") dialog.close();
    if (!step) return;
    event.preventDefault();
    const stops = [box, ...list.querySelectorAll("a")];
    stops[stops.indexOf(document.activeElement) + step]?.focus();
  });
  dialog.addEventListener("click", ({ target }) => {
    if (target === dialog || target === close || target.closest("a")) dialog.close();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.closest("input, select")) return;
    event.preventDefault();
    open();
  });
  more.addEventListener("click", showMore);
  opener.addEventListener("click", open);
})();
