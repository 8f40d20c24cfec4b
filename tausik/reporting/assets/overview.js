// The first screen: what needs a look, the figures and their trends.

function concerns() {
  const { suite, findings, flaky } = data;
  const flagged = grouped(data.tasks.flatMap((task) => task.flags.map((flag) => [flag, task])));
  const having = (items, test) => items?.filter(test).length;
  const rows = [
    ["bad", suite?.red.length, "#tests", "red tests", "They failed in the last whole run."],
    ["bad", having(findings, (one) => one.severity === "block"), "#findings", "blocking findings", "They fail the check."],
    ...[...FLAGS].map(([flag, [tone, ...words]]) => [tone, flagged.get(flag)?.length, address("board", flag), ...words]),
    ["warn", flaky.length, "#tests", "flaky tests", "Red and green, unchanged."],
    ["warn", having(findings, (one) => one.severity !== "block"), "#findings", "other findings", "They only warn."],
    ["note", having(data.records, isStale), address("memory", "stale"), "stale memory", "Its code is gone or rewritten."],
  ];
  return ["bad", "warn", "note"].flatMap((wanted) => rows.filter(([tone, count]) => count && tone === wanted));
}

function verdict() {
  const done = data.tasks.filter((task) => task.status === "done");
  const verified = done.filter(isVerified).length;
  const headline = done.length
    ? `${number(verified)} of ${counted(done.length, "done task")} ${verified === 1 ? "has" : "have"} a verified receipt`
    : "No task is done yet";
  const findings = !data.findings && " The repository was not examined for findings.";
  return html("section.verdict", html("h2", headline), html("p.muted", lastRun(), findings));
}

function overviewSection() {
  const rows = concerns().map(([tone, count, href, name, meaning]) =>
    html("li", html("a.concern", { href }, badge(tone, number(count)), html("b", name), html("span.muted", meaning))),
  );
  const figures = Object.values(data.figures).map(({ label, value, text, basis }) =>
    html("div", html("dt", label), html(value === null ? "dd.unmeasured" : "dd.value", text), html("dd.muted", basis)),
  );
  const look = panel("Needs a look", rows.length ? html("ul.items", rows) : empty("Nothing, in what was examined."));
  const newest = tasksByClose.filter((task) => task.status === "done").slice(0, 3);
  const closed = newest.length > 0 && html("section", html("h2", "Closed last"), paged(newest, card));
  const sides = [html("div.stack", look, closed), html("div", html("dl.figures", figures), charts())];
  return { content: [verdict(), html("div.overview", sides)] };
}
