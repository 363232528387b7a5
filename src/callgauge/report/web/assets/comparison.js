// Two runs, and the tasks that flipped between them.

const FLIPS_A_PAGE = 50;
const TONES = { better: "good", worse: "bad", undecided: "" };

function changesTable(result) {
  const suites = Object.entries(result.suites);
  const changes = [["All shared tasks", result], ...(suites.length > 1 ? suites : []), ...Object.entries(result.tags)];
  const reach = Math.max(...changes.flatMap(([, change]) => [-change.low, change.high]));
  const line = ([name, change], n) => h(
    "tr",
    h("td.tight", n ? name : h("b", name)),
    h("td.number", whole(change.tasks)),
    h("td.number", percent(change.baseline_score)),
    h("td.number", percent(change.candidate_score)),
    h("td.number.score", points(change.difference)),
    h(
      "td.interval",
      { class: TONES[change.verdict] },
      intervalBar(change.low, change.difference, change.high, -reach, reach),
      h("div.muted.small", `${points(change.low)} to ${points(change.high)}`),
    ),
    h("td", badge(change.verdict, TONES[change.verdict])),
  );
  return table(["Suite", ">Tasks", ">Baseline", ">Candidate", ">Change", "Interval", "Verdict"], changes.map(line));
}

function findings(result) {
  const relation = result.verdict === "undecided" ? "not shown to differ from" : `${result.verdict} than`;
  const shift = (what, { baseline, candidate }, show) =>
    (baseline ?? candidate) != null && ` ${what}: from ${show(baseline)} to ${show(candidate)}.`;
  return h(
    "div.card.finding",
    { class: TONES[result.verdict] },
    h("h2", `${result.candidate} is ${relation} ${result.baseline}`, result.sample && badge("sample")),
    h(
      "p.muted",
      `${points(result.difference)} points (95% interval ${points(result.low)} to ${points(result.high)}):`,
      ` ${whole(result.gained)} gained and ${whole(result.lost)} lost of ${count(result.tasks, "shared task")}.`,
      result.detectable && ` This sample would show ${(100 * result.detectable).toFixed(1)} points 4 times in 5.`,
      result.sequential && " The interval allows for the early stop.",
      shift("Cost of 1,000 episodes", result.cost, perThousand),
      shift("Time an episode", result.seconds, seconds),
    ),
  );
}

async function flipsBrowser(result, query) {
  const way = flip => (flip.candidate < flip.baseline ? "lost" : "gained");
  const flips = result.flips.filter(flip => (query.way ?? way(flip)) === way(flip) && (query.suite ?? flip.suite) === flip.suite);
  const first = (Number(query.page ?? 1) - 1) * FLIPS_A_PAGE;
  const entries = flips.slice(first, first + FLIPS_A_PAGE).map(flip =>
    entry(flip, query, badge(way(flip), way(flip) === "lost" ? "bad" : "good"), flip.reason));
  const sides = query.task && await Promise.all(
    ["baseline", "candidate"].map(side => taskBlock(query[side], query, [h("span.muted", `${side} `), query[side]])));
  return [
    h(
      "div.controls",
      menu("Flipped", "way", query.way, [["", "Both ways"], ["lost", "lost"], ["gained", "gained"]]),
      menu("Suite", "suite", query.suite, [["", "All"], ...Object.keys(result.suites).map(name => [name, name])]),
    ),
    browser(query, pager(query, flips.length, FLIPS_A_PAGE, "flipped task"), entries, sides && h("div.pair", sides)),
  ];
}

PAGES.set("compare", {
  title: "Compare",
  async render(query, { board }) {
    const { baseline, candidate } = query;
    const runs = [["", "Choose a run"], ...board.rows.map(row => row.run).sort().map(name => [name, name])];
    const top = heading("Compare", "A paired test on the tasks that two runs share.", menu("Baseline", "baseline", baseline, runs), menu("Candidate", "candidate", candidate, runs));
    if (!baseline || !candidate) return [top, empty("Choose a baseline and a candidate.")];
    const result = await ask("compare", { baseline, candidate }).catch(error => error);
    if (result instanceof Error) return [top, h("p.notice.bad", result.message)];
    const [suites, tags] = [result.suites, result.tags].map(parts => Object.keys(parts).length);
    return [
      top,
      h("div", result.unsound.map(warning => h("p.notice.bad", warning))),
      findings(result),
      h("div", result.warnings.slice(result.unsound.length).map(warning => h("p.notice", warning))),
      h(
        "details.scores",
        { open: !query.task && suites + tags <= 8 },
        h("summary", tags ? "By suite and tag" : "By suite"),
        changesTable(result),
        suites > 1 && h("p.muted.small", "The suites' intervals are widened so that all hold together."),
        tags > 1 && h("p.muted.small", "The tags' intervals are widened so that all hold together."),
      ),
      await flipsBrowser(result, query),
    ];
  },
});
