// One task, with its receipt.

const RECEIPT_STATUSES = new Map([
  ["valid", ["good", "Receipt verified, for this very content"]],
  ["other-content", ["good", "Receipt verified, for another content"]],
  ["unknown-signer", ["bad", "Receipt by an unknown signer"]],
  ["altered", ["bad", "Receipt altered"]],
]);
const AUDIT_BADGES = new Map([
  ["moved", ["note", "moved"]],
  ["weakened", ["warn", "weakened"]],
  ...["rotted", "never-existed", "history-unknown"].map((status) => [status, ["bad", "gone"]]),
]);
const recordsByTask = grouped(data.records.map((record) => [record.task, record]));
const defectsByTask = grouped(data.tasks.map((task) => [task.defect_of, task.slug]));

const part = (title, items, draw, list = "ul.plain") =>
  items?.length > 0 && [html("h3", title), html(list, items.map((item, place) => html("li", draw(item, place))))];
const codeLines = (lines) => lines.map((line) => html("code.line", line));

function citedTest({ id, how, detail, now, audit }) {
  const since = now === "absent" ? "not in the last run" : `${now} in the last run`;
  return html(
    "div.evidence",
    html("code", id),
    html(
      "span.badges",
      SHOWN_BY.has(how) ? badge("good", SHOWN_BY.get(how)) : badge("warn", "not shown able to fail"),
      now && now !== "passed" && badge(now === "failed" ? "bad" : "warn", since),
      AUDIT_BADGES.has(audit?.status) && badge(...AUDIT_BADGES.get(audit.status)),
      flakyTests.has(id) && badge("warn", "flaky"),
      detail && html("span.muted", detail),
    ),
    audit?.movedTo && html("p.muted", "It is now ", html("code", audit.movedTo)),
    audit?.detail && html("p.muted", `Since the close: ${audit.detail}`),
  );
}

function criterion({ text, tests, manual }, place) {
  return [
    html("p", html("span.label", `AC-${place + 1}`), text),
    tests?.map(citedTest),
    manual?.map((words) => html("div.evidence", html("span.badges", badge("note", "checked by hand"), words))),
    tests && !tests.length && !manual.length && html("div.evidence", badge("warn", "no evidence")),
  ];
}

function seal({ status, message, signer, signedAt }) {
  const [tone, title] = RECEIPT_STATUSES.get(status);
  const signed = signer && html("p.muted", `Signed ${minute(signedAt)} with the key `, html("code", signer));
  return html(`div.seal.${tone}`, html("b", title), html("p", `${message[0].toUpperCase()}${message.slice(1)}.`), signed);
}

const unsealed = ({ imported_at }) =>
  imported_at
    ? html("div.seal.warn", html("b", "Imported"), html("p", FLAGS.get("imported")[2]))
    : html("div.seal.bad", html("b", "No receipt"));

function provenWith(receipt) {
  const gateTones = new Map([["passed", "good"], ["not-applicable", "note"]]);
  const gates = receipt.gates.map(([name, outcome]) => badge(gateTones.get(outcome) ?? "warn", `${name} ${outcome}`));
  return [
    html("h3", "At the close"),
    facts([
      ["Suite", receipt.suite.join(", ") || "not run"],
      ["Gates", html("span.badges", gates)],
      ["Files", codeLines(receipt.files)],
      ["Scope", codeLines(receipt.scope)],
      ["Scope changed", receipt.scopeChanged && "after the task had started"],
      ["Checks rewritten", codeLines(receipt.rewritten)],
      ["Red at the baseline", codeLines(receipt.redAtBaseline)],
      ["Weakened", receipt.weakened.map((line) => html("p", line))],
      ["Content", html("code", receipt.content.slice(0, 16))],
    ]),
  ];
}

function taskDetails(task, close) {
  const { receipt } = task;
  const links = (slugs) => joined((slugs ?? []).map(taskLink), ", ");
  const waiver = ([code, because, covers]) => [html("p", badge("warn", code), " ", because), codeLines(covers)];
  return html(
    "article",
    html("button.close", { type: "button", onclick: close }, "Close"),
    html("p.muted", joined([html("code", task.slug), task.status, stories.get(task.story)])),
    html("h2", { id: "task-title" }, task.title),
    task.goal && html("p.prose", task.goal),
    task.reason && html("div.seal.warn", html("b", `Why it is ${task.status}`), html("p.prose", task.reason)),
    receipt ? seal(receipt) : task.status === "done" && unsealed(task),
    part("Criteria", receipt?.criteria ?? task.criteria?.map((text) => ({ text })), criterion, "ol.criteria"),
    part("Waivers", receipt?.waivers, waiver, "ul.criteria"),
    receipt?.criteria && provenWith(receipt),
    part("Plan", task.plan, ({ step, done }) => [html("span.label", done ? "done" : "open"), step]),
    part("Learned", recordsByTask.get(task.slug), recordLink),
    html("h3", "History"),
    facts([
      ["Created", minute(task.created_at)],
      ["Started", minute(task.started_at)],
      ["Closed", minute(task.completed_at)],
      ["Attempts", task.attempts],
      ["Role", task.role],
      ["Comes after", links(task.after)],
      ["Defect of", task.defect_of && taskLink(task.defect_of)],
      ["Its defects", links(defectsByTask.get(task.slug))],
      ["Tickets", task.tracker_refs?.join(", ")],
    ]),
    part("Journal", task.journal, ([at, message]) => [html("span.muted", minute(at)), html("p.prose", message)]),
  );
}
