// The story list: search, the words that decided a post, and the stories most worth labelling.

// By topic. The page fills it in from the status.
const topicTitles = {};

function whyPanel(story) {
  const panel = el("div", { class: "why" }, labelChoices(story));
  attempt("explain the story", async () => {
    const why = await callApi("explain", {}, { text: story.text, lang: story.lang, home: story.home });
    panel.prepend(...withoutBlanks([
      why.label !== story.label && el("b", {}, `The present model says ${why.label}.`),
      why.words.map(({ word, weight }) =>
        el("span", { class: weight > 0 ? "positive" : "negative" }, el("b", {}, word), ` ${signed(weight)}`)),
      !why.words.length && el("span", {}, why.undecided_because ?? "No word leans either way."),
      el("span", {}, `${why.relevant ? "Relevant" : "Irrelevant"}: ${why.reason}`),
    ]));
  });
  return panel;
}

function reviewableStory(story, isOpen = false) {
  const toggle = () => {
    const panel = item.querySelector(".why");
    panel ? panel.remove() : item.append(whyPanel(story));
    button.setAttribute("aria-expanded", !panel);
  };
  const button = el("button", { type: "button", class: "link", "aria-expanded": "false", onclick: toggle }, "Why?");
  const topics = story.topics.map((name) => (Object.hasOwn(topicTitles, name) ? topicTitles[name] : name));
  const item = storyItem(story, correctedLabel(story), topics.length > 0 && el("span", {}, topics.join(", ")), button);
  if (isOpen) toggle();
  return item;
}

class StoryList {
  // `onChange` is given the list's part of the page's address: `q`, `label`, `list` or `point`.
  constructor(onChange) {
    Object.assign(this, { lastRequest: 0, isExtended: false });
    const search = () => onChange({ q: byId("words").value.trim(), label: byId("label").value });
    byId("search").addEventListener("submit", (event) => { event.preventDefault(); search(); });
    byId("label").addEventListener("change", search);
    byId("words").addEventListener("input", (event) => !event.target.value && this.search?.q && search());
    byId("more").addEventListener("click", () => this.load(true));
    byId("unpick").addEventListener("click", () => onChange({ point: null }));
    byId("modes").addEventListener("click", ({ target }) =>
      target.value && onChange({ list: target.value === "latest" ? null : target.value }));
  }

  // `range` is the span, topic and language to list, and the rest comes from the page's address.
  show(range, { q = "", label = "", list }, picked) {
    byId("point").hidden = !picked;
    byId("point-name").textContent = picked ? spanName(...picked) : "";
    Object.assign(this, { range, picked, isOfOtherAddress: true, search: { q, label }, isReviewing: list === "uncertain" });
    byId("words").value = q;
    byId("label").value = label;
    byId("search").hidden = this.isReviewing;
    press(byId("modes"), this.isReviewing ? "uncertain" : "latest");
    this.loaded = this.load();
  }

  async reveal() {
    await this.loaded;
    byId("stories-card").scrollIntoView({ block: "nearest" });
  }

  // New stories come in, unless the user is working on the list.
  refresh(range) {
    this.range = range;
    const list = byId("stories");
    const inUse = list.matches(":hover, :focus-within") || list.querySelector(".why");
    if (this.isLoading) return;
    if (this.hasFailed || !(this.isReviewing || this.search.q || this.isExtended || inUse)) this.load();
  }

  load(more = false) {
    const request = ++this.lastRequest, reviewing = this.isReviewing;
    this.isLoading = true;
    return attempt("load the stories", async () => {
      const { stories, damaged, note, lostNote = "", hasMore, place } = await (reviewing ? this.uncertain() : this.latest(more))
        .catch((error) => { if (request === this.lastRequest) this.noteFailure(); throw error; })
        .finally(() => { if (request === this.lastRequest) this.isLoading = false; });
      if (request !== this.lastRequest) return;
      const items = () => stories.map((story) => reviewableStory(story, reviewing));
      Object.assign(this, { place, hasFailed: false, isOfOtherAddress: false, isExtended: more && !reviewing });
      if (this.isExtended) { lastDrawn.delete("stories"); byId("stories").append(...items()); }
      else redraw("stories", [stories, reviewing], items);
      redraw("stories-note", note, () => note);
      redraw("damage", damaged, () => damaged.map((sentence) => banner("warn wrap", sentence)));
      byId("stories-lost").textContent = lostNote;
      byId("more").hidden = !hasMore;
      byId("more").textContent = reviewing ? "Next unlabelled stories" : this.search.q ? "Look further back" : "Show more";
    });
  }

  // The last list must not stay under another point's or topic's heading.
  noteFailure() {
    this.hasFailed = true;
    if (!this.isOfOtherAddress) return;
    for (const id of ["stories", "stories-note"]) redraw(id, null, () => []);
    byId("stories-lost").textContent = "";
    byId("more").hidden = true;
  }

  async latest(more) {
    const before = more ? this.place : { skip: 0, shown: 0 };
    const query = { ...this.range, ...this.search, limit: more || this.picked ? 50 : 12, skip: before.skip, ...(more && { to: isoTime(before.end) }) };
    const { stories, damaged, more_before: end, skip, total: inSpan } = await callApi("stories", query);
    const shown = before.shown + stories.length, hasMore = end !== null;
    // Stories may have come in since the first page counted them.
    const counts = more ? before.total : inSpan, total = counts === null ? null : Math.max(counts, shown);
    const lost = hasMore || total === null ? 0 : total - shown;
    const reach = hasMore ? `back to ${minuteName(end)}` : "in this period";
    const note = total ? `${shown < total ? `${thousands(shown)} of ` : ""}${counted(total, "story", "stories")}.`
      : shown ? `${counted(shown, "story", "stories")} ${reach}.`
      : `No story ${reach}.${this.search.q ? " Only those that still have their text are searched." : ""}`;
    const lostNote = lost ? `${thousands(lost)}${shown ? " more" : ""} ${lost === 1 ? "has lost its" : "have lost their"} text.` : "";
    return { stories, damaged, note, lostNote, hasMore, place: { end, skip, shown, total } };
  }

  async uncertain() {
    const { stories, damaged } = await callApi("uncertain", { ...this.range, limit: 500 });
    const left = stories.filter((story) => !corrections.choiceFor(story));
    const note = left.length ? "The model is least sure of these. Give each the right label, even if it already has it."
      : "Nothing is left to label in this period.";
    return { stories: left.slice(0, 10), damaged, note, hasMore: left.length > 10 };
  }
}
