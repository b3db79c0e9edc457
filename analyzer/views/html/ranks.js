// One cell for each process and missing rank, coloured so that the odd one stands out.

const MOST_NAMED_CELLS = 32;
const MOST_REASONS = 5;

const RANK_MEASURES = [
  { title: "Overview", key: "peak_bytes", format: size, isOverview: true },
  { title: "Peak", key: "peak_bytes", format: size },
  { title: "Registrations", key: "registrations", format: count },
  { title: "Time", key: "register_ns", format: duration },
];

const RANK_KINDS = {
  usual: "nothing unusual",
  odd: "unlike the rest",
  troubled: "a call failed or has not returned",
  missing: "left no trace",
};

function rankKind(process) {
  if (!process.totals) return "missing";
  if (process.totals.failures || process.in_flight) return "troubled";
  return process.oddities.length ? "odd" : "usual";
}

function rankTip(process) {
  const { totals } = process;
  if (!totals) return h("b", `${process.label} left no trace`);
  return [
    h("b", process.label), h("span.muted", ` on ${process.host}`),
    facts([
      ["peak", size(totals.peak_bytes)],
      ["registrations", count(totals.registrations)],
      ["time registering", duration(totals.register_ns)],
      ["failures", totals.failures > 0 && count(totals.failures)],
    ]),
    process.oddities.map((text) => h("p.warning.toned", text)),
  ];
}

// Rows are a power of two long, so that a host's ranks stay side by side, and start with a rank.
function rankGrid(cells) {
  if (cells.length <= MOST_NAMED_CELLS) return h("div.cells.named", cells);
  const columns = cells.length <= 128 ? 32 : cells.length <= 1024 ? 64 : 128;
  const labelled = Math.max((columns * columns) / 32, 2 ** Math.ceil(Math.log2(cells.length / 8)));
  const grid = h(columns > 64 ? "div.cells.dense" : "div.cells", cells.map((cell, i) =>
    [i % columns === 0 && h("span", i % labelled === 0 && cell.process.rank), cell]));
  return styled(grid, { "--columns": columns });
}

// `reasons` holds {label, texts, tone}; a click on a cell calls `onPick` with its process.
function ranksCard(processes, missingRanks, reasons, onPick) {
  // The traces of a few of a job's hosts would be lost among the ranks that are elsewhere.
  const missing = (missingRanks.length <= Math.max(processes.length, 8) ? missingRanks : []).map((rank) => ({ rank, label: `rank ${rank}` }));
  const cells = [...processes, ...missing]
    .sort((a, b) => (a.rank ?? 2 ** 31) - (b.rank ?? 2 ** 31))
    .map((process) => Object.assign(h("div"), { process }));
  const grid = rankGrid(cells);
  const legend = h("div.legend");
  const key = (kind, text) => h("span", h(`i.swatch.${kind}`), text);

  function paint({ key: name, format, isOverview }) {
    const values = processes.map((process) => process.totals[name]);
    const highest = values.reduce((a, b) => Math.max(a, b), 0);
    const kinds = new Set();
    for (const cell of cells) {
      const { label, totals } = cell.process;
      const kind = isOverview || !totals ? rankKind(cell.process) : "heat";
      kinds.add(kind);
      cell.className = `cell ${kind}`;
      if (kind === "heat") styled(cell, { "--heat": totals[name] / (highest || 1) });
      if (cells.length <= MOST_NAMED_CELLS) fill(cell, label, h("b", totals ? format(totals[name]) : "no trace"));
    }
    grid.classList.toggle("rare", grid.querySelectorAll(".odd, .troubled, .missing").length < cells.length / 32);
    fill(legend, !isOverview && [key("usual", format(0)), key("heat", format(highest))],
      Object.entries(RANK_KINDS).map(([kind, text]) => kinds.has(kind) && key(kind, text)));
  }

  const processAt = (event) => event.target.closest(".cell")?.process;
  addTip(grid, (event) => processAt(event) && rankTip(processAt(event)));
  grid.onclick = (event) => processAt(event)?.totals && onPick(processAt(event));
  const aside = reasons.length > 0 && h("aside", h("ul",
    reasons.slice(0, MOST_REASONS).map(({ label, texts, tone }) =>
      h("li", h(`p.toned.${tone}`, label), [...texts].map((text) => h("p", text)))),
    reasons.length > MOST_REASONS && h("li.muted", `and ${count(reasons.length - MOST_REASONS)} more`)));
  const hint = cells.length > MOST_NAMED_CELLS ? "click one for its details" : "the overview shows each one's peak; click for details";
  return card("Rank by rank", hint, choice(RANK_MEASURES, paint),
    h("div.ranks", h("div", grid, legend), aside));
}
