// Leads from the address to a section or a task, and listens to the keyboard.

const SECTIONS = new Map([
  ["overview", { title: "Overview", build: overviewSection }],
  ["board", { title: "Tasks", build: boardSection, count: tasks.size }],
  ["tests", { title: "Tests", build: testsSection }],
  ["findings", { title: "Findings", build: findingsSection, count: data.findings?.length }],
  ["memory", { title: "Memory", build: memorySection, count: records.size }],
]);
const [nav, main, dialog] = ["nav", "main", "dialog"].map((tag) => document.querySelector(tag));
let current;

// A section is built when it is first opened, and then keeps its filters.
function showSection(name, wanted) {
  const section = SECTIONS.get(name);
  if (!section.element) {
    const { content, go } = section.build();
    Object.assign(section, { go, element: html("div", { id: `${name}-section` }, content) });
  }
  if (current !== name) {
    main.replaceChildren(section.element);
    scrollTo(0, 0);
  }
  current = name;
  for (const link of nav.children) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  section.go?.(wanted);
}

function follow() {
  const [name, encoded = ""] = location.hash.slice(1).split("/");
  const wanted = new URLSearchParams(`=${encoded}`).get(""); // unlike decodeURIComponent, it takes any text
  if (name === "task" && tasks.has(wanted)) {
    if (!current) showSection("board");
    replace(dialog, taskDetails(tasks.get(wanted), () => dialog.close()));
    if (!dialog.open) dialog.showModal();
    dialog.querySelector("button").focus();
  } else {
    dialog.close();
    showSection(SECTIONS.has(name) ? name : "overview", wanted);
  }
}

function cardBeside(card, key) {
  const row = card.closest("li");
  if (key === "ArrowDown") return row.nextElementSibling?.firstChild;
  if (key === "ArrowUp") return row.previousElementSibling?.firstChild;
  const lists = [...main.querySelectorAll(".column ul")].filter((list) => list.hasChildNodes());
  const list = lists[lists.indexOf(row.parentElement) + (key === "ArrowRight" ? 1 : -1)];
  return (list?.children[[...row.parentElement.children].indexOf(row)] ?? list?.lastChild)?.firstChild;
}

function focusFor({ key, target }) {
  if (target.matches("input")) return key === "ArrowDown" && main.querySelector(".card");
  if (key === "/") {
    if (current === "overview") {
      history.pushState(null, "", "#board");
      follow();
    }
    return main.querySelector("input");
  }
  return key.startsWith("Arrow") && target.matches(".card, .concern") && cardBeside(target, key);
}

function setUpTheme(button) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  const other = () => ((dataset.theme ?? (system.matches ? "dark" : "light")) === "dark" ? "light" : "dark");
  const label = () => (button.textContent = `Switch to ${other()}`);
  button.addEventListener("click", () => {
    dataset.theme = other();
    label();
  });
  system.addEventListener("change", label);
  label();
}

addEventListener("hashchange", follow);
document.addEventListener("keydown", (event) => {
  const next = !(dialog.open || event.ctrlKey || event.metaKey || event.altKey) && focusFor(event);
  if (next) {
    event.preventDefault();
    next.focus();
  }
});
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
dialog.addEventListener("close", () => {
  if (!dialog.open && location.hash.startsWith("#task/")) history.replaceState(null, "", `#${current}`);
});

document.title = `${data.project}: TAUSIK report`;
replace(document.getElementById("project"), data.project);
replace(document.getElementById("made"), joined([data.branch, data.commit && html("code", data.commit.slice(0, 10)), minute(data.made)]));
for (const [name, { title, count }] of SECTIONS) {
  nav.append(html("a", { href: `#${name}` }, title, count !== undefined && html("span.count", number(count))));
}
setUpTheme(document.getElementById("theme"));
follow();
