// The suite: what is red, what is flaky, and what has never been shown able to fail.

const functionOf = (test) => test.replace(/(::[^[]*)\[.*/s, "$1");
const flakyTests = new Set(data.flaky.flatMap(([test]) => [test, functionOf(test)]));

function lastRun() {
  const { suite } = data;
  if (!suite) return "No run of the whole suite is on record.";
  const outcomes = suite.outcomes.map(([outcome, count]) => `${number(count)} ${outcome}`).join(", ") || "no tests";
  const content = suite.isCurrent === null ? "" : suite.isCurrent ? ", on this very content" : ", on another content";
  return `Last whole run, ${minute(suite.at)}${content}: ${outcomes}.${suite.isComplete ? "" : " It did not reach its end."}`;
}

function proofBar({ proven, unproven }) {
  const tones = new Map([["seen-red", "good"], ["baseline", "accent"]]);
  const shares = proven.map(([how, count]) => [SHOWN_BY.get(how) ?? how, tones.get(how) ?? "note", count]);
  shares.push(["unproven", "warn", unproven.length]);
  const pieces = shares.map(([, tone, count]) => {
    const piece = html(`i.${tone}`);
    piece.style.flexGrow = count;
    return count > 0 && piece;
  });
  const legend = shares.map(([name, tone, count]) => html("span", html(`i.${tone}`), `${number(count)} ${name}`));
  return panel(["How the passing tests were shown able to fail", html("span.legend", legend)], html("div.bar", pieces));
}

function testsSection() {
  const { suite, flaky, figures } = data;
  const citing = grouped(data.tasks.flatMap((task) => citedBy(task).map(({ id }) => [functionOf(id), task.slug])));
  const query = searchBox("Filter tests", draw);
  const lists = html("div.stack");
  const kinds = [
    ["Red", suite?.red, "They failed in the last whole run.", ([, phase, error]) => joined([error, `in ${phase}`], " ")],
    [
      "Flaky",
      figures.flaky_tests.value === null ? null : flaky,
      "Red and green on the same fingerprints.",
      ([, flips, last]) => `${counted(flips, "flip")}, the last on ${day(last)}`,
    ],
    [
      "Unproven",
      suite?.unproven.map((test) => [test]),
      ["They pass, and have not been shown able to fail. ", html("code", "tausik prove NODEID"), " tries to."],
    ],
  ].map(([title, rows, meaning, describe]) => ({ title, meaning, describe, find: rows && searcher(rows, ([id]) => [id]) }));

  function listOf({ title, meaning, describe, find }) {
    if (!find) return panel(title, empty("Not measured."));
    const rows = find(query.value);
    const row = (test) => {
      const slugs = [...new Set(citing.get(functionOf(test[0])))];
      const cited = slugs.length > 0 && ["cited by ", joined(slugs.map(taskLink), ", ")];
      return html("div.row", html("code", test[0]), html("span.muted", joined([describe?.(test), cited])));
    };
    return panel([title, html("span.count", number(rows.length))], html("p.muted", rows.length ? meaning : "None."), paged(rows, row));
  }

  function draw() {
    replace(lists, kinds.map(listOf));
  }

  draw();
  return { content: html("div.stack", html("p", lastRun()), suite && proofBar(suite), html("div.filters", query), lists) };
}
