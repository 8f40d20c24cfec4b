// The graph around one record, two edges deep, laid out as a tree from left to right.

const BOX = { width: 190, height: 42, across: 310, down: 52, letters: 25 };
const MOST_BRANCHES = [8, 3];
const edgesByRecord = grouped(data.edges.flatMap((edge) => [[edge[0], edge], [edge[2], edge]]));

const otherEnd = ([source, , target], key) => (source === key ? target : source);

// Key -> its depth and its row. A record stands level with its first branch.
function layOut(start) {
  const places = new Map([[start, { depth: 0, branches: [] }]]);
  for (const [key, { depth, branches }] of places) {
    for (const other of (edgesByRecord.get(key) ?? []).map((edge) => otherEnd(edge, key))) {
      if (branches.length < (MOST_BRANCHES[depth] ?? 0) && records.has(other) && !places.has(other)) {
        branches.push(other);
        places.set(other, { depth: depth + 1, branches: [] });
      }
    }
  }
  let rows = 0;
  (function settle(key) {
    const place = places.get(key);
    const below = place.branches.map(settle);
    return (place.row = below[0] ?? rows++);
  })(start);
  return { places, rows };
}

function graph(start) {
  const { places, rows } = layOut(start);
  const corner = ({ depth, row }) => [2 + depth * BOX.across, 6 + row * BOX.down];
  const touching = new Set([...places.keys()].flatMap((key) => edgesByRecord.get(key)));
  const drawn = [...touching].filter(([source, , target]) => places.has(source) && places.has(target));

  function arrow([source, relation, target]) {
    const [from, to] = [places.get(source), places.get(target)];
    const end = (own, other) => [corner(own)[0] + (own.depth <= other.depth) * BOX.width, corner(own)[1] + BOX.height / 2];
    const [[x1, y1], [x2, y2]] = [end(from, to), end(to, from)];
    const trunk = Math.min(x1, x2) + (x1 === x2 ? 14 : 30);
    const label = x1 === x2 ? [x1 + 80, (y1 + y2) / 2] : x1 < x2 ? [x2 - 12, y2 - 6] : [x1 - 12, y1 - 6];
    return svg(
      relation === "contradicts" ? "g.edge.clash" : "g.edge",
      svg("path", { d: `M${x1},${y1} H${trunk} V${y2} H${x2}`, "marker-end": "url(#arrow)" }),
      svg("text", { x: label[0], y: label[1], "text-anchor": "end" }, spaced(relation)),
    );
  }

  function box([key, place]) {
    const record = records.get(key);
    const letters = [...record.title];
    const title = letters.length > BOX.letters ? `${letters.slice(0, BOX.letters - 1).join("")}…` : record.title;
    return svg(
      `a.node${key === start ? ".chosen" : ""}${record.current ? "" : ".past"}`,
      { href: address("memory", key), transform: `translate(${corner(place)})` },
      svg("title", `${nameOf(record)}: ${record.title}`),
      svg("rect", { width: BOX.width, height: BOX.height, rx: 6 }),
      svg("text.kind", { x: 9, y: 16 }, nameOf(record)),
      svg("svg", { width: BOX.width - 4 }, svg("text", { x: 9, y: 33 }, title)), // it clips wide letters
    );
  }

  const tip = { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto" };
  const frame = { viewBox: `0 0 ${2 * BOX.across + BOX.width + 86} ${rows * BOX.down + 4}`, role: "group" };
  const beyond = touching.size - drawn.length;
  return [
    svg(
      "svg.graph",
      frame,
      { "aria-label": "Linked records" },
      svg("marker", tip, svg("path", { d: "M0,0L8,4L0,8z" })),
      drawn.map(arrow),
      [...places].map(box),
    ),
    beyond > 0 && html("p.muted", `${counted(beyond, "more edge leads", "more edges lead")} on from these records.`),
  ];
}
