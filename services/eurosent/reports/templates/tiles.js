// The key figures under the dashboard's sentence. All of them are of the view's span and topic.

function toneTile(name, tone, low, high, stories) {
  if (stories >= FEWEST_STORIES) return [name, signed(tone), `95% interval ${rangeName(low, high)}`];
  return [name, "–", stories ? `too few stories (${stories})` : "no stories"];
}

function showTiles(view, topic) {
  const row = view.topics.find((each) => each.topic === topic);
  const kinds = [["tone", "tone shift"], ["surge", "surge"], ["silence", "silence"]]
    .map(([kind, name]) => [view.alerts.filter((alert) => alert.kind === kind).length, name])
    .filter(([count]) => count).map(([count, name]) => counted(count, name, `${name}s`));
  const tiles = [
    toneTile("Tone in this period", row.tone, row.tone_low, row.tone_high, row.stories),
    toneTile("In the four weeks before", row.before, row.before_low, row.before_high, row.stories_before),
    ["Stories in this period", thousands(row.stories), `in ${counted(row.posts, "post", "posts")}`],
    [`Alerts in this period${view.lang ? ", all languages" : ""}`, thousands(view.alerts.length), kinds.join(", ")],
  ];
  redraw("figures", tiles, () => tiles.map(([name, value, note]) =>
    el("div", {}, el("dt", {}, name), el("dd", {}, el("b", {}, value), note))));
}
