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

class Chart {
  // `onZoom(start, end)` may be missing; `onAlert(id)` opens an alert.
  constructor({ onZoom, onAlert }) {
    Object.assign(this, { onZoom, onAlert, box: byId("chart"), at: null, dragFrom: null });
    new ResizeObserver(() => this.data && this.box.clientWidth !== this.width && this.draw()).observe(this.box);
    filled(this.box, {
      onkeydown: (event) => this.key(event),
      onpointermove: (event) => this.point(event),
      onpointerleave: (event) => { this.dragFrom = null; if (event.pointerType === "mouse") this.read(null); },
      onpointerdown: (event) => { this.point(event); if (onZoom && event.pointerType === "mouse") this.dragFrom = this.at; },
      onpointerup: () => this.endDrag(),
      onblur: () => this.read(null),
    }, []);
  }

  show(data, alerts, outages) {
    const key = JSON.stringify([data, alerts, outages]);
    if (key === this.shown) return;
    if (data.width_s !== this.data?.width_s || this.at >= data.tone.length) this.at = null;
    Object.assign(this, { data, alerts, outages, shown: key });
    this.draw();
  }

  timeOf(i) { return this.data.start + i * this.data.width_s; }
  storiesAt(i) { return this.data.positive[i] + this.data.negative[i] + this.data.neutral[i]; }

  draw() {
    this.width = this.box.clientWidth;
    const width = Math.max(this.width, 200), narrow = width < 600;
    const [left, right, top] = [40, width - 6, 30];
    const toneBottom = top + (narrow ? 170 : 240), volumeTop = toneBottom + 40;
    const bottom = volumeTop + (narrow ? 60 : 80);
    const start = this.data.start, end = this.timeOf(this.data.tone.length);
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
      this.data.tone.every((value) => value == null) &&
        svg("text", { x: (left + right) / 2, y: top + 60, "text-anchor": "middle" }, "No stories in this period"),
      this.selection, this.cursor,
      this.alerts.map((alert) => this.marker(alert, top - 12))));
    this.read(this.at);
  }

  axisLine(y, name, kind = "rule") {
    return [svg("line", { class: kind, x1: this.left, x2: this.right, y1: y, y2: y }),
      svg("text", { x: this.left - 6, y: y + 4, "text-anchor": "end" }, name)];
  }

  tonePanel(top, bottom) {
    const { tone, low, high } = this.data;
    const known = [...tone, ...low, ...high].filter((value) => value != null);
    const [least, most] = [Math.min(-0.1, ...known), Math.max(0.1, ...known)];
    const step = most - least > 1.3 ? 0.5 : most - least > 0.6 ? 0.2 : 0.1;
    const [first, last] = [Math.floor(least / step), Math.ceil(most / step)];
    const y = (value) => bottom - (bottom - top) * (value / step - first) / (last - first);
    const at = (values) => (i) => `${this.x(this.timeOf(i + 0.5)).toFixed(1)},${y(values[i]).toFixed(1)}`;
    const band = runsOf(low).map((run) => `M${run.map(at(high))},${[...run].reverse().map(at(low))}Z`);
    const line = (runs) => runs.map((run) => `M${run.map(at(tone))}h0`).join("");
    const runs = runsOf(tone);
    const levels = Array.from({ length: last - first + 1 }, (_, i) => first + i);
    return [
      svg("path", { class: "band", d: band.join("") }),
      ...levels.flatMap((n) => this.axisLine(y(n * step), signed(n * step, 1), n ? "rule" : "zero")),
      svg("path", { class: "line", d: line(runs) }),
      svg("path", { class: "line alone", d: line(runs.filter((run) => run.length === 1)) }),
    ];
  }

  volumePanel(top, bottom) {
    const most = roundedUp(Math.max(1, ...this.data.tone.map((_, i) => this.storiesAt(i))));
    const slot = this.x(this.timeOf(1)) - this.x(this.timeOf(0));
    const bar = (slot > 4 ? slot - 1 : slot).toFixed(2);
    const floors = this.data.tone.map(() => bottom);
    const bars = ["negative", "neutral", "positive"].map((label) => svg("path", {
      class: `fill-${label}`,
      d: this.data[label].map((count, i) => {
        const height = (bottom - top) * count / most;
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
      svg("title", {}, alert.summary), svg("circle", { r: 9 }),
      svg("path", { class: `fill-${alertColour(alert)}`, d: shape }));
  }

  point(event) {
    if (!this.data) return;
    const share = (event.clientX - this.box.getBoundingClientRect().left - this.left) / (this.right - this.left);
    this.read(Math.floor(share * this.data.tone.length));
    if (this.dragFrom === null) return;
    const [from, to] = this.dragged().map(this.x);
    filled(this.selection, { x: from, width: this.at === this.dragFrom ? 0 : to - from }, []);
  }

  dragged() {
    return [this.timeOf(Math.min(this.at, this.dragFrom)), this.timeOf(Math.max(this.at, this.dragFrom) + 1)];
  }

  endDrag() {
    if (this.dragFrom !== null && this.at !== this.dragFrom) this.onZoom(...this.dragged());
    this.dragFrom = null;
    this.selection?.setAttribute("width", 0);
  }

  key(event) {
    const last = this.data.tone.length - 1, at = this.at ?? last + 1;
    const moves = { ArrowLeft: at - 1, ArrowRight: at + 1, PageUp: at - 10, PageDown: at + 10, Home: 0, End: last };
    if (event.key in moves) this.read(moves[event.key]);
    else if (event.key === "Enter" && this.alertAt(at)) this.onAlert(this.alertAt(at).id);
    else return;
    event.preventDefault();
  }

  alertAt(i) {
    return this.alerts.find((alert) => alert.time > this.timeOf(i) && alert.time <= this.timeOf(i + 1));
  }

  read(i) {
    if (!this.data) return;
    this.at = i === null ? null : Math.min(Math.max(i, 0), this.data.tone.length - 1);
    const x = i === null ? -1 : this.x(this.timeOf(this.at + 0.5));
    filled(this.cursor, { x1: x, x2: x }, []);
    const hint = matchMedia("(pointer: coarse)").matches ? "Touch the chart to read it."
      : `Point at the chart, or use the arrow keys, to read it.${this.onZoom ? " Drag to zoom." : ""}`;
    const words = i === null ? hint : this.words(this.at);
    redraw("readout", words, () => words);
  }

  words(i) {
    const { tone, low, high, positive, negative, neutral, posts, width_s, unwatched } = this.data;
    const [from, to] = [this.timeOf(i), this.timeOf(i + 1)];
    const when = width_s < DAY ? `${minuteName(from)} to ${clockTime(to)}`
      : width_s === DAY ? dayName(from) : `${shortDay(from)} to ${dayName(to - 1)}`;
    const down = this.outages.filter((gap) => gap.start < to && (gap.end ?? to) > from);
    return present([
      `${when}:`,
      unwatched.includes(i) ? "no data." : tone[i] == null ? "no stories." : [
        `tone ${signed(tone[i])}${low[i] == null ? "" : ` (normal ${signed(low[i])} to ${signed(high[i])})`}.`,
        `${counted(this.storiesAt(i), "story", "stories")} in ${counted(posts[i], "post", "posts")}:`,
        `${thousands(positive[i])} positive, ${thousands(neutral[i])} neutral, ${thousands(negative[i])} negative.`],
      down.length > 0 && `Down: ${[...new Set(down.map((gap) => gap.source))].join(", ")}.`,
      this.alertAt(i) && "An alert was raised; Enter opens it.",
    ]).join(" ");
  }
}
