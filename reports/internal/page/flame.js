// ROW is a frame's height. A frame that is narrower than THINNEST is not drawn,
// unless it holds a match: that gets a mark of VISIBLE. All are in pixels.
const ROW = 20, THINNEST = 1, VISIBLE = 4;

// flameData gives what flames.go has packed. It is unpacked once, when a graph first needs it.
let unpacked;
function flameData() {
  if (!unpacked) {
    const bytes = Uint8Array.from(atob(document.getElementById("flames").dataset.packed), c => c.charCodeAt(0));
    unpacked = new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  }
  return unpacked;
}

function newFrame(name, short, caller) {
  const frame = { name, short, caller, depth: caller ? caller.depth + 1 : 0, self: 0, callees: new Map() };
  caller?.callees.set(name, frame);
  return frame;
}

// addTree adds a tree's costs, times a sign, to the frames under root.
function addTree(root, tree, functions, sign) {
  const path = [root];
  tree.depths.forEach((depth, i) => {
    if (depth > 0) {
      const [folders, short] = functions[tree.functions[i]];
      const caller = path[depth - 1];
      path[depth] = caller.callees.get(folders + short) ?? newFrame(folders + short, short, caller);
    }
    path[depth].self += sign * tree.costs[i];
  });
}

// sumUp gives each frame its total, with its callees, and its width. In a difference, savings count in the total and take no width.
function sumUp(frame) {
  frame.total = frame.self;
  frame.width = Math.max(frame.self, 0);
  for (const callee of frame.callees.values()) {
    sumUp(callee);
    frame.total += callee.total;
    frame.width += callee.width;
  }
}

// search marks the frames that match or hold a match, and returns the outermost matches, so that one inside another counts once.
function search(frame, matches) {
  const within = [...frame.callees.values()].flatMap(callee => search(callee, matches));
  frame.isMatch = matches(frame);
  frame.holdsMatch = frame.isMatch || within.length > 0;
  return frame.isMatch ? [frame] : within;
}

// matcher takes a query literally or as a regular expression, since Go names hold "(*".
function matcher(query) {
  if (!query) return () => false;
  let pattern = null;
  try { pattern = new RegExp(query, "i"); } catch { /* It still serves as text. */ }
  const text = query.toLowerCase();
  return frame => frame.depth > 0 && (frame.name.toLowerCase().includes(text) || !!pattern?.test(frame.name));
}

// callers lists the frames from the root down to a frame.
const callers = frame => frame ? [...callers(frame.caller), frame] : [];

// quantity writes a cost with three digits and its unit.
function quantity(cost, unit) {
  const units = unit === "ns" ? ["ns", "µs", "ms", "s"] : ["B", "kB", "MB", "GB"];
  let size = 0;
  while (cost >= 999.5 && size < units.length - 1) {
    cost /= 1000;
    size++;
  }
  return `${cost.toPrecision(3)} ${units[size]} per pod`;
}

// hue is the same for all functions of a package, and never the yellow of a match.
function hue(frame) {
  let hash = 0;
  for (const c of frame.short.split(".")[0]) hash = (hash * 31 + c.codePointAt(0)) % 9973;
  return 100 + hash % 280;
}

class FlameGraph {
  // zoom names the frames down to the one that the reader chose. It outlasts a change of arm.
  zoom = [];

  constructor(element, data) {
    this.data = data;
    this.find = selector => element.querySelector(selector);
    this.area = this.find(".frames");
    this.query = this.find("[type=search]");
    this.wholeProcess = this.find("[type=checkbox]");
    this.find("select").onchange = () => this.load();
    if (this.wholeProcess) this.wholeProcess.onchange = () => this.load();
    this.query.oninput = () => this.draw();
    this.find(".controls button").onclick = () => this.zoomTo(this.root);
    this.find(".controls").hidden = false;
    this.load();
  }

  load() {
    const chosen = this.find("select").selectedOptions[0].dataset;
    const [tree, less] = this.wholeProcess?.checked ? [chosen.process, chosen.lessProcess] : [chosen.own, chosen.lessOwn];
    this.unit = this.data.trees[tree].unit;
    this.isDifference = less !== undefined;
    this.root = newFrame("all", "all", null);
    addTree(this.root, this.data.trees[tree], this.data.functions, 1);
    if (this.isDifference) addTree(this.root, this.data.trees[less], this.data.functions, -1);
    sumUp(this.root);
    this.find(".difference").hidden = !this.isDifference;
    this.draw();
  }

