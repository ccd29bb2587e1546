// Draws a view (see reports/view.py): the lead, the chart, the alerts and the topic tables.

function alertName(alert) {
  if (alert.kind === "silence" && alert.source === "kafka") return "■ Posts lost in Kafka";
  if (alert.kind === "silence") return `■ Silence: ${alert.title}`;
  if (alert.kind === "surge") return `◆ Surge${alert.direction ? `, ${alert.direction}` : ""}: ${alert.title}`;
  return `${SIGNS[alert.direction]} Tone ${alert.direction === "positive" ? "rose" : "fell"}: ${alert.title}`;
}

const modelLabel = (story) => el("span", { class: story.label }, `${SIGNS[story.label]} ${story.label} ${signed(story.score)}`);

function storyItem(story, label = modelLabel(story), ...extras) {
  return el("li", {}, el("p", { lang: story.lang }, story.text), el("div", { class: "meta" }, label,
    el("span", {}, minuteName(story.time)),
    story.url ? el("a", { href: story.url, target: "_blank", rel: "noopener noreferrer" }, story.source)
      : el("span", {}, story.source),
    extras));
}

function openAlert(id) {
  const item = byId(`alert-${id}`);
  item.parentElement.open = true;
  item.scrollIntoView({ block: "center" });
  item.focus({ preventScroll: true });
}

// A change is taken between the rounded tones, so that it is the difference of the two on the page.
const asShown = (tone) => Number(tone.toFixed(2));
const hasTone = (row) => row.stories >= FEWEST_STORIES;

function modelChangeNote(changes) {
  if (!changes.length) return "";
  const { time, before, after } = changes.at(-1);
  const latest = `on ${time % DAY ? minuteName(time) : dayName(time)}, from ${before.join(" and ")} to ${after.join(" and ")}`;
  return `The model changed ${changes.length > 1 ? `${changes.length} times, last ` : ""}${latest}. A step in tone or volume at a dashed line may come from the model, not the news.`;
}

class Overview {
  constructor({ onTopic, onZoom, onPick, story = storyItem }) {
    Object.assign(this, { onTopic, onZoom, story, opened: new Set() });
    this.chart = new Chart({ onZoom, onPick, onAlert: openAlert });
    byId("topic").addEventListener("change", (event) => onTopic(event.target.value));
  }

  // `topicTitles` adds topics to the menu that have no stories in the view.
  show(view, topic, { mood = view.charts[topic].mood, topicTitles = {}, picked } = {}) {
    const alerts = view.alerts.filter((alert) =>
      topic === "all" || alert.kind === "silence" || alert.topic === topic || alert.topics.includes(topic));
    const names = new Map([...Object.entries(topicTitles), ...view.topics.map((row) => [row.topic, row.title])]);
    const title = names.get(topic);
    const options = [...names].sort(([a, x], [b, y]) => (b === "all") - (a === "all") || x.localeCompare(y));
    const period = [...new Set([dayName(view.start), dayName(view.end - 1)])].join(" to ");

    redraw("headline", mood.headline, () => mood.headline);
    redraw("detail", mood.detail, () => mood.detail);
    redraw("topic", options, () => options.map(([value, name]) => el("option", { value }, name)));
    byId("topic").value = topic;
    byId("chart-title").textContent = `Tone and volume: ${title}${view.lang ? ` in ${view.languages[view.lang]}` : ""}, ${period}`;
    byId("alerts-title").textContent = alerts.length ? `Alerts (${alerts.length})` : "Alerts";
    byId("alerts-note").textContent = view.lang ? "Alerts, and their marks on the chart, are of all languages together." : "";
    byId("model-changes").textContent = modelChangeNote(view.model_changes);
    byId("model-key").hidden = !view.model_changes.length;
    this.chart.show(view.charts[topic], alerts, view, picked);
    redraw("alerts", alerts, () => (alerts.length ? alerts.map((alert) => this.alertItem(alert))
      : el("p", { class: "muted" }, "No alert in this period.")));

    const rows = view.topics.filter((row) => row.topic !== "all");
    const largestTone = Math.max(0.2, ...rows.filter(hasTone).map((row) => Math.abs(row.tone)));
    for (const [id, isCountry] of [["countries", true], ["themes", false]]) {
      const own = rows.filter((row) => row.is_country === isCountry);
      redraw(id, [own, topic, largestTone], () => this.topicTable(own, topic, largestTone));
    }
  }

