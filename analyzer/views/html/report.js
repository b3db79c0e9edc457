// Unpacks the data and lays out the page: the answer first, then pictures, then tables.

const MOST_OPEN_FINDINGS = 2;
const MOST_LISTED_FINDINGS = 5;

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function heading(report) {
  const started = new Date(report.started_ns / 1e6).toISOString().slice(0, 19).replace("T", " ");
  return h("header",
    withAttributes(h("h1", report.command || "(no command line)"), { title: report.command }),
    h("p", `${report.page.extent} · ${started} UTC, for ${duration(report.duration_ns)} · run ${report.run}`),
    !isWell(report) && h("p", report.summary));
}

function findingCard(finding, place) {
  const { id, severity, summary, fix, policy, evidence, label, site, stack } = finding;
  const whole = h(`details.card.finding.${severity}`,
    h("summary", h("span.badge", severity), h("h3", label && `${label}: `, summary), h("code.muted", id)),
    facts([
      ["Fix", fix && h("span.fix", fix)],
      ["Or try", policy && h("code", `MRTRACE_POLICY='${policy.replaceAll("'", "'\\''")}'`)],
      ["Evidence", evidence.join("\n")],
      ["Where", stack.length > 0 && h("details", h("summary.mono", site), stackList(stack))],
    ]));
  whole.open = severity !== "info" && place < MOST_OPEN_FINDINGS;
  return whole;
}

const isWell = ({ findings }) => findings.every(({ severity }) => severity === "info");

function findingCards(report) {
  const { findings, summary, notes } = report;
  const cards = findings.map(findingCard);
  const rest = cards.length > MOST_LISTED_FINDINGS + 1 ? cards.splice(MOST_LISTED_FINDINGS) : [];
  const verdict = findings.length ? "No errors or warnings" : "No findings";
  return [
    isWell(report) && h("div.card.finding.good", h("div", h("span.badge", verdict), h("h3", summary))),
    cards,
    rest.length > 0 && h("details.rest", h("summary.link", `${count(rest.length)} more findings`), rest),
    notes.length > 0 && h("div.card.notes", facts(notes.map((note) => ["Note", note]))),
  ];
}

function tiles({ totals, peak_is_exact }) {
  const figure = (key, text) => withAttributes(h("data", text), { id: key, value: totals[key] });
  const tile = (tone, title, main, ...below) => h(`div.card${tone}`, h("span", title), h("b", main), h("span", below));
  return h("div.tiles",
    tile("", "Registrations", figure("registrations", count(totals.registrations)), figure("bytes", size(totals.bytes)), " in all"),
    tile(totals.failures ? ".error" : "", "Failures", figure("failures", count(totals.failures)),
      totals.injected ? `${count(totals.injected)} made by the policy` : `of ${counted(totals.calls, "call")}`),
    tile("", "Peak", figure("peak_bytes", size(totals.peak_bytes)), peak_is_exact ? "registered at once" : "not exact: calls are missing"),
    tile("", "Deregistrations", figure("deregistrations", count(totals.deregistrations)), figure("release_ns", duration(totals.release_ns)), " in all"),
    tile("", "Not released", figure("live", count(totals.live)), "holding ", figure("live_bytes", size(totals.live_bytes))),
    tile("", "Time registering", figure("register_ns", duration(totals.register_ns)), `longest call ${duration(totals.longest_ns)}`));
}

// Why some cells of the rank picture are not grey, by whom it is about.
function rankReasons({ failures, findings, page }) {
  const reasons = new Map();
  const add = (label, tone, text) => {
    if (!reasons.has(label)) reasons.set(label, { label, tone, texts: new Set() });
    reasons.get(label).texts.add(text);
  };
  for (const { label, call, errno } of failures.slice(0, 3)) add(label, "error", `${call} failed with ${errno}`);
  for (const { label } of findings.filter(({ id }) => id === "hung-call")) add(label, "error", "a call has not returned");
  for (const { label, text } of page.outliers) add(label, "warning", text);
  return [...reasons.values()];
}

function show(report) {
  const { page, processes, missing_ranks: missing } = report;
  for (const process of processes) process.oddities = [];
  for (const outlier of page.outliers) {
    for (const place of outlier.processes) processes[place].oddities.push(outlier.text);
  }

  const processList = processesTable(report);
  const sections = Object.entries({
    Findings: [findingCards(report), tiles(report)],
    Timeline: page.timeline && timelineCard(page.timeline, page.path_titles, !report.peak_is_exact),
    Ranks: processes.length + missing.length > 1 && ranksCard(processes, missing, rankReasons(report), processList.only),
    Stacks: page.profile.nodes.length > 1 && flameCard(page.profile, page.texts),
    Failures: failuresTable(report),
    Paths: pathsTable(report),
    Policy: rulesTable(report),
    Sites: sitesTable(report),
    Processes: processList,
    Regions: regionsTable(report),
  }).filter(([, content]) => content);

  document.title = `mrtrace: ${report.command}`;
  document.querySelector("main").prepend(heading(report),
    ...sections.map(([name, content]) => withAttributes(h("section", content), { id: name.toLowerCase() })));
  document.getElementById("theme").before(
    ...sections.map(([name]) => withAttributes(h("a", name), { href: `#${name.toLowerCase()}` })));
}

document.getElementById("theme").onclick = () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
};
show(await unpack(document.getElementById("data").textContent));
