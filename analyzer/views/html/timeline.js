// Registered bytes over time, as one area per path, stacked.

const CHART = { height: 230, left: 62, right: 12, top: 10, bottom: 26 };

function shape(spec, attributes, ...children) {
  const [tag, name = ""] = spec.split(".");
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(withAttributes(node, { class: name, ...attributes }), children);
}

// Round values from 0 to `end`, at most `most` + 1 of them, in one of `units`.
function ticks(end, most, units, multiples) {
  const steps = units.flatMap((unit, i) =>
    multiples.map((m) => m * unit).filter((step) => step < (units[i + 1] ?? Infinity)));
  const step = steps.find((s) => s * most >= end) ?? end;
  return Array.from({ length: Math.floor(end / step) + 1 }, (_, i) => i * step);
}

const sizeTicks = (end) => ticks(end, 5, [0, 1, 2, 3, 4, 5].map((i) => 1024 ** i), [1, 2, 4, 8, 16, 32, 64, 128, 256, 512]);
const timeTicks = (end, most) => ticks(end, most, [1, 1e3, 1e6, 1e9, 6e10, 36e11], [1, 2, 5, 10, 20, 50, 100, 200, 500]);

const pathColour = (path) => `var(--path-${path})`;
const pathLabel = (path, titles) => [styled(h("i.swatch"), { background: pathColour(path) }), titles[path]];

function drawTimeline({ step_ns: step, total, bytes, first_failures: failures }, titles, width) {
  const { height, left, right, top, bottom } = CHART;
  const paths = Object.keys(bytes);
  const steps = total.length;
  const edges = [total.map(() => 0)];
  // Two paths may have their highs of one step at different moments, so the total caps the stack.
  for (const path of paths) edges.push(edges.at(-1).map((below, i) => Math.min(total[i], below + bytes[path][i])));

  const highest = Math.max(1, ...edges.at(-1)) * 1.08;
  const floor = height - bottom;
  const x = (i) => left + (i / steps) * (width - left - right);
  const y = (value) => floor - (value / highest) * (floor - top);
  const outline = (edge) => edge.flatMap((value, i) => [`${x(i)},${y(value)}`, `${x(i + 1)},${y(value)}`]);
  const cursor = shape("line.cursor", { y1: top, y2: floor, visibility: "hidden" });
  const chart = shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Registered bytes over time" },
    sizeTicks(highest).map((value) => [
      shape("line.grid", { x1: left, x2: width - right, y1: y(value), y2: y(value) }),
      shape("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, size(value)),
    ]),
    timeTicks(step * steps, width / 110).filter((ns) => x(ns / step) < width - 24).map((ns) =>
      shape("text", { x: x(ns / step), y: height - 4, "text-anchor": "middle" }, ns ? duration(ns) : "0")),
    paths.map((path, i) => styled(
      shape("polygon.area", { points: [...outline(edges[i + 1]), ...outline(edges[i]).reverse()].join(" ") }),
      { fill: pathColour(path) })),
    failures.map((failure) => shape("path.failed", { d: `M${x(failure.step + 0.5)},${floor} l5,9 h-10 z` })),
    cursor);

  addTip(chart, (event) => {
    const i = Math.floor(((event.clientX - chart.getBoundingClientRect().left - left) / (width - left - right)) * steps);
    const inside = i >= 0 && i < steps;
    withAttributes(cursor, { x1: x(i + 0.5), x2: x(i + 0.5), visibility: inside ? "visible" : "hidden" });
    return inside && [h("b", `at ${duration(i * step)}`), facts([
      ...paths.map((path) => [pathLabel(path, titles), size(bytes[path][i])]),
      ...failures.filter((f) => Math.abs(f.step - i) < 3).slice(0, 5).map((f) => [f.call, h("b.error.toned", f.error)]),
    ])];
  });
  chart.onmouseleave = () => cursor.setAttribute("visibility", "hidden");
  return chart;
}

function timelineCard(timeline, titles, isPartial) {
  const plot = styled(h("div"), { height: `${CHART.height}px` });
  const legend = h("div.legend",
    Object.keys(timeline.bytes).map((path) => h("span", pathLabel(path, titles))),
    timeline.first_failures.length > 0 && h("span", h("span.error.toned", "▲ "), "first failure of its kind"));
  new ResizeObserver(() => fill(plot, drawTimeline(timeline, titles, plot.clientWidth))).observe(plot);
  const hint = [
    timeline.start_ns > timeline.step_ns && `from ${duration(timeline.start_ns)} into the job`,
    isPartial && "not exact, since the trace lacks some calls",
  ].filter(Boolean).join("; ");
  return card("Registered memory over time", hint, legend, plot);
}