  alertItem(alert) {
    // Stories are built on opening: years of alerts would otherwise slow the first paint.
    const fill = () => {
      item.open ? this.opened.add(alert.id) : this.opened.delete(alert.id);
      if (!item.open || item.children.length > 1) return;
      item.append(...withoutBlanks([
        el("p", { class: "muted" },
          `Began ${minuteName(alert.start)}${alert.end ? `, ended ${minuteName(alert.end)}` : ""}. `,
          alert.terms.length > 0 && `Terms: ${alert.terms.join(", ")}. `,
          this.onZoom && el("button", { type: "button", class: "link", onclick: () => this.zoomTo(alert) }, "Zoom to it")),
        alert.examples.length > 0 && el("ul", { class: "stories" }, alert.examples.map((story) => this.story(story)))]));
    };
    const item = el("details", { class: "alert", open: this.opened.has(alert.id) ? "" : null, ontoggle: fill },
      el("summary", { id: `alert-${alert.id}` },
        el("b", { class: alert.direction }, alertName(alert)),
        el("span", { class: "when" }, minuteName(alert.time)),
        alert.end === null && el("span", { class: "tag" }, "still open"),
        el("p", {}, alertSummary(alert))));
    return item;
  }

  // The page's sentence is about the span and topic shown, so these must be the alert's own:
  // other topics, the calm before it or its slow return to normal would water it down.
  async zoomTo(alert) {
    if (alert.kind === "silence") await this.onZoom(alert.start - DAY / 4, alert.end && alert.end + DAY / 4);
    else await this.onZoom(alert.start, alert.end && Math.min(alert.end, alert.time + DAY / 2), alert.topic);
    byId("headline").scrollIntoView({ block: "nearest" });
  }

  topicTable(rows, chosen, largestTone) {
    if (!rows.length) return el("p", { class: "muted" }, "None is named in this period.");
    const hasChange = (row) => hasTone(row) && row.stories_before >= FEWEST_STORIES;
    const showsChange = rows.some(hasChange);
    const number = (text, tag = "td") => el(tag, { class: "number" }, text);
    const line = (row) => {
      const size = hasTone(row) ? 50 * Math.abs(row.tone) / largestTone : 0;
      return el("tr", { class: row.topic === chosen ? "chosen" : null },
        el("th", { scope: "row" }, el("button", { type: "button", class: "link", id: `topic-${row.topic}`,
          onclick: () => this.onTopic(row.topic === chosen ? "all" : row.topic) }, row.title)),
        el("td", { class: "meter" }, svg("svg", { "aria-hidden": "true" },
          svg("rect", { class: `fill-${row.tone < 0 ? "negative" : "positive"}`, y: 1, height: 10,
            x: `${row.tone < 0 ? 50 - size : 50}%`, width: `${size}%` }),
          svg("line", { class: "zero", x1: "50%", x2: "50%", y2: 12 }))),
        number(signed(hasTone(row) ? row.tone : null)),
        el("td", { class: "number interval" }, hasTone(row) ? rangeName(row.tone_low, row.tone_high) : "too few"),
        showsChange && number(signed(hasChange(row) ? asShown(row.tone) - asShown(row.before) : null)),
        number(thousands(row.stories)));
    };
    return el("table", { class: "topics" },
      el("thead", {}, el("tr", {}, el("th", {}, "Topic"), el("td", { class: "meter" }), number("Tone", "th"),
        el("th", { class: "number interval" }, "95% interval"),
        showsChange && el("th", { class: "number", title: "Against the four weeks before this period" }, "Change"),
        number("Stories", "th"))),
      el("tbody", {}, rows.map(line)));
  }
}
