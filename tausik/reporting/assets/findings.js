// What stopped adding up in the repository, and what was not looked at.

function finding({ code, severity, path, line, message, fix }) {
  return html(
    "div.finding",
    html(
      "span.badges",
      severity === "block" ? badge("bad", "blocks") : badge("warn", "warns"),
      html("b", code),
      path && html("code", line ? `${path}:${line}` : path),
    ),
    html("p.prose", message),
    fix && html("p.muted.prose", `Fix: ${fix}`),
  );
}

function findingsSection() {
  const { findings, notExamined } = data;
  const gaps = notExamined.length > 0 && panel("Not examined", paged(notExamined, (words) => html("div.row", words)));
  if (!findings?.length) {
    return { content: html("div.stack", empty(findings ? "No findings." : "The repository was not examined."), gaps) };
  }
  const blockingFirst = [...findings].sort((one, other) => (other.severity === "block") - (one.severity === "block"));
  const find = searcher(blockingFirst, Object.values);
  const codes = [...grouped(blockingFirst.map((one) => [one.code, one]))];
  const query = searchBox("Filter findings", draw);
  const code = chooser("Code", "Every code", codes.map(([name, own]) => [name, `${name} (${number(own.length)})`]), draw);
  const [count, list] = [tally(), html("section.panel")];

  function draw() {
    const found = find(query.value).filter((one) => !code.value || one.code === code.value);
    count.textContent = `${number(found.length)} of ${counted(findings.length, "finding")}`;
    replace(list, found.length ? paged(found, finding) : empty("Nothing matches."));
  }

  draw();
  return { content: html("div.stack", html("div.filters", query, code, count), list, gaps) };
}
