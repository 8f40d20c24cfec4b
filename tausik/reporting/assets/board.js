// The task board.

const STATUSES = ["planning", "active", "blocked", "done", "obsolete"];
const closedAt = (task) => Date.parse(task.completed_at) || 0;
const tasksByClose = [...data.tasks].sort((one, other) => closedAt(other) - closedAt(one));

const isVerified = (task) => ["valid", "other-content"].includes(task.receipt?.status);
const citedBy = (task) => task.receipt?.criteria?.flatMap((criterion) => criterion.tests) ?? [];
const flagsOf = (task) => [...FLAGS].filter(([flag]) => task.flags.includes(flag)).map(([, [tone, name]]) => badge(tone, name));

function wordsOf(task) {
  const { slug, title, goal, criteria, role, reason, tracker_refs, receipt } = task;
  const signed = [receipt?.criteria?.map(({ text }) => text), receipt?.files, receipt?.waivers];
  return [slug, title, goal, criteria, role, reason, tracker_refs, signed, citedBy(task).map(({ id }) => id)];
}

function card(task) {
  const steps = task.status !== "done" && task.plan?.length;
  const about = [
    html("code", task.slug),
    day(task.completed_at),
    steps > 0 && `${task.plan.filter((step) => step.done).length} of ${counted(steps, "step")}`,
  ];
  const badges = [
    isVerified(task) && badge("good", `✓ ${counted(citedBy(task).length, "test")}`),
    task.defect_of && badge("note", "defect"),
    flagsOf(task),
  ];
  return html(
    "a.card",
    { href: address("task", task.slug) },
    html("b", task.title),
    html("span.muted", joined(about)),
    task.reason && html("span.reason", task.reason),
    html("span.badges", badges),
  );
}

function boardSection() {
  const find = searcher(tasksByClose, wordsOf);
  const inUse = new Set(data.tasks.flatMap((task) => [task.status, ...task.flags]));
  const flags = [...FLAGS].filter(([flag]) => inUse.has(flag)).map(([flag, [, name]]) => [flag, name]);
  const query = searchBox("Filter by title, criterion, test or file", draw);
  const story = chooser("Story", "Every story", data.stories, draw);
  const flag = chooser("Concern", "With or without concerns", [["any", "any concern"], ...flags], draw);
  const [count, columns] = [tally(), html("div.board")];

  function draw() {
    const hasFlag = (task) => (flag.value === "any" ? task.flags.length : task.flags.includes(flag.value));
    const found = find(query.value).filter(
      (task) => (!story.value || task.story === story.value) && (!flag.value || hasFlag(task)),
    );
    const byStatus = grouped(found.map((task) => [task.status, task]));
    const column = (status) => {
      const own = byStatus.get(status) ?? [];
      return html(`section.column.${status}`, html("h2", status, html("span.count", number(own.length))), paged(own, card, 25));
    };
    count.textContent = `${number(found.length)} of ${counted(tasks.size, "task")}`;
    replace(columns, STATUSES.filter((status) => status !== "obsolete" || inUse.has(status)).map(column));
  }

  function go(wanted) {
    if (wanted) [query.value, story.value, flag.value] = ["", "", wanted];
    if (wanted || !columns.hasChildNodes()) draw();
  }

  if (!tasks.size) return { content: empty("No tasks yet. ", html("code", "tausik task quick"), " adds one.") };
  return { content: [html("div.filters", query, stories.size > 0 && story, flag, count), columns], go };
}
