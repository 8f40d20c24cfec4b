// Charts of the trends. A series has a name, a tone, and the field of a period that it shows.

const PLOT = { width: 480, height: 150, left: 46, top: 8, right: 12, bottom: 20 };
const TIME_UNITS = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1]];

const shortDate = (date) => new Date(date).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });

function scaleFor(highest, isTime) {
  const [unit, size] = isTime ? (TIME_UNITS.find(([, size]) => highest >= 2 * size) ?? ["s", 1]) : ["", 1];
  const half = Math.max(highest / size / 2, 1);
  const power = 10 ** Math.floor(Math.log10(half));
  const say = (value) => `${number(Math.round((value / size) * 10) / 10)} ${unit}`.trim();
  return { top: 2 * Math.ceil(half / power) * power * size, say };
}

function chart(title, series, { isTime = false, asLines = false } = {}) {
  const { periods, unit } = data.trends;
  const values = periods.map((period) => series.map(({ field }) => period[field]));
  if (!values.flat().some((value) => (isTime ? value !== null : value))) return panel(title, empty("Not measured."));
  const sum = (row) => row.reduce((total, value) => total + value, 0);
  const { top, say } = scaleFor(Math.max(...(asLines ? values.flat() : values.map(sum))), isTime);
  const said = (value) => (value === null ? "not measured" : say(value));
  const step = (PLOT.width - PLOT.left - PLOT.right) / periods.length;
  const x = (place) => PLOT.left + (place + 0.5) * step;
  const y = (value) => PLOT.height - PLOT.bottom - (value / top) * (PLOT.height - PLOT.top - PLOT.bottom);

  const grid = [0, top / 2, top].map((value) => [
    svg("line.rule", { x1: PLOT.left, x2: PLOT.width - PLOT.right, y1: y(value), y2: y(value) }),
    svg("text", { x: PLOT.left - 6, y: y(value) + 4, "text-anchor": "end" }, say(value)),
  ]);
  const dates = periods.map(({ start }, place) => {
    const isLabelled = (periods.length - 1 - place) % Math.ceil(periods.length / 7) === 0;
    return isLabelled && svg("text", { x: x(place), y: PLOT.height - 4, "text-anchor": "middle" }, shortDate(start));
  });
  const bars = ({ tone }, which) =>
    values.map((row, place) => {
      const [low, high] = [sum(row.slice(0, which)), sum(row.slice(0, which + 1))];
      return svg(`rect.${tone}`, { x: x(place) - step * 0.35, width: step * 0.7, y: y(high), height: y(low) - y(high) });
    });
  const line = ({ tone }, which) => {
    const points = values.map((row, place) => row[which] !== null && [x(place), y(row[which])]);
    const path = points.map((point, place) => (point ? `${points[place - 1] ? "L" : "M"}${point}` : ""));
    const dots = points.filter(Boolean).map(([cx, cy]) => svg(`circle.${tone}`, { cx, cy, r: 2.5 }));
    return [svg(`path.${tone}`, { d: path.join("") }), dots];
  };
  const tips = periods.map(({ start }, place) => {
    const words = series.map(({ name }, which) => `${name}: ${said(values[place][which])}`);
    const area = { x: x(place) - step / 2, width: step, y: 0, height: y(0) };
    return svg("rect.tip", area, svg("title", [start, ...words].join("\n")));
  });

  const heads = [unit, ...series.map(({ name }) => name)].map((name) => html("th", { scope: "col" }, name));
  const rows = periods.map(({ start }, place) =>
    html("tr", html("td", start), values[place].map((value) => html("td", said(value)))),
  );
  const frame = { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": `${title}, by the ${unit}` };
  return panel(
    [title, html("span.legend", series.map(({ name, tone }) => html("span", html(`i.${tone}`), name)))],
    svg("svg.chart", frame, grid, dates, series.map(asLines ? line : bars), tips),
    html("details", html("summary", `Figures by the ${unit}`), html("table", html("tr", heads), rows)),
  );
}

function charts() {
  const of = (...series) => series.map(([name, tone, field]) => ({ name, tone, field }));
  return html(
    "div.charts",
    chart("Tasks closed", of(["on attempt 1", "accent", "first_pass"], ["later", "warn", "retried"])),
    chart("Median time to close", of(["lead", "note", "lead_time"], ["cycle", "accent", "cycle_time"]), {
      isTime: true,
      asLines: true,
    }),
    chart("Test time", of(["spent", "accent", "seconds_run"], ["saved", "good", "seconds_saved"]), { isTime: true }),
    chart("Test runs", of(["green", "good", "green_runs"], ["red", "bad", "red_runs"])),
  );
}
