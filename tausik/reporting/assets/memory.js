// Memories and decisions: a search, and the record that is chosen.

const nameOf = (record) => `${spaced(record.type)} #${record.id}`;
const isStale = (record) => record.current && Object.values(record.about).some(Boolean);
const recordLink = (record) => html("a", { href: address("memory", record.key) }, `${nameOf(record)}: ${record.title}`);
const STATES = new Map([
  ["current", (record) => record.current],
  ["stale", isStale],
  ["linked", (record) => edgesByRecord.has(record.key)],
]);

function recordDetails(record) {
  const edges = (edgesByRecord.get(record.key) ?? []).filter((edge) => records.has(otherEnd(edge, record.key)));
  const end = (key) => (key === record.key ? "this" : recordLink(records.get(key)));
  const edge = ([source, relation, target]) => html("div.row", html("span", end(source), ` ${spaced(relation)} `, end(target)));
  const places = Object.entries(record.about).map(([place, why]) => html("p", html("code", place), " ", why && badge("warn", why)));
  return [
    html("p.muted", joined([nameOf(record), day(record.created_at), record.provenance])),
    html("h2", { tabindex: -1 }, record.title),
    html("span.badges", record.notes.map((note) => badge("warn", note))),
    html("p.prose", record.content),
    facts([
      ["Rejected", record.rejected.map((option) => html("p", option.replace(" :: ", ": ")))],
      ["About", places],
      ["Task", record.task && taskLink(record.task)],
      ["Tags", record.tags.join(", ")],
    ]),
    html("h3", "Graph"),
    edges.length ? [graph(record.key), paged(edges, edge, 12)] : html("p.muted", "Nothing is linked to it."),
  ];
}

function memorySection() {
  if (!records.size) return { content: empty("No memory yet. ", html("code", "tausik memory add"), " starts it.") };
  const textsOf = (one) => [nameOf(one), one.title, one.content, one.rejected, one.tags, one.task, Object.keys(one.about)];
  const [find, findByTitle] = [searcher(data.records, textsOf), searcher(data.records, ({ title }) => [title])];
  const types = [...new Set(data.records.map((record) => record.type))].sort();
  const query = searchBox("Search memory and decisions", draw);
  const type = chooser("Type", "Every type", types.map((name) => [name, spaced(name)]), draw);
  const state = chooser("State", "In any state", [...STATES.keys()].map((name) => [name, name]), draw);
  const [count, list, details] = [tally(), html("div.hits"), html("section.panel.record")];
  const links = (record) => edgesByRecord.get(record.key)?.length ?? 0;

  function hit(record) {
    const about = joined([nameOf(record), links(record) > 0 && counted(links(record), "link")]);
    const marks = [isStale(record) && badge("warn", "possibly stale"), !record.current && badge("note", record.notes[0])];
    const href = address("memory", record.key);
    return html("a.card", { href }, html("b", record.title), html("span.badges", html("span.muted", about), marks));
  }

  function draw() {
    const byTitleFirst = [...new Set([...findByTitle(query.value), ...find(query.value)])];
    const isInState = STATES.get(state.value) ?? Boolean;
    const found = byTitleFirst.filter((record) => (!type.value || record.type === type.value) && isInState(record));
    count.textContent = `${number(found.length)} of ${counted(records.size, "record")}`;
    replace(list, found.length ? paged(found, hit) : empty("Nothing matches."));
    return found;
  }

  function go(wanted) {
    const isFirstVisit = !list.hasChildNodes();
    if (STATES.has(wanted)) [query.value, type.value, state.value] = ["", "", wanted];
    const found = isFirstVisit || STATES.has(wanted) ? draw() : [];
    const mostLinked = found.reduce((best, record) => (links(record) > links(best) ? record : best), found[0]);
    const chosen = records.get(wanted) ?? mostLinked;
    const wasInList = list.contains(document.activeElement);
    if (chosen) replace(details, recordDetails(chosen));
    if (records.has(wanted) && !wasInList) details.querySelector("h2").focus();
    else if (wasInList) details.firstChild.scrollIntoView({ block: "nearest" });
  }

  return { content: [html("div.filters", query, type, state, count), html("div.memory", list, details)], go };
}
