"use strict";
const { functions, trees } = JSON.parse(document.getElementById("flames").textContent);
const ROW = 20, WHOLE = 1e6, THINNEST = 0.0015;

// unpack gives each frame its place, and the index at which its callees end.
function unpack(tree) {
  const frames = [], path = [];
  for (let i = 0; i < tree.frames.length; i += 3) {
    const [folders, short] = functions[tree.frames[i]], depth = tree.frames[i + 1], share = tree.frames[i + 2] / WHOLE;
    const caller = path[depth - 1], x = caller ? caller.next : 0;
    if (caller) caller.next += share;
    path[depth] = { name: folders + short, short, depth, share, caller, x, next: x, index: frames.length, end: 0 };
    frames.push(path[depth]);
    for (let d = 0; d <= depth; d++) path[d].end = frames.length;
  }
  return frames;
}

function cost(tree, share) {
  const percent = (100 * share).toFixed(1) + "%";
  if (!tree.unit) return percent;
  const units = tree.unit === "ns" ? ["ns", "µs", "ms", "s"] : ["B", "kB", "MB", "GB"];
  let value = tree.total * share, unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  return `${value.toPrecision(3)} ${units[unit]} per pod, ${percent}`;
}

// hue is the same for all functions of a package, and never the yellow of a match.
function hue(frame) {
  let hash = 0;
  for (const c of frame.short.split(".")[0]) hash = (hash * 31 + c.codePointAt(0)) % 9973;
  return 100 + hash % 280;
}

// matcher takes a query literally or as a regular expression, since Go names hold "(*".
function matcher(query) {
  if (!query) return () => false;
  let pattern = null;
  try { pattern = new RegExp(query, "i"); } catch { /* It still serves as text. */ }
  return frame => frame.depth > 0 && (frame.name.toLowerCase().includes(query.toLowerCase()) || !!pattern?.test(frame.name));
}

function flame(root) {
  const find = selector => root.querySelector(selector);
  const arm = find("select"), whole = find("[type=checkbox]"), search = find("[type=search]");
  const area = find(".frames"), status = find(".status"), found = find("output");
  let tree, frames, focus;

  function box(frame, left, width, matches) {
    const button = document.createElement("button");
    button.style.cssText = `left:${100 * left}%;width:${100 * width}%;top:${ROW * frame.depth}px;--hue:${hue(frame)}`;
    if (frame.depth === 0) button.style.setProperty("--saturation", "0%");
    button.title = `${frame.name}: ${cost(tree, frame.share)}`;
    button.textContent = width * area.clientWidth > 28 ? frame.short : "";
    button.tabIndex = button.textContent ? 0 : -1;
    button.classList.toggle("caller", frame.depth < focus.depth);
    button.classList.toggle("match", matches(frame));
    button.classList.toggle("focus", frame === focus);
    button.onpointerenter = button.onfocus = () => { status.textContent = button.title; };
    button.onclick = () => { focus = frame; draw(); find(".focus").focus(); };
    return button;
  }

  function draw() {
    const matches = matcher(search.value), boxes = [];
    let depth = 0, matched = 0;
    for (let frame = focus?.caller; frame; frame = frame.caller) boxes.unshift(box(frame, 0, 1, matches));
    for (const frame of focus ? frames.slice(focus.index, focus.end) : []) {
      if (frame.share < THINNEST * focus.share) continue;
      boxes.push(box(frame, (frame.x - focus.x) / focus.share, frame.share / focus.share, matches));
      depth = Math.max(depth, frame.depth + 1);
    }
    // A match inside another is counted once.
    for (let i = 0; i < frames.length; i = matches(frames[i]) ? frames[i].end : i + 1) {
      if (matches(frames[i])) matched += frames[i].share;
    }
    area.replaceChildren(...boxes);
    area.style.height = ROW * depth + "px";
    found.textContent = !search.value ? "" : matched ? "Matches: " + cost(tree, matched) : "No match";
    status.textContent = focus ? `${focus.name}: ${cost(tree, focus.share)}` : "The profile recorded nothing.";
  }

  function load() {
    const { own, process } = arm.selectedOptions[0].dataset;
    tree = trees[whole?.checked ? process : own];
    frames = unpack(tree);
    focus = frames[0];
    draw();
  }

  find(".controls").hidden = false;
  arm.onchange = load;
  if (whole) whole.onchange = load;
  search.oninput = draw;
  find(".controls button").onclick = load;
  load();
}

// A graph is drawn when its comparison is first unfolded.
function drawUnfolded() {
  for (const controls of document.querySelectorAll("details[open] .controls[hidden]")) flame(controls.parentElement);
}

function unfold(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

document.addEventListener("toggle", drawUnfolded, true);
document.addEventListener("click", event => unfold(event.target.closest("a")?.hash ?? ""));
addEventListener("hashchange", () => unfold(location.hash));
unfold(location.hash);
drawUnfolded();
