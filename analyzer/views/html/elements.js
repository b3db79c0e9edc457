// What every part of the page is built from. Trace text only ever becomes text nodes.

function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}

// h("td.number", …) makes <td class="number">. Children may be nested lists, or null or false.
function h(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  return fill(node, children);
}

function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// The security policy forbids style attributes, but not this.
function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(name, value);
  return node;
}

function button(spec, label, onclick) {
  return Object.assign(h(`button${spec}`, label), { type: "button", onclick });
}

// A row of buttons of which one is pressed. Calls `onChoose` for the first at once.
function choice(options, onChoose) {
  const buttons = options.map((option) =>
    button("", option.title, () => {
      buttons.forEach((b, i) => b.setAttribute("aria-pressed", options[i] === option));
      onChoose(option);
    }));
  buttons[0].onclick();
  return h("div.choice", buttons);
}

// `onSearch` gets a test that passes text with all of the typed words, in any case.
function searchBox(label, onSearch) {
  const box = withAttributes(h("input"), { type: "search", placeholder: label, "aria-label": label });
  box.oninput = () => {
    const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
    onSearch(words.length ? (text) => words.every((w) => text.toLowerCase().includes(w)) : null);
  };
  return box;
}

function card(title, subtitle, controls, ...body) {
  return h("div.card", h("div.bar", h("h2", title, h("small", subtitle)), controls), body);
}

// A definition list of the [term, value] pairs that have a value.
function facts(pairs) {
  const stated = pairs.filter(([, value]) => value || value === 0);
  return h("dl", stated.map(([term, value]) => [h("dt", term), h("dd", value)]));
}

// A stack of the JSON report, innermost frame first.
function stackList(frames) {
  const lastPart = (path) => path?.slice(path.lastIndexOf("/") + 1);
  return frames.length > 0 && h("ol.stack", frames.map(({ module, offset, function: name, file, line }) =>
    h("li", name ?? `${module ? `${lastPart(module)}+` : ""}0x${offset.toString(16)}`,
      h("span", file && line && ` at ${file}:${line}`, name && module && ` in ${lastPart(module)}`))));
}

// Shows what `describe(event)` returns beside the pointer.
function addTip(node, describe) {
  const tip = document.getElementById("tip");
  node.onpointerleave = () => (tip.hidden = true);
  node.onpointermove = (event) => {
    const content = describe(event);
    tip.hidden = !content;
    const { width, height } = fill(styled(tip, { left: 0 }), content).getBoundingClientRect();
    const beside = (at, size, room) => `${at + size + 32 < room ? at + 14 : Math.max(0, at - size - 14)}px`;
    styled(tip, {
      left: beside(event.clientX, width, innerWidth),
      top: beside(event.clientY, height, innerHeight),
    });
  };
}

// Three significant digits in the largest unit that fits, as in the terminal.
function inUnits(units) {
  return (value) => {
    const [name, factor] = units.findLast(([, f]) => value >= f) ?? units[0];
    const scaled = value / factor;
    return `${+scaled.toFixed(scaled >= 100 ? 0 : scaled >= 10 ? 1 : 2)} ${name}`;
  };
}

const size = inUnits(["B", "KiB", "MiB", "GiB", "TiB", "PiB"].map((name, i) => [name, 1024 ** i]));
const duration = inUnits([["ns", 1], ["µs", 1e3], ["ms", 1e6], ["s", 1e9], ["min", 6e10], ["h", 36e11]]);
const count = new Intl.NumberFormat("en-US").format;
const counted = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;
