// A sortable, searchable table that draws only the rows asked for, however many it holds.

const FIRST_ROWS = 12;
const MORE_ROWS = 200;
const collator = new Intl.Collator("en", { numeric: true });

// A column is {title, value(row), show(value, row), style}; the style "number" sorts downwards first.
function numberColumn(title, value, format = count) {
  return { title, value, style: "number", show: (v) => (v ? format(v) : h("span.muted", "–")) };
}

function tableRow(row, columns, detail) {
  const line = h("tr", columns.map(({ value, show = (v) => v, style = "text" }) =>
    h(`td.${style}`, show(value(row), row))));
  if (!detail) return line;

  withAttributes(line, { tabindex: 0, "aria-expanded": false });
  line.onkeydown = (event) => event.key === "Enter" && line.click();
  line.onclick = () => {
    const wasOpen = line.getAttribute("aria-expanded") === "true";
    line.setAttribute("aria-expanded", !wasOpen);
    if (wasOpen) line.nextSibling.remove();
    else line.after(h("tr.detail", withAttributes(h("td", detail(row)), { colspan: columns.length })));
  };
  return line;
}

// `detail(row)` is what a click on a row unfolds; `hiddenText(row)` lets a search find it.
// The returned card has a method `only(row)`, which shows that one row, unfolded.
function table({ title, subtitle, rows, columns, sortBy, detail, hiddenText = () => "" }) {
  const body = h("tbody");
  const foot = h("p.more");
  let sorted = rows;
  let matches = null;
  let limit = FIRST_ROWS;
  let texts;

  function draw() {
    const found = matches ? sorted.filter(matches) : sorted;
    fill(body, found.slice(0, limit).map((row) => tableRow(row, columns, detail)));
    foot.hidden = !matches && found.length <= limit;
    fill(foot, `${count(body.rows.length)} of ${count(found.length)}`, matches && " that match",
      found.length > limit && button(".link", "Show more", () => { limit += MORE_ROWS; draw(); }),
      matches && button(".link", "Clear", () => { search.value = ""; search.oninput(); }));
  }

  function sort(index) {
    const { value, style } = columns[index];
    const order = heads[index].getAttribute("aria-sort");
    const down = order ? order === "ascending" : style === "number";
    const compare = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a ?? "", b ?? ""));
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[index].setAttribute("aria-sort", down ? "descending" : "ascending");
    sorted = rows.map((row) => [value(row), row])
      .sort(([a], [b]) => (down ? compare(b, a) : compare(a, b)))
      .map(([, row]) => row);
    draw();
  }

  const textOf = (row) =>
    [...columns.filter((c) => c.style !== "number").map((c) => c.value(row)), hiddenText(row)].join("\n");
  const heads = columns.map((column, i) =>
    h(column.style === "number" ? "th.number" : "th", button("", column.title, () => sort(i))));
  const search = searchBox("Search", (test) => {
    texts ??= new Map(rows.map((row) => [row, textOf(row)]));
    matches = test && ((row) => test(texts.get(row)));
    limit = FIRST_ROWS;
    draw();
  });
  const whole = card(title, subtitle, search,
    h("div.scroll", h("table", h("thead", h("tr", heads)), body)), foot);

  whole.only = (wanted) => {
    search.value = "";
    matches = (row) => row === wanted;
    draw();
    body.firstChild.click();
    whole.scrollIntoView();
  };
  if (sortBy) sort(columns.findIndex((column) => column.title === sortBy));
  else draw();
  return whole;
}
