// The running pipeline as it is now, whatever span the page shows: banners, alerting and sources.

const banner = (kind, ...children) => el("p", { class: `banner ${kind}` }, ...children);
const allDown = ({ sources }) => sources.length > 0 && sources.every((source) => !source.up);
// A source that works has nothing to say, so any detail is a fault, such as one dead feed of several.
const hasFault = (source) => !source.up || source.detail !== "";
const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? el("code", {}, part) : part));

function moodBeforeAnyPost(status) {
  if (status.totals.counted) return undefined;
  const { read } = status.totals;
  return {
    headline: allDown(status) ? "No posts are coming in." : "Waiting for the first posts.",
    detail: read ? `${counted(read, "post", "posts")} read so far, none of them counted as about the euro-area economy.`
      : "This page fills in by itself as they arrive.",
  };
}

// Sources with the same fault share a banner: a collector that stops takes all of its own down.
function faultBanners(sources) {
  const namesByFault = new Map();
  for (const source of sources.filter(hasFault)) {
    const fault = JSON.stringify([source.up, source.detail]);
    namesByFault.set(fault, [...(namesByFault.get(fault) ?? []), source.name]);
  }
  return [...namesByFault].map(([fault, names]) => {
    const [up, detail] = JSON.parse(fault);
    return banner("warn", el("b", {}, `${up ? "Trouble with" : "Down:"} ${names.join(", ")}. `), withCode(detail));
  });
}

function showStatus(status, view, topic, onAlert) {
  const { sources, open_alerts, muted_until, totals, watch, lost } = status;
  const loss = view.lost ?? lost.in_the_last_day;
  const alerts = open_alerts.filter((alert) => alert.kind !== "silence");
  // A source that is down has its own banner, with the cause.
  const announced = open_alerts.filter((alert) => !sources.some((source) => source.name === alert.source && !source.up));
  byId("pulse").textContent = `Updated ${minuteName(status.now)} UTC`;
  byId("model").textContent = `Model ${status.model}.`;
  document.title = `${alerts.length ? `(${alerts.length}) ` : ""}Dashboard · eurosent`;

  redraw("banners", [sources.filter(hasFault).map(({ name, up, detail }) => [name, up, detail]), muted_until, loss], () => [
    loss && banner("warn", el("b", {}, "Posts are missing. "), loss),
    ...faultBanners(sources),
    ...Object.entries(muted_until).map(([name, until]) =>
      banner("", `Alerts on ${name === "all" ? "all topics" : name} are muted until ${minuteName(secondsOf(until))}.`)),
  ]);
  redraw("open-alerts", announced, () => announced.slice(0, 3).map((alert) => banner(alert.direction === "positive" ? "" : "warn",
    el("b", {}, `${alertName(alert)}, open since ${minuteName(alert.time)}. `), `${alertSummary(alert)} `,
    alert.kind !== "silence" && el("button", { type: "button", class: "link", onclick: () => onAlert(alert) }, "See the stories"))));

  const facts = alertingFacts(watch, topic);
  redraw("alerting", [facts, watch?.position, view.lang], () => [
    el("table", {}, el("tbody", {}, facts.map(([name, value]) => el("tr", {}, el("th", { scope: "row" }, name), el("td", {}, value))))),
    watch && el("p", { class: "muted" }, `As of ${minuteName(watch.position)}, whatever period ${view.lang ? "or language " : ""}is shown.`),
  ]);

  const outcomes = ["counted", "repeated", "irrelevant", "undecided", "rejected"];
  redraw("sources", [sources, totals, lost], () => [
    sources.length ? el("table", {}, el("tbody", {}, sources.map(sourceRow)))
      : el("p", { class: "muted" }, "No source has reported yet."),
    el("p", { class: "muted" }, `${counted(totals.read, "post", "posts")} read in all: `,
      outcomes.map((name) => `${thousands(totals[name])} ${name}`).join(", "), ".",
      lost.records > 0 && ` Lost in Kafka before they were read: ${counted(lost.records, "record", "records")}${
        lost.posts ? `, with at least ${counted(lost.posts, "post", "posts")}` : ""}.`),
  ]);
}

function alertingFacts(watch, topic) {
  const known = watch?.topics[topic], shift = known?.detectable_shift;
  const until = watch?.learning_until ? ` until ${shortDay(watch.learning_until)}` : "";
  return [
    ["Baseline", !watch || watch.learning ? `Learning: alerts need a larger shift${until}`
      : known ? `Learnt: the usual tone is ${signed(known.baseline_tone)}` : "Learnt from the other topics"],
    ["Smallest shift detectable", shift == null ? "None: too few stories a day"
      : `${Math.round(shift * 100)} points of negative share, at ${thousands(known.stories_a_day)} stories a day`],
  ];
}

function sourceRow(source) {
  const sign = !source.up ? "✕" : hasFault(source) ? "!" : source.status === "live" ? "●" : "○";
  return el("tr", {}, el("th", { scope: "row" }, source.name),
    el("td", { class: `number ${hasFault(source) ? "negative" : "positive"}` }, `${sign} ${source.status}`),
    source.detail ? el("td", { class: "wrap" }, withCode(source.detail))
      : el("td", { class: "muted wrap" }, source.complete_to && `read up to ${minuteName(source.complete_to)}`));
}
