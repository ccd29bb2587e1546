// The user's own labels: kept in the browser, shown in place of the model's, and downloaded for training.

const CORRECTIONS_KEY = "eurosent.corrections.v1";

const corrections = {
  // By text, so that every copy of a story shows the label, and another post with the same id does not.
  byText: new Map(),

  load() {
    const entries = Object.values(JSON.parse(localStorage.getItem(CORRECTIONS_KEY) ?? "{}"));
    this.byText = new Map(entries.map((entry) => [entry.text, entry]));
    byId("corrections").hidden = !this.byText.size;
    byId("corrections-count").textContent = counted(this.byText.size, "label", "labels");
    for (const label of document.querySelectorAll(".correctable")) label.redraw();
  },

  choiceFor(story) {
    const entry = this.byText.get(story.text);
    return entry && (entry.relevant ? entry.label : "off-topic");
  },

  // With no `choice`, the story goes back to the model's label.
  set(story, choice) {
    const { text, source, id, lang, home } = story, relevant = choice !== "off-topic";
    const entries = new Map(this.byText);
    if (choice) entries.set(text, { text, label: relevant ? choice : "neutral", relevant, source, id, lang, home });
    else entries.delete(text);
    localStorage.setItem(CORRECTIONS_KEY, JSON.stringify([...entries.values()]));
    this.load();
  },

  forget() {
    localStorage.removeItem(CORRECTIONS_KEY);
    this.load();
  },

  async download() {
    const href = URL.createObjectURL(await callApi("corrections.csv", {}, [...this.byText.values()]));
    el("a", { href, download: "corrections.csv" }).click();
  },

  start() {
    byId("download-corrections").addEventListener("click", () => attempt("download the corrections", () => this.download()));
    byId("forget-corrections").addEventListener("click", () => confirm("Forget every label kept in this browser?") && this.forget());
    // Another tab changed them. Without this, the next label here would overwrite its work.
    addEventListener("storage", () => this.load());
    attempt("read your labels", () => this.load());
  },
};

// Makes `node` draw itself now, and again whenever a correction changes.
function followingCorrections(node, redrawNode) {
  node.classList.add("correctable");
  (node.redraw = () => redrawNode(node))();
  return node;
}

const correctedLabel = (story) => followingCorrections(el("span"), (node) => {
  const choice = corrections.choiceFor(story);
  node.replaceChildren(...(!choice ? [modelLabel(story)] : [
    el("b", { class: choice }, `${SIGNS[choice] ?? "✕"} ${choice}`),
    el("span", { class: "tag own" }, "your label"),
    choice === story.label ? "" : ` counted as ${story.label}`]));
});

function labelChoices(story) {
  if (story.source.trim().toLowerCase() === "x") return el("span", { class: "choices" }, "X's terms keep its posts out of training.");
  const choose = (value) => attempt("keep the label in this browser",
    () => corrections.set(story, corrections.choiceFor(story) === value ? undefined : value));
  const group = el("div", { class: "choices", role: "group", "aria-label": "Your label" }, "Your label:",
    ["positive", "neutral", "negative", "off-topic"].map((value) =>
      el("button", { type: "button", value, onclick: () => choose(value) }, value)));
  return followingCorrections(group, () => press(group, corrections.choiceFor(story)));
}
