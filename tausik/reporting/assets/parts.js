// The data, and the parts that every section is built from. Text reaches the page only as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const tasks = new Map(data.tasks.map((task) => [task.slug, task]));
const records = new Map(data.records.map((record) => [record.key, record]));
const stories = new Map(data.stories);

// What a reviewer should look at, the gravest first: a tone, a short name, and what it means.
const FLAGS = new Map([
  ["altered", ["bad", "receipt altered", "The receipt fails verification."]],
  ["unknown-signer", ["bad", "unknown signer", "Signed by a key that the project does not list."]],
  ["no-receipt", ["bad", "no receipt", "Marked done, with no receipt."]],
  ["evidence-red", ["bad", "cited test is red", "A cited test failed in the last whole run."]],
  ["evidence-gone", ["bad", "cited test is gone", "A cited test is no longer in the project."]],
  ["evidence-weakened", ["warn", "cited test weakened", "A cited test checks less than at the close."]],
  ["evidence-idle", ["warn", "cited test not run", "A cited test was skipped in the last whole run, or not in it."]],
  ["waiver", ["warn", "waiver", "A reason for refusal was waived."]],
  ["never-red", ["warn", "unproven test", "A cited test was never shown able to fail."]],
  ["settings-weakened", ["warn", "weakened settings", "Closed under weakened settings."]],
  ["imported", ["note", "imported", "Closed in the original TAUSIK, and not proven here."]],
  ["manual-evidence", ["note", "checked by hand", "Evidence is somebody's word."]],
  ["checks-rewritten", ["note", "checks rewritten", "Old tests expect something new."]],
  ["red-at-baseline", ["note", "old reds", "Tests were red before the task, and after it."]],
]);
const SHOWN_BY = new Map([
  ["seen-red", "seen red"],
  ["baseline", "fails on the baseline"],
  ["sabotage", "caught sabotage"],
]);

const isShown = (child) => child || child === 0;

function fill(element, classes, children) {
  if (classes.length) element.setAttribute("class", classes.join(" "));
  for (const child of children.flat(Infinity).filter(isShown)) {
    if (child.constructor !== Object) element.append(child);
    else {
      for (const [name, value] of Object.entries(child)) {
        if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
        else element.setAttribute(name, value);
      }
    }
  }
  return element;
}

// `name` is a tag with classes, such as "p.muted". A plain object among the children gives attributes and listeners.
function html(name, ...children) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElement(tag), classes, children);
}

function svg(name, ...children) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, children);
}

function replace(element, ...children) {
  element.replaceChildren();
  return fill(element, [], children);
}

const number = (count) => count.toLocaleString("en");
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const day = (time) => time?.slice(0, 10);
const minute = (time) => time?.slice(0, 16).replace("T", " ");
const spaced = (name) => name.replaceAll("_", " ");
const address = (section, part) => `#${section}/${encodeURIComponent(part.toWellFormed())}`;
const badge = (tone, text) => html(`span.badge.${tone}`, text);
const empty = (...words) => html("p.empty", words);
const panel = (title, ...children) => html("section.panel", html("h2", title), children);
const taskLink = (slug) => (tasks.has(slug) ? html("a", { href: address("task", slug) }, slug) : slug);
const joined = (parts, between = " · ") => parts.filter(isShown).flatMap((part, place) => [place > 0 && between, part]);

function grouped(pairs) {
  const groups = new Map();
  for (const [key, value] of pairs) {
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(value);
  }
  return groups;
}

function facts(pairs) {
  const known = pairs.filter(([, value]) => value && value.length !== 0);
  return html("dl.facts", known.map(([name, value]) => [html("dt", name), html("dd", value)]));
}

// A list that draws its items a page at a time, so that its length costs nothing.
function paged(items, draw, size = 40) {
  const list = html("ul.items");
  const more = html("button.more", { type: "button", onclick: () => showMore().querySelector("a")?.focus() });
  function showMore() {
    const shown = list.childElementCount;
    const rows = items.slice(shown, shown + Math.max(size, shown)).map((item) => html("li", draw(item)));
    fill(list, [], rows);
    more.textContent = `Show more (${number(items.length - list.childElementCount)} left)`;
    more.hidden = list.childElementCount === items.length;
    return rows[0];
  }
  showMore();
  return [list, more];
}

// Returns a function from a query to the items that have all of its words.
function searcher(items, textsOf) {
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  let texts;
  return (query) => {
    const words = folded(query).split(/\s+/).filter(Boolean);
    if (!words.length) return items;
    texts ??= items.map((item) => folded(textsOf(item).flat(Infinity).join("\n")));
    return items.filter((_, place) => words.every((word) => texts[place].includes(word)));
  };
}

const searchBox = (label, oninput) => html("input", { type: "search", placeholder: label, "aria-label": label, oninput });
const tally = () => html("span.muted.tally", { role: "status" });

function chooser(label, anything, options, onchange) {
  const choices = [["", anything], ...options].map(([value, text]) => html("option", { value }, text));
  return html("select", { "aria-label": label, onchange }, choices);
}
