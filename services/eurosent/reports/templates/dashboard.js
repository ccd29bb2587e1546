// The live page. What it shows is in its address, so Back works and a view can be shared.

const REFRESH_MS = 5000;

let lastRequest = 0;
// The address that the page last drew, or null before the first time.
let drawnAddress = null;

const addressQuery = () => Object.fromEntries(new URLSearchParams(location.search));
const chosenTopic = () => addressQuery().topic?.trim().toLowerCase() || "all";
const topicInAddress = (topic) => (topic === "all" ? null : topic);

// The chart's point whose stories are listed. The address has it as `point=START/END`.
function pickedPoint() {
  const span = (addressQuery().point ?? "").split("/").map(secondsOf);
  return span.length === 2 && span[0] < span[1] ? span : undefined;
}

function navigate(changes) {
  const ofOtherSpan = "from" in changes && { point: null };
  const query = Object.entries({ ...addressQuery(), ...ofOtherSpan, ...changes }).filter(([, value]) => value);
  history.pushState(null, "", location.pathname + (query.length ? `?${new URLSearchParams(query)}` : ""));
  drawnAddress &&= "";
  return refresh();
}

const overview = new Overview({
  onTopic: (topic) => navigate({ topic: topicInAddress(topic) }),
  onZoom: (start, end, topic = chosenTopic()) =>
    navigate({ topic: topicInAddress(topic), last: null, from: isoTime(start), to: end && isoTime(end) }),
  onPick: async (start, end, isTouch) => {
    await navigate({ point: `${isoTime(start)}/${isoTime(end)}`, q: null, label: null, list: null });
    // A touch is also how the chart is read, so the page stays where it is.
    if (!isTouch) storyList.reveal();
  },
  story: (story) => reviewableStory(story),
});
const storyList = new StoryList(navigate);

async function goToAlert(alert) {
  if (!byId(`alert-${alert.id}`)) await navigate({ topic: null, last: null, from: null, to: null });
  openAlert(alert.id);
}

// A CSV has whole periods only, so they must divide the view's span for its sums to be the page's.
function csvPeriod({ start, end }) {
  const divides = (seconds) => start % seconds === 0 && end % seconds === 0;
  return end - start > 90 * DAY && divides(DAY) ? "day" : divides(HOUR) ? "hour" : "5m";
}

function showControls(view, range, isNewAddress) {
  const { from, to, last } = addressQuery();
  const byDefault = !from && !to && { 7: "7d", 30: "30d", 365: "1y" }[Math.floor((view.end - view.start) / DAY)];
  press(byId("periods"), last ?? byDefault);
  if (isNewAddress) {
    byId("from").value = isoDay(view.start);
    byId("to").value = isoDay(view.end - 1);
  }
  const languages = Object.entries(view.languages).sort(([, a], [, b]) => a.localeCompare(b));
  redraw("lang", languages, () => [["", "All"], ...languages].map(([value, name]) => el("option", { value }, name)));
  byId("lang").value = view.lang ?? "";
  byId("languages").hidden = languages.length < 2 && !view.lang;
  byId("alerts-csv").textContent = view.lang ? "alerts (all languages)" : "alerts";
  byId("counts-csv").href = `api/counts.csv?${new URLSearchParams({ ...range, by: csvPeriod(view) })}`;
  byId("alerts-csv").href = `api/alerts.csv?${new URLSearchParams(range)}`;
}

function draw(status, view) {
  const topic = chosenTopic(), isNewAddress = drawnAddress !== location.href;
  // With no topic named, the counts' CSV has every topic, as the page's tables do.
  const range = { from: isoTime(view.start), to: isoTime(view.end), ...(topic !== "all" && { topic }), ...(view.lang && { lang: view.lang }) };
  const picked = pickedPoint(), listed = { ...range, ...(picked && { from: isoTime(picked[0]), to: isoTime(picked[1]) }) };
  Object.assign(topicTitles, status.topic_titles);
  overview.show(view, topic, { mood: moodBeforeAnyPost(status), topicTitles, picked });
  showTiles(view, topic);
  showStatus(status, view, topic, goToAlert);
  showControls(view, range, isNewAddress);
  if (drawnAddress === null) performance.mark("drawn");
  isNewAddress ? storyList.show(listed, addressQuery(), picked) : storyList.refresh(listed);
  drawnAddress = location.href;
}

async function refresh() {
  const request = ++lastRequest;
  try {
    const [status, view] = await Promise.all([callApi("status"), callApi("view", addressQuery())]);
    if (request !== lastRequest) return;
    draw(status, view);
    setProblem(REFRESH_TASK, null);
  } catch (error) {
    if (request === lastRequest) setProblem(REFRESH_TASK, error);
  }
}

async function keepFresh() {
  if (!document.hidden || drawnAddress === null) await refresh();
  setTimeout(keepFresh, REFRESH_MS);
}

byId("periods").addEventListener("click", ({ target }) => target.value && navigate({ last: target.value, from: null, to: null }));
byId("lang").addEventListener("change", ({ target }) => navigate({ lang: target.value }));
byId("range").addEventListener("submit", (event) => {
  event.preventDefault();
  navigate({ last: null, from: byId("from").value, to: byId("to").value });
});
addEventListener("popstate", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
corrections.start();
keepFresh();
