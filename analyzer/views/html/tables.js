// The report's tables. Each function returns a card, or false if it would be empty.

const totalsColumns = (...keys) => keys.map((key) => {
  const [title, format] = {
    registrations: ["Registrations", count],
    failures: ["Failures", count],
    bytes: ["Bytes", size],
    peak_bytes: ["Peak", size],
    live: ["Not released", count],
    register_ns: ["Time", duration],
  }[key];
  const column = numberColumn(title, (row) => row.totals[key], format);
  return key === "failures" ? { ...column, show: (n) => (n ? h("span.error.toned", count(n)) : column.show(n)) } : column;
});

const pathColumn = (pathsOf, titles) => ({
  title: "Path",
  value: (row) => pathsOf(row).map((path) => titles[path]).join(", "),
  show: (_, row) => pathsOf(row).map((path) => pathLabel(path, titles)),
});

const siteColumn = (value) => ({ title: "Call site", value, style: "wide.mono" });
const stackText = (row) => row.stack.map((frame) => `${frame.function ?? ""} ${frame.file ?? ""} ${frame.module ?? ""}`).join("\n");
const pairsText = (pairs, between) => Object.entries(pairs).map(([name, value]) => `${name}${between}${value ?? ""}`).join("\n");
const leftOut = (n) => n > 0 && `${count(n)} more are left out; --all adds them`;

function pathsTable({ groups, page }) {
  const rows = groups.flatMap((group) => group.paths.map((usage) => ({ ...usage, group })));
  return rows.length > 0 && table({
    title: "Paths", subtitle: "alike processes together; the peak is that of the highest", rows,
    columns: [
      { title: "Processes", value: (row) => row.group.label, style: "wide" },
      pathColumn((row) => [row.path], page.path_titles),
      { title: "GPU memory", value: (row) => (row.gpu ? "yes" : "") },
      { title: "Device", value: (row) => row.device },
      ...totalsColumns("registrations", "failures", "bytes", "peak_bytes", "register_ns"),
    ],
  });
}

function failuresTable({ failures: rows, failures_left_out }) {
  return rows.length > 0 && table({
    title: "Failures", subtitle: leftOut(failures_left_out), rows, sortBy: "Calls",
    columns: [
      { title: "Call", value: (row) => row.call, style: "mono" },
      { title: "Error", value: (row) => row.errno, show: (name) => h("span.badge.error", name) },
      { title: "Cause", value: (row) => (row.injected ? "made by the policy" : row.cause) },
      { title: "Processes", value: (row) => row.label, style: "wide" },
      siteColumn((row) => row.site),
      numberColumn("Calls", (row) => row.count),
    ],
    detail: (row) => stackList(row.stack) || "No stack was recorded.",
    hiddenText: stackText,
  });
}

function rulesTable({ rules }) {
  const rows = rules.flatMap((rule) =>
    (rule.outcomes.length ? rule.outcomes : [{ outcome: "matched no call that returned", count: 0 }]).map((o) => ({ ...rule, ...o })));
  return rows.length > 0 && table({
    title: "Policy", rows,
    columns: [
      { title: "#", value: (row) => row.number },
      { title: "Rule", value: (row) => row.rule, style: "wide.mono" },
      { title: "Outcome", value: (row) => row.outcome },
      { title: "Reason", value: (row) => row.text, style: "wide" },
      numberColumn("Calls", (row) => row.count),
    ],
  });
}

function sitesTable({ sites, sites_left_out, page }) {
  const rows = sites.filter(({ totals }) => totals.registrations || totals.failures);
  return rows.length > 0 && table({
    title: "Call sites", subtitle: leftOut(sites_left_out), rows, sortBy: "Bytes",
    columns: [
      siteColumn((row) => row.site),
      pathColumn((row) => row.paths, page.path_titles),
      ...totalsColumns("registrations", "failures", "bytes", "live", "register_ns"),
    ],
    detail: (row) => facts([["processes", row.label], ["stack", stackList(row.stack)]]),
    hiddenText: stackText,
  });
}

function processFacts(process, titles) {
  const limit = ({ soft, hard }, format) =>
    [soft, hard].map((value) => (value === null ? "unlimited" : format(value))).join(", hard limit ");
  const code = (text) => text && h("code", text);
  return facts([
    ["unusual", process.oddities.join("\n")],
    ["command", code(process.command)],
    ["pid", process.pid],
    ["paths", process.paths.map(({ path, device, totals }) =>
      `${titles[path]}${device ? ` on ${device}` : ""}: ${counted(totals.registrations, "registration")}, ${size(totals.peak_bytes)} at the peak`).join("\n")],
    ["locked memory", limit(process.memlock, size)],
    ["open files", limit(process.open_files, count)],
    ["kernel", process.kernel],
    ["libraries", code(pairsText(process.libraries, " "))],
    ["settings", code(pairsText(process.settings, "="))],
    ["policy error", process.policy_error],
  ]);
}

function processesTable({ processes: rows, page }) {
  const state = (row) => (row.in_flight ? `${row.state}, in a call` : row.state);
  return table({
    title: "Processes", rows,
    columns: [
      { title: "Process", value: (row) => row.label },
      { title: "Host", value: (row) => row.host },
      { title: "State", value: state, show: (text) => (text === "exited" ? text : h("span.warning.toned", text)) },
      pathColumn((row) => [...new Set(row.paths.map(({ path }) => path))], page.path_titles),
      ...totalsColumns("registrations", "failures", "peak_bytes", "live", "register_ns"),
    ],
    detail: (row) => processFacts(row, page.path_titles),
    hiddenText: (row) => [row.pid, row.command, pairsText(row.settings, "="), pairsText(row.libraries, " ")].join("\n"),
  });
}

function regionsTable({ processes, totals, page: { regions: rows, texts, path_titles } }) {
  return rows.length > 0 && table({
    title: "Regions not released",
    subtitle: rows.length < totals.live && `the largest ${count(rows.length)} of ${count(totals.live)}`,
    rows, sortBy: "Size",
    columns: [
      { title: "Process", value: (row) => processes[row.process].label },
      { title: "Address", value: (row) => row.addr, style: "mono" },
      { title: "rkey", value: (row) => row.rkey, style: "mono" },
      pathColumn((row) => [row.path], path_titles),
      siteColumn((row) => texts[row.site]),
      numberColumn("Size", (row) => row.length, size),
    ],
    detail: (row) => facts([["device", row.device], ["lkey", h("code", row.lkey)], ["stack", h("code", texts[row.stack])]]),
    hiddenText: (row) => `${row.lkey} ${row.device ?? ""} ${texts[row.stack]}`,
  });
}