  zoomTo(frame) {
    this.zoom = callers(frame).slice(1).map(step => step.name);
    this.draw();
  }

  // focus is the frame that is zoomed to, or its nearest caller that this graph has.
  focus() {
    let frame = this.root;
    for (const name of this.zoom) {
      if (!(frame.callees.get(name)?.width > 0)) break;
      frame = frame.callees.get(name);
    }
    return frame;
  }

  describe(cost) {
    if (this.isDifference) return (cost < 0 ? "−" : "+") + quantity(Math.abs(cost), this.unit);
    const percent = 100 * cost / this.root.total;
    const share = percent < 0.05 ? "under 0.1%" : percent.toFixed(1) + "%";
    return this.unit ? `${quantity(cost, this.unit)}, ${share}` : share;
  }

  draw() {
    const matches = search(this.root, matcher(this.query.value));
    const focus = this.focus();
    this.pixels = this.area.clientWidth;
    this.boxes = [];
    this.rows = 0;
    if (this.root.width > 0) {
      for (const caller of callers(focus.caller)) this.addBox(caller, 0, 1).classList.add("caller");
      this.addBoxes(focus, 0, 1).classList.add("focus");
    }
    this.area.replaceChildren(...this.boxes);
    this.area.style.height = ROW * this.rows + "px";
    this.find("output").textContent = this.query.value ? this.describeMatches(matches, focus) : "";
    const nothing = this.isDifference ? "The arm adds nothing." : "The profile recorded nothing.";
    this.find(".status").textContent = this.root.width > 0 ? `${focus.name}: ${this.describe(focus.total)}` : nothing;
  }

  describeMatches(matches, focus) {
    if (matches.length === 0) return "No match";
    const sentences = ["Matches: " + this.describe(matches.reduce((sum, frame) => sum + frame.total, 0))];
    if (this.area.querySelector(".hides-match")) sentences.push("Some are too small to see: click an outlined mark to zoom in");
    if (matches.some(frame => !callers(frame).includes(focus) && !callers(focus).includes(frame))) sentences.push("Some are outside the zoom");
    if (matches.some(frame => frame.width === 0)) sentences.push("Some are savings, which are not drawn");
    return sentences.join(". ") + ".";
  }

  // addBoxes draws a frame and its callees, at a place and a width that are fractions of the graph's. It returns the frame's box.
  addBoxes(frame, left, width) {
    const box = this.addBox(frame, left, width);
    for (const callee of [...frame.callees.values()].sort((a, b) => b.width - a.width)) {
      const share = width * callee.width / frame.width;
      const pixels = share * this.pixels;
      if (callee.holdsMatch && pixels > 0 && pixels < VISIBLE) {
        this.addBox(callee, Math.min(left, 1 - VISIBLE / this.pixels), VISIBLE / this.pixels).classList.add("hides-match");
      } else if (pixels >= THINNEST) {
        this.addBoxes(callee, left, share);
      }
      left += share;
    }
    return box;
  }

  addBox(frame, left, width) {
    const box = document.createElement("button");
    box.style.cssText = `left:${100 * left}%;width:${100 * width}%;top:${ROW * frame.depth}px;--hue:${hue(frame)}`;
    if (this.isDifference) {
      // A frame whose additions are offset by its savings is grey, as noise mostly is.
      box.style.setProperty("--hue", 15);
      box.style.setProperty("--saturation", 100 * Math.max(frame.total / frame.width, 0) + "%");
    } else if (frame.depth === 0) {
      box.style.setProperty("--saturation", "0%");
    }
    box.title = `${frame.name}: ${this.describe(frame.total)}`;
    box.textContent = width * this.pixels > 28 ? frame.short : "";
    box.tabIndex = box.textContent ? 0 : -1;
    box.classList.toggle("match", frame.isMatch);
    box.onpointerenter = box.onfocus = () => { this.find(".status").textContent = box.title; };
    box.onclick = () => {
      this.zoomTo(frame);
      this.find(".focus").focus();
    };
    this.boxes.push(box);
    this.rows = Math.max(this.rows, frame.depth + 1);
    return box;
  }
}

// A graph is drawn when it is first unfolded.
async function drawUnfolded() {
  for (const element of document.querySelectorAll(".flame:not(.started)")) {
    if (element.closest("details:not([open])") || element.classList.contains("started")) continue;
    element.classList.add("started");
    new FlameGraph(element, await flameData());
  }
}

document.addEventListener("toggle", drawUnfolded, true);
drawUnfolded();
