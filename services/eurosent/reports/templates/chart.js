// Tone over volume on one time axis, as SVG. The pointer and the arrow keys read it alike.

function timeTicks(start, end, most) {
  const step = [300, 900, 1800, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY]
    .find((seconds) => (end - start) / seconds <= most);
  const ticks = [];
  if (step) {
    for (let time = Math.ceil(start / step) * step; time <= end; time += step) {
      ticks.push([time, time % DAY ? clockTime(time) : shortDay(time)]);
    }
    return ticks;
  }
  const months = [1, 2, 3, 6, 12, 24, 60, 120].find((n) => (end - start) / (n * 30.4 * DAY) <= most) ?? 240;
  for (let month = 0; ; month += months) {
    const time = Date.UTC(dateOf(start).getUTCFullYear(), month) / 1000;
    if (time > end) return ticks;
    if (time >= start) ticks.push([time, month % 12 ? MONTHS[month % 12] : dateOf(time).getUTCFullYear()]);
  }
}

// The runs of neighbouring points that have a value: a line never bridges a gap.
function runsOf(values) {
  const runs = [];
  values.forEach((value, i) => {
    if (value == null) return;
    if (values[i - 1] == null) runs.push([]);
    runs.at(-1).push(i);
  });
  return runs;
}

function roundedUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10].map((n) => n * unit).find((n) => n >= value && n % 1 === 0);
}

const alertColour = (alert) => alert.direction ?? "other";
// Alerts stored by 0.2.0 say "in the last 50 minutes", which is untrue by the time a page shows them.
const alertSummary = (alert) => alert.summary.replace(/in the last (?=\d)/, "in ");

// In pixels: what fits between the margins of A4 or Letter paper.
const PRINTED_WIDTH = 660;

class Chart {
  // `onZoom(start, end)` and `onPick(start, end, isTouch)` may be missing; `onAlert(id)` opens an alert.
  constructor({ onZoom, onPick, onAlert }) {
    Object.assign(this, { onZoom, onPick, onAlert, box: byId("chart"), at: null, dragFrom: null });
    new ResizeObserver(() => this.data && this.box.clientWidth !== this.width && this.draw()).observe(this.box);
    addEventListener("beforeprint", () => this.data && this.draw(PRINTED_WIDTH));
    addEventListener("afterprint", () => this.data && this.draw());
    fillIn(this.box, {
      onkeydown: (event) => this.followKey(event),
      onpointermove: (event) => this.followPointer(event),
      onpointerleave: (event) => { this.dragFrom = null; if (event.pointerType === "mouse") this.readOut(null); },
      onpointerdown: (event) => { this.followPointer(event); if (onZoom && event.pointerType === "mouse") this.dragFrom = this.at; },
      onpointerup: (event) => this.endDrag(event),
      onblur: () => this.readOut(null),
    }, []);
  }

  // `picked` is the span of the point whose stories are listed, if any.
  show(data, alerts, { start, end, outages, model_changes: modelChanges }, picked) {
    const key = JSON.stringify([data, alerts, start, end, outages, modelChanges, picked]);
    if (key === this.shown) return;
    if (data.width_s !== this.data?.width_s || this.at >= data.tone.length) this.at = null;
    Object.assign(this, { data, alerts, start, end, outages, modelChanges, picked, shown: key });
    this.draw();
  }

  // Where point `i` begins. The first and last points hold only what lies within the view.
  timeOf(i) { return Math.min(Math.max(this.data.start + i * this.data.width_s, this.start), this.end); }
  middleOf(i) { return (this.timeOf(i) + this.timeOf(i + 1)) / 2; }
  hasTone() { return this.data.tone.reduce((sum, _, i) => sum + this.storiesAt(i), 0) >= FEWEST_STORIES; }
  storiesAt(i) { return this.data.positive[i] + this.data.negative[i] + this.data.neutral[i]; }

