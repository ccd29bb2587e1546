// The story list: search, the words that decided a post, and the stories most worth labelling.

function whyPanel(story) {
  const panel = el("div", { class: "why" }, labelChoices(story));
  attempt("explain the story", async () => {
    const why = await callApi("explain", {}, { text: story.text });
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
  const item = storyItem(story, correctedLabel(story), story.topics.length > 0 && el("span", {}, story.topics.join(", ")), button);
  if (isOpen) toggle();
  return item;
}

class StoryList {
  // `onChange` is given the list's part of the page's address: `q`, `label` or `list`.
  constructor(onChange) {
    Object.assign(this, { lastRequest: 0, isExtended: false });
    const search = () => onChange({ q: byId("words").value.trim(), label: byId("label").value });
    byId("search").addEventListener("submit", (event) => { event.preventDefault(); search(); });
    byId("label").addEventListener("change", search);
    byId("words").addEventListener("input", (event) => !event.target.value && this.search?.q && search());
    byId("more").addEventListener("click", () => this.load(true));
    byId("modes").addEventListener("click", ({ target }) =>
      target.value && onChange({ list: target.value === "latest" ? null : target.value }));
  }

  // `range` is the view's span and topic, and the rest comes from the page's address.
  show(range, { q = "", label = "", list }) {
    Object.assign(this, { range, search: { q, label }, isReviewing: list === "uncertain" });
    byId("words").value = q;
    byId("label").value = label;
    byId("search").hidden = this.isReviewing;
    press(byId("modes"), this.isReviewing ? "uncertain" : "latest");
    this.load();
  }

  // New stories come in, unless the user is working on the list.
  refresh(range) {
    this.range = range;
    const list = byId("stories");
    const inUse = list.matches(":hover, :focus-within") || list.querySelector(".why");
    if (this.hasFailed || !(this.isReviewing || this.search.q || this.isExtended || inUse)) this.load();
  }

  load(more = false) {
    const request = ++this.lastRequest, reviewing = this.isReviewing;
    return attempt("load the stories", async () => {
      const { stories, note, hasMore, moreBefore } = await (reviewing ? this.uncertain() : this.latest(more))
        .catch((error) => { this.hasFailed = true; throw error; });
      if (request !== this.lastRequest) return;
      const items = () => stories.map((story) => reviewableStory(story, reviewing));
      Object.assign(this, { moreBefore, hasFailed: false, isExtended: more && !reviewing });
      if (this.isExtended) { lastDrawn.delete("stories"); byId("stories").append(...items()); }
      else redraw("stories", [stories, reviewing], items);
      redraw("stories-note", note, () => note);
      byId("more").hidden = !hasMore;
      byId("more").textContent = reviewing ? "Next unlabelled stories" : "Look further back";
    });
  }

  async latest(more) {
    const query = { ...this.range, ...this.search, limit: 12, ...(more && { to: isoTime(this.moreBefore) }) };
    const { stories, more_before: moreBefore } = await callApi("stories", query);
    const reach = moreBefore ? `back to ${minuteName(moreBefore)}` : "in this period";
    const note = stories.length ? "" : `No ${more ? "further " : ""}story ${reach}. Only a sample of each five minutes is kept, for a limited time.`;
    return { stories, note, moreBefore, hasMore: moreBefore !== null };
  }

  async uncertain() {
    const { stories } = await callApi("uncertain", { ...this.range, limit: 500 });
    const left = stories.filter((story) => !corrections.choiceFor(story));
    const note = left.length ? "The model is least sure of these. Give each the right label, even if it already has it."
      : "Nothing is left to label in this period.";
    return { stories: left.slice(0, 10), note, hasMore: left.length > 10 };
  }
}
