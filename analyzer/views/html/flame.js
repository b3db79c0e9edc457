// Call stacks as a flame graph, outermost frame on top.

const FLAME_ROW = 22;
const NARROWEST = 0.002; // of the width; narrower boxes wait for a zoom
const MODULE_HUES = [215, 160, 35, 275, 340, 190, 85, 15];

const FLAME_WEIGHTS = [
  { title: "Bytes", index: 0, format: size },
  { title: "Count", index: 1, format: count },
  { title: "Time", index: 2, format: duration },
];

function flameTree(rows, texts, index) {
  const nodes = [];
  for (const [place, name, module, ...weights] of rows) {
    const node = { parent: nodes[place], name: texts[name], module: texts[module], weight: weights[index], children: [] };
    node.parent?.children.push(node);
    nodes.push(node);
  }
  return nodes[0];
}

// The boxes to draw when `focus` fills the width: its callers above it, its callees below.
function flameBoxes(focus) {
  const boxes = [];
  const place = (node, start, depth) => {
    const width = node.weight / focus.weight;
    if (!(width >= NARROWEST)) return;
    boxes.push({ node, start, width, depth });
    for (const child of node.children.sort((a, b) => b.weight - a.weight)) {
      place(child, start, depth + 1);
      start += child.weight / focus.weight;
    }
  };
  const callers = [];
  for (let node = focus.parent; node; node = node.parent) callers.unshift(node);
  callers.forEach((node, depth) => boxes.push({ node, start: 0, width: 1, depth, isCaller: true }));
  place(focus, 0, callers.length);
  return boxes;
}

function flameCard(profile, texts) {
  const graph = h("div.flame");
  const legend = h("div.legend");
  const hues = new Map();
  let root, focus, format, matches;

  function tinted(node, module) {
    if (!hues.has(module)) hues.set(module, MODULE_HUES[hues.size % MODULE_HUES.length]);
    return styled(node, { "--hue": hues.get(module) });
  }

  function drawBox({ node, start, width, depth, isCaller }) {
    const dim = matches ? !matches(`${node.name} ${node.module}`) : isCaller;
    const box = button(`${node.module ? "" : ".plain"}${dim ? ".dim" : ""}`, width > 0.025 && node.name, () => {
      focus = node;
      draw();
    });
    box.node = node;
    box.ariaLabel = node.name;
    styled(box, { left: `${start * 100}%`, width: `${width * 100}%`, top: `${depth * FLAME_ROW}px` });
    return node.module ? tinted(box, node.module) : box;
  }

  function draw() {
    const boxes = flameBoxes(focus);
    const rows = boxes.reduce((most, box) => Math.max(most, box.depth + 1), 1);
    const modules = new Set(boxes.map((box) => box.node.module).filter(Boolean));
    fill(styled(graph, { height: `${rows * FLAME_ROW}px` }), boxes.length ? boxes.map(drawBox) : h("p.muted", "None."));
    fill(legend, [...modules].map((module) => h("span", tinted(h("i.swatch.module"), module), module)));
  }

  addTip(graph, ({ target: { node } }) => node && [
    h("b.mono", node.name),
    h("p.muted", node.module),
    `${format(node.weight)}, ${((100 * node.weight) / root.weight).toFixed(1)}% of all`,
  ]);
  const measure = choice(FLAME_WEIGHTS, (chosen) => {
    focus = root = flameTree(profile.nodes, texts, chosen.index);
    format = chosen.format;
    draw();
  });
  const search = searchBox("Highlight", (test) => {
    matches = test;
    draw();
  });
  const hint = ["click a frame to zoom", profile.left_out > 0 && "; --all adds the thinnest"];
  return card("Where memory is registered", hint, [measure, search], graph, legend);
}
