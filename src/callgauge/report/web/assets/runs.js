// The list of runs, and one run with its episodes.

function progress({ scored, planned, errors }) {
  return [
    h("progress", { value: scored, max: planned }),
    ` ${whole(scored)} of ${count(planned, "episode")} scored${errors ? `, ${count(errors, "error")}` : ""}`,
  ];
}

PAGES.set("runs", {
  title: "Runs",
  render(query, { board, counts, problems }) {
    const rows = board.rows.toSorted((a, b) => b.created.localeCompare(a.created));
    const line = row => h(
      "tr",
      identity(row, row.scores[board.ranked_by]),
      h("td.number.score", percent(row.scores[board.ranked_by]?.score)),
      h("td.tight.muted", progress(counts[row.run])),
      h("td.tight.muted", when(row.created)),
    );
    return [
      heading("Runs", "The newest first. Those in progress update by themselves."),
      rows.length ? table(["Run", `>${board.ranked_by}`, "Progress", "Began"], rows.map(line)) : empty("No runs yet."),
      problems.map(problem => h("p.notice", problem)),
    ];
  },
});

function scoresTable(scores) {
  const most = rates => {
    const [k, rate] = Object.entries(rates).at(-1) ?? [];
    return k && `${percent(rate)} (k=${k})`;
  };
  const share = name => score => score[name] != null && percent(score[name]);
  const figures = [
    ["Strict", share("strict")], ["Floor", share("floor")], ["Ceiling", share("ceiling")],
    ["No defects", share("without_defects")], ["Precision", share("precision")], ["Recall", share("recall")],
    ["pass@k", score => most(score.pass_at_k)], ["pass^k", score => most(score.pass_hat_k)],
  ].filter(([, show]) => Object.values(scores).some(show));
  const isApart = score => score.rule && score.official && score.score != null && !score.comparable && !score.sample;
  const line = ([name, score]) => h(
    "tr",
    h("td.tight", score.rule ? h("b", { title: score.rule }, name) : h("a", { href: changed({ suite: name, page: null }) }, name), score.sample && badge("sample"), !score.official && badge("unofficial"), isApart(score) && badge("not comparable", "warn")),
    h("td.number.score", percent(score.score)),
    h("td.interval", score.score != null && [intervalBar(score.low, score.score, score.high), h("div.muted.small", range(score))]),
    figures.map(([, show]) => h("td.number", show(score) || "–")),
    h("td.number", whole(score.scored), score.scored < score.planned && ` of ${whole(score.planned)}`),
  );
  const tagLine = ([tag, score]) => h(
    "tr",
    h("td.tight.muted", `↳ ${tag}`),
    h("td.number", percent(score.score)),
    h("td.interval", intervalBar(score.low, score.score, score.high), h("div.muted.small", range(score))),
    figures.map(() => h("td")),
    h("td.number", whole(score.scored)),
  );
  const lines = Object.entries(scores).flatMap(one => [line(one), ...Object.entries(one[1].by_tag).map(tagLine)]);
  return table(["Suite", ">Score", "95% interval", figures.map(([name]) => `>${name}`), ">Scored"], lines);
}

/** The figures that are no percentages, without the rows and columns that would be empty. */
function otherFigures({ scores, finish_reasons: finishes }) {
  const listed = (figures, show) => Object.entries(figures ?? {}).map(([name, one]) => `${spaced(name)} ${show(one)}`).join(" · ");
  const scaled = ([score, low, high]) => `${score.toFixed(2)} (${low.toFixed(2)}–${high.toFixed(2)})`;
  const names = Object.keys(scores);
  const columns = [
    ["On the official scale", name => scores[name].scaled && scaled(scores[name].scaled)],
    ["Means", name => listed(scores[name].metrics, mean => rounded(mean, 3))],
    ["Finish reasons", name => listed(finishes[name], whole)],
  ].filter(([, show]) => names.some(show));
  const line = name => h("tr", h("td.tight", name), columns.map(([, show]) => h("td", show(name) || "–")));
  const shown = names.filter(name => columns.some(([, show]) => show(name)));
  return shown.length > 0 && table(["Suite", columns.map(([title]) => title)], shown.map(line), "figures");
}

function leftOut({ skipped }) {
  const suites = why => Object.keys(skipped).filter(name => skipped[name] === why);
  return [...new Set(Object.values(skipped))].map(why => h("p.muted.small", `Left out ${some(suites(why))}. ${why}`));
}

function filters(summary, query) {
  const counts = new Map(summary.failures.map(one => [one.kind, one.count]));
  const kinds = [...counts].map(([kind, times]) => [kind, `${spaced(kind)} (${whole(times)})`]);
  return h(
    "div.controls",
    menu("Suite", "suite", query.suite, [["", "All"], ...Object.keys(summary.fingerprints).map(name => [name, name])]),
    menu("Verdict", "verdict", query.verdict, [["", "All"], ...["passed", "failed", "error"].map(name => [name, name])]),
    menu("Failure", "kind", query.kind, [["", "All"], ...kinds]),
    searchBox("Task, reason or message", query.text),
  );
}

function notices({ against, stopped, closed_with: policy, caveats, remarks, fingerprints }) {
  const caveat = ([text, suites]) => (suites.length < Object.keys(fingerprints).length ? `${some(suites)}: ${text}` : text);
  return [
    against?.episodes_saved && `Stopped early, ${against.verdict} than ${against.baseline}, so it is a sample.`,
    stopped,
    policy && `Closed with --errors ${policy}.`,
    ...Object.entries(caveats).map(caveat),
    ...remarks,
  ].filter(Boolean).map(text => h("p.notice", text));
}

function overview(summary, query) {
  const { run, status } = summary;
  const scores = Object.values(summary.scores).reduce((sum, one) => sum + 1 + Object.keys(one.by_tag).length, 0);
  return [
    heading(
      [run, status !== "complete" && badge(status, "warn")],
      [`${summary.model} · ${summary.modes.join(" and ")} mode · `, progress(summary.episodes)],
      h("a.button", { href: address("compare", { candidate: run }) }, "Compare"),
    ),
    h("div", summary.warnings.map(text => h("p.notice.bad", text)), notices(summary)),
    h("details.scores", { open: !query.task && scores <= 8, "data-key": run }, h("summary", `Scores (${scores})`), scoresTable(summary.scores), otherFigures(summary), leftOut(summary)),
    filters(summary, query),
  ];
}

const opened = new Set();

/** A large run in progress takes a moment to add up. When it is opened, its episodes do not wait. */
async function summaryOf(run) {
  const asked = ask("run", { run });
  if (opened.has(run)) return asked;
  opened.add(run);
  const summary = await Promise.race([asked, new Promise(resolve => setTimeout(resolve, 150))]);
  if (!summary) asked.then(draw, draw);
  return summary;
}

PAGES.set("run", {
  under: "runs",
  async render(query) {
    const { run, suite, verdict, kind, text, page } = query;
    const [found, detail] = await Promise.all([
      ask("episodes", { run, suite, verdict, kind, text, page }),
      query.task && taskBlock(run, query),
    ]);
    const summary = await summaryOf(run);
    const entries = found.episodes.map(one => entry(one, query, outcome(one), one.verdict?.mistake?.reason ?? one.fault?.message));
    return [
      h("div", summary ? overview(summary, query) : heading(run, "Adding up its scores…")),
      browser(query, pager(query, found.total, found.size, "episode"), entries, detail),
    ];
  },
});