  draw(boxWidth = this.box.clientWidth) {
    this.width = boxWidth;
    const width = Math.max(this.width, 200), narrow = width < 600;
    const [left, right, top] = [40, width - 6, 30];
    const toneBottom = top + (narrow ? 170 : 240), volumeTop = toneBottom + 40;
    const bottom = volumeTop + (narrow ? 60 : 80);
    const { start, end } = this;
    const x = (time) => left + (right - left) * Math.min(Math.max((time - start) / (end - start), 0), 1);
    Object.assign(this, { x, left, right });
    const span = (from, to, y1, y2, attributes) =>
      svg("rect", { x: x(from), width: Math.max(x(to ?? end) - x(from), 2), y: y1, height: y2 - y1, ...attributes });
    const hatched = { fill: "url(#hatch)" };
    const unwatched = new Set(this.data.unwatched);

    this.cursor = svg("line", { class: "cursor", y1: top, y2: bottom });
    this.selection = svg("rect", { class: "selection fill-positive", y: top, height: bottom - top });
    this.box.replaceChildren(svg("svg", { width, height: bottom + 24, viewBox: `0 0 ${width} ${bottom + 24}`, "aria-hidden": "true" },
      svg("pattern", { id: "hatch", width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
        svg("line", { class: "hatch", x1: 1, x2: 1, y2: 6 })),
      timeTicks(start, end, (right - left) / (narrow ? 52 : 90)).flatMap(([time, name]) => [
        svg("line", { class: "rule", x1: x(time), x2: x(time), y1: bottom, y2: bottom + 5 }),
        svg("text", { x: Math.min(x(time), width - 20), y: bottom + 19, "text-anchor": "middle" }, name)]),
      this.tonePanel(top, toneBottom),
      runsOf(this.data.tone.map((_, i) => (unwatched.has(i) ? i : null))).map((run) =>
        span(this.timeOf(run[0]), this.timeOf(run.at(-1) + 1), top, bottom, { ...hatched, class: "unwatched" })),
      this.outages.map((gap) => span(gap.start, gap.end, volumeTop, bottom, hatched)),
      this.volumePanel(volumeTop, bottom),
      this.alerts.filter((alert) => alert.kind !== "silence").map((alert) =>
        span(alert.start, alert.end, top, toneBottom, { class: `episode fill-${alertColour(alert)}` })),
      !this.hasTone() && svg("text", { x: (left + right) / 2, y: top + 60, "text-anchor": "middle" },
        this.data.tone.every((value) => value == null) ? "No stories in this period" : "Too few stories for a tone"),
      this.modelChanges.map(({ time }) => svg("line", { class: "model-change", x1: x(time), x2: x(time), y1: top, y2: bottom })),
      this.picked && span(...this.picked, top, bottom, { class: "picked fill-positive" }),
      this.selection, this.cursor,
      this.alerts.map((alert) => this.marker(alert, top - 12))));
    this.readOut(this.at);
  }

  axisLine(y, name, kind = "rule") {
    return [svg("line", { class: kind, x1: this.left, x2: this.right, y1: y, y2: y }),
      svg("text", { x: this.left - 6, y: y + 4, "text-anchor": "end" }, name)];
  }

  tonePanel(top, bottom) {
    const { tone, low, high } = this.hasTone() ? this.data : { tone: [], low: [], high: [] };
    const known = [...tone, ...low, ...high].filter((value) => value != null);
    const [least, most] = [Math.min(-0.1, ...known), Math.max(0.1, ...known)];
    const step = most - least > 1.3 ? 0.5 : most - least > 0.6 ? 0.2 : 0.1;
    const [first, last] = [Math.floor(least / step), Math.ceil(most / step)];
    const y = (value) => bottom - (bottom - top) * (value / step - first) / (last - first);
    const at = (values) => (i) => `${this.x(this.middleOf(i)).toFixed(1)},${y(values[i]).toFixed(1)}`;
    const band = runsOf(low).map((run) => `M${run.map(at(high))},${[...run].reverse().map(at(low))}Z`);
    const line = (runs) => runs.map((run) => `M${run.map(at(tone))}h0`).join("");
    const toneLine = (kind, runs) => [svg("path", { class: `line ${kind}`, d: line(runs) }),
      svg("path", { class: `line alone ${kind}`, d: line(runs.filter((run) => run.length === 1)) })];
    const solidTone = tone.map((value, i) => (this.storiesAt(i) >= FEWEST_STORIES ? value : null));
    const levels = Array.from({ length: last - first + 1 }, (_, i) => first + i);
    return [
      svg("path", { class: "band", d: band.join("") }),
      ...levels.flatMap((n) => this.axisLine(y(n * step), signed(n * step, 1), n ? "rule" : "zero")),
      ...toneLine("thin", runsOf(tone)),
      ...toneLine("solid", runsOf(solidTone)),
    ];
  }

  volumePanel(top, bottom) {
    const most = roundedUp(Math.max(1, ...this.data.tone.map((_, i) => this.storiesAt(i))));
    const floors = this.data.tone.map(() => bottom);
    const bars = ["negative", "neutral", "positive"].map((label) => svg("path", {
      class: `fill-${label}`,
      d: this.data[label].map((count, i) => {
        const height = (bottom - top) * count / most;
        const slot = this.x(this.timeOf(i + 1)) - this.x(this.timeOf(i));
        const bar = (slot > 4 ? slot - 1 : slot).toFixed(2);
        floors[i] -= height;
        return count ? `M${this.x(this.timeOf(i)).toFixed(2)},${floors[i].toFixed(2)}h${bar}v${height.toFixed(2)}h-${bar}Z` : "";
      }).join(""),
    }));
    const short = most.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
    const period = duration(this.data.width_s).replace(/^1 /, "");
    return [...this.axisLine(top, short), ...this.axisLine(bottom, "0"), ...bars,
      svg("text", { x: this.left, y: top - 6 }, `Stories per ${period}`)];
  }

  marker(alert, y) {
    const shape = alert.kind === "silence" ? "M-4,-4h8v8h-8Z"
      : alert.kind === "surge" ? "M0,-6l5,6l-5,6l-5,-6Z"
      : alert.direction === "positive" ? "M0,-5l6,10h-12Z" : "M0,5l6,-10h-12Z";
    return svg("g", { class: "marker", transform: `translate(${this.x(alert.time)},${y})`, onclick: () => this.onAlert(alert.id) },
      svg("title", {}, alertSummary(alert)), svg("circle", { r: 9 }),
      svg("path", { class: `fill-${alertColour(alert)}`, d: shape }));
  }

  followPointer(event) {
    if (!this.data) return;
    const share = (event.clientX - this.box.getBoundingClientRect().left - this.left) / (this.right - this.left);
    this.readOut(Math.floor((this.start + share * (this.end - this.start) - this.data.start) / this.data.width_s));
    if (this.dragFrom === null) return;
    const [from, to] = this.dragged().map(this.x);
    fillIn(this.selection, { x: from, width: this.at === this.dragFrom ? 0 : to - from }, []);
  }

  dragged() {
    return [this.timeOf(Math.min(this.at, this.dragFrom)), this.timeOf(Math.max(this.at, this.dragFrom) + 1)];
  }

  pick(isTouch = false) {
    if (this.at !== null) this.onPick?.(this.timeOf(this.at), this.timeOf(this.at + 1), isTouch);
  }

  endDrag(event) {
    if (this.dragFrom !== null && this.at !== this.dragFrom) this.onZoom(...this.dragged());
    else if (event.button === 0 && !event.target.closest(".marker")) this.pick(event.pointerType !== "mouse");
    this.dragFrom = null;
    this.selection?.setAttribute("width", 0);
  }

  followKey(event) {
    const last = this.data.tone.length - 1, at = this.at ?? last + 1;
    const moves = { ArrowLeft: at - 1, ArrowRight: at + 1, PageUp: at - 10, PageDown: at + 10, Home: 0, End: last };
    if (event.key in moves) this.readOut(moves[event.key]);
    else if (event.key === "Enter" && this.alertAt(at)) this.onAlert(this.alertAt(at).id);
    else if (["Enter", " "].includes(event.key) && this.onPick && this.at !== null) this.pick();
    else return;
    event.preventDefault();
  }

  alertAt(i) {
    return this.alerts.find((alert) => alert.time > this.timeOf(i) && alert.time <= this.timeOf(i + 1));
  }

  // Moves the cursor to point `i` and describes it below the chart; null takes the cursor away.
  readOut(i) {
    if (!this.data) return;
    this.at = i === null ? null : Math.min(Math.max(i, 0), this.data.tone.length - 1);
    const x = i === null ? -1 : this.x(this.middleOf(this.at));
    fillIn(this.cursor, { x1: x, x2: x }, []);
    const hint = matchMedia("(pointer: coarse)").matches ? "Touch the chart to read it."
      : `Point at the chart, or use the arrow keys, to read it.${this.onZoom ? " Click a point for its stories, or drag to zoom." : ""}`;
    const words = i === null ? hint : this.describePoint(this.at);
    redraw("readout", words, () => words);
  }

  describePoint(i) {
    const { tone, tone_low, tone_high, low, high, positive, negative, neutral, posts, unwatched } = this.data;
    const [from, to] = [this.timeOf(i), this.timeOf(i + 1)];
    const down = this.outages.filter((gap) => gap.start < to && (gap.end ?? to) > from);
    return withoutBlanks([
      `${spanName(from, to)}:`,
      unwatched.includes(i) ? "no data." : tone[i] == null ? "no stories." : [
        this.hasTone() && `tone ${signed(tone[i])} (95% interval ${rangeName(tone_low[i], tone_high[i])}${
          low[i] == null ? "" : `; normal ${rangeName(low[i], high[i])}`}).`,
        `${counted(this.storiesAt(i), "story", "stories")} in ${counted(posts[i], "post", "posts")}:`,
        `${thousands(positive[i])} positive, ${thousands(neutral[i])} neutral, ${thousands(negative[i])} negative.`],
      down.length > 0 && `Down: ${[...new Set(down.map((gap) => gap.source))].join(", ")}.`,
      this.modelChanges.some(({ time }) => from <= time && time < to) && "The model changed here.",
      this.alertAt(i) && "An alert was raised; Enter opens it.",
    ]).join(" ");
  }
}
