// Names and labels only ever become text nodes. Images are addressed by their keys.

const QUEUES = { links: "Links", labels: "Suspect labels", odd: "Odd images", unlabelled: "Unlabelled", grid: "Grid" };
const SVG = new Set(["svg", "g", "image", "polygon", "circle", "text"]);
const SIDE = 1200, TILE = 240, AHEAD = 3;
const $ = id => document.getElementById(id);

let state, queue, items = [], total = 0, at = 0, selected = new Set(), keys = {}, zoom;
let loads = 0, saving = Promise.resolve(), effectTimer;
const history = [];

function el(tag, attributes = {}, ...children) {
  const node = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

async function ask(path, body) {
  let response;
  try {
    response = await fetch(path, body && { method: "POST", body: JSON.stringify(body), keepalive: JSON.stringify(body).length < 9000 });
  } catch {
    throw new Error("The server has stopped. Earlier decisions are saved. Start `dl-split review` again, and open its new address.");
  }
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).error ?? `The server refused (${response.status}).`);
  return response.json();
}

function complain(message) {
  $("problem").textContent = message;
  $("problem").hidden = !message;
}

// Requests that change something, or depend on a change, go out one after another.
function inTurn(work, prefix = "") {
  return saving = saving.then(work).catch(error => complain(prefix + error.message));
}

// ---- Loading

function showState(fresh) {
  state = fresh;
  $("name").textContent = state.name;
  $("saved").textContent = `Decisions are saved at once in ${state.file}`;
  $("classes").replaceChildren(...state.classes.map(name => el("option", { value: name })));
  $("tabs").replaceChildren(...Object.entries(QUEUES).map(([name, title]) => el(
    "button", { "aria-current": name === queue && "true", "data-queue": name, onclick: () => open(name) },
    name in state.counts ? `${title} · ${state.counts[name].toLocaleString("en")}` : title,
  )));
}

function open(name, key) {
  const own = ++loads;
  queue = name, items = [], selected = new Set();
  window.history.replaceState(null, "", `#${name}`);
  $("filter").hidden = name !== "grid";
  showState(state);
  $("stage").replaceChildren(el("p", {}, "Loading…"));
  return inTurn(async () => {
    const page = await ask(pageOf(0));
    if (own !== loads) return;
    ({ items, total } = page);
    at = Math.max(0, items.findIndex(item => idOf(item) === key));
    draw();
  });
}

const pageOf = start => `queue/${queue}?${new URLSearchParams({ start, where: $("where").value })}`;
const idOf = item => item.images.slice(0, queue === "links" ? 2 : 1).map(image => image.key).join();

function loadMore() {
  const own = loads;
  inTurn(async () => {
    if (own !== loads || items.length >= total || (queue !== "grid" && items.length - at > 10)) return;
    const page = await ask(pageOf(items.length)), known = new Set([...items.map(idOf), ...history.map(step => step.id)]);
    if (own !== loads) return;
    const wasEmpty = !items.length, more = page.items.filter(item => queue === "grid" || !known.has(idOf(item)));
    items.push(...more);
    if (queue === "grid") $("stage").append(...more.map((item, n) => tile(item, items.length - more.length + n)));
    else if (wasEmpty && more.length) draw();
  });
}

function showEffect(apply) {
  clearTimeout(effectTimer);
  if (!state.has_split) return $("effect").textContent = "The next `dl-split split` uses them.";
  const show = async () => {
    const effect = await ask("effect", apply && {});
    const sizes = ["train", "val", "test"].map((name, n) => `${effect.sizes[n].toLocaleString("en")} ${name}`).join(", ");
    const opening = effect.pending ? "Would change: " : apply && effect.lines.length ? "Applied: " : "The split is up to date";
    $("effect").textContent = `${opening}${effect.lines.join(", ")} (${sizes})`;
    $("apply").hidden = !effect.pending;
  };
  if (apply) inTurn(async () => { await show(); showState(await ask("state")); complain(""); }, "Not applied. ").then(() => open(queue));
  else effectTimer = setTimeout(() => show().catch(error => $("effect").textContent = error.message), 600);
}

// ---- Deciding

// The next item shows at once. If the decision cannot be saved, its item comes back.
function decide(kind, value = "") {
  const own = loads, place = at, item = items[at];
  const chosen = queue === "grid" ? (selected.size ? [...selected] : [at]).map(n => items[n]?.images[0]) : item?.images.slice(0, queue === "links" ? 2 : 1);
  if (!chosen?.[0]) return;
  const step = { queue, id: idOf(item) };
  history.push(step);
  if (queue !== "grid") {
    items.splice(at, 1), total--;
    at = Math.max(0, Math.min(at, items.length - 1));
    draw();
  }
  inTurn(async () => {
    try {
      showState(await ask("decide", { kind, value, keys: chosen.map(image => image.key) }));
    } catch (error) {
      history.splice(history.indexOf(step), 1);
      if (own === loads && queue !== "grid") items.splice(at = Math.min(place, items.length), 0, item), total++, draw();
      throw error;
    }
    complain("");
    showEffect();
    if (own === loads && queue === "grid") {
      for (const image of chosen) kind === "label" ? image.label = value : image.excluded = true;
      selected = new Set();
      draw();
    }
  }, "Not saved. ");
}

function undo() {
  inTurn(async () => {
    if (!state.undoable) return;
    showState(await ask("undo", {}));
    const step = history.pop();
    showEffect();
    open(step?.queue ?? queue, step?.id);
  }, "Not undone. ");
}

// ---- Drawing

const urlOf = (image, side) => `image/${image.key}${side ? `?side=${side}` : ""}`;
const pairs = flat => flat.map((n, i) => n + (i % 2 ? " " : ",")).join("");

function caption(image) {
  const facts = [image.label || "unlabelled", image.excluded ? "excluded" : image.split].filter(Boolean).join(" · ");
  return el("figcaption", {}, el("strong", {}, facts), el("span", { class: "soft", title: image.path }, el("bdi", { dir: "ltr" }, image.path)));
}

// The picture with its masks and objects. `over` is drawn in a frame that spans -1 to 1.
function picture(image, side, ...over) {
  const [width, height] = image.size, whole = { width, height, preserveAspectRatio: "none" };
  const drawn = el("g", { class: "drawn" }, Array.from({ length: image.masks }, (_, n) => el("image", { ...whole, href: `image/${image.key}/${n}` })));
  if (image.annotated) (image.outlines ??= ask(`outlines/${image.key}`).catch(() => [])).then(objects => {
    const size = Math.max(width, height) / 45, scaled = part => part.map((n, i) => n * image.size[i % 2]);
    for (const { label, parts, points } of objects) {
      const [x, y] = scaled(parts[0]);
      drawn.append(
        ...parts.map(part => el("polygon", { points: pairs(scaled(part)) })),
        ...points.map(scaled).map(([cx, cy]) => el("circle", { cx, cy, r: size / 4 })),
        el("text", { x, y: Math.max(y - size / 4, size), "font-size": size }, label),
      );
    }
  });
  const framed = el("svg", { ...whole, viewBox: "-1 -1 2 2" }, over);
  return el("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": image.path }, el("image", { ...whole, href: urlOf(image, side) }), drawn, framed);
}

const figure = (image, ...over) => el("figure", { onclick: () => enlarge(image) }, picture(image, SIDE, ...over), caption(image));

function linkView({ images, shared, back }) {
  const outline = n => shared && el("polygon", { points: pairs(shared[n]) });
  const second = { x: -1, y: -1, width: 2, height: 2, preserveAspectRatio: "none", href: urlOf(images[1], SIDE) };
  const blink = el("image", { ...second, class: "blink", transform: back ? `matrix(${back.join(" ")})` : false });
  const words = el("figcaption", {}, el("strong", {}, "Aligned"), el("span", {}, "The second blinks over the first"));
  return [...images.map((image, n) => figure(image, outline(n))), el("figure", { class: "plain" }, picture(images[0], SIDE, blink), words)];
}

function tile({ images: [image] }, n) {
  const onclick = event => {
    const [low, high] = [Math.min(at, n), Math.max(at, n)];
    if (event.shiftKey) for (let one = low; one <= high; one++) selected.add(one);
    else toggle(n);
    go(n - at);
  };
  const attributes = { role: "option", class: image.excluded && "excluded", onclick, ondblclick: () => enlarge(image) };
  return el("figure", attributes, el("img", { src: urlOf(image, TILE), alt: "", loading: "lazy" }), caption(image));
}

function markTiles() {
  [...$("stage").children].forEach((node, n) => {
    node.setAttribute("aria-selected", selected.has(n));
    node.classList.toggle("here", n === at);
  });
  $("stage").children[at]?.scrollIntoView({ block: "nearest" });
  $("about").textContent = `${total.toLocaleString("en")} images, ${selected.size} selected`;
}

const toggle = n => selected.delete(n) || selected.add(n);

function go(step) {
  at = Math.max(0, Math.min(items.length - 1, at + step));
  queue === "grid" ? markTiles() : draw();
}

function draw() {
  const item = items[at], stage = $("stage");
  stage.className = queue === "grid" && item ? "grid" : "";
  stage.role = stage.className ? "listbox" : null;
  stage.ariaMultiSelectable = stage.className ? "true" : null;
  $("about").textContent = item ? `${at + 1} of ${total.toLocaleString("en")}${item.why && " · "}${item.why}` : "";
  if (!item) stage.replaceChildren(el("p", {}, total ? "Loading…" : "Nothing here."));
  else if (queue === "grid") stage.replaceChildren(...items.map(tile)), markTiles();
  else if (queue === "links") stage.replaceChildren(...linkView(item));
  else stage.replaceChildren(figure(item.images[0]), ...item.images[1] ? [el("aside", {}, item.images.slice(1).map(image => figure(image)))] : []);
  if (queue !== "grid") {
    for (const image of items.slice(at + 1, at + 1 + AHEAD).flatMap(next => next.images)) new Image().src = urlOf(image, SIDE);
    loadMore();
  }
  showActions(item);
}

function showActions(item) {
  const actions = [], label = item?.images[0].label;
  if (item && queue === "links") actions.push(["s", "Same", () => decide("link")], ["d", "Different", () => decide("unlink")]);
  else if (item) {
    if (item.suggested) actions.push(["a", `Accept ${item.suggested}`, () => decide("label", item.suggested)]);
    if (label && queue !== "grid") actions.push(["k", `Keep ${label}`, () => decide("label", label)]);
    state.classes.slice(0, 9).forEach((name, n) => actions.push([`${n + 1}`, name, () => decide("label", name.replace(/[\\|]/g, "\\$&"))]));
    actions.push(["x", "Exclude", () => decide("exclude", queue === "odd" ? item.why : "")]);
  }
  if (item && queue === "grid") actions.push([" ", "Select", () => { toggle(at); markTiles(); }], ["e", "Select all shown", () => { selected = new Set(selected.size < items.length ? items.keys() : []); markTiles(); }]);
  else if (item) actions.push(["arrowleft", "Back", () => go(-1)], ["arrowright", "Skip", () => go(1)]);
  if (item) actions.push(["z", "Zoom", () => enlarge(items[at].images[0])]);
  actions.push(["u", "Undo", undo]);
  keys = Object.fromEntries(actions.map(([key, , act]) => [key, act]));
  const names = { " ": "Space", arrowleft: "←", arrowright: "→" };
  $("buttons").replaceChildren(...actions.map(([key, title, onclick]) => el("button", { onclick }, `${title} `, el("kbd", {}, names[key] ?? key.toUpperCase()))));
  $("typed").hidden = !item || queue === "links";
}

// ---- The original

function enlarge(image) {
  zoom = { image, scale: 1 };
  $("pane").replaceChildren(picture(image, 0));
  $("original").showModal();
  $("pane").focus();
  scaleTo(fitting());
}

const fitting = () => Math.min($("pane").clientWidth / zoom.image.size[0], $("pane").clientHeight / zoom.image.size[1]);

// The point under the pointer, or in the middle, stays where it is.
function scaleTo(scale, event) {
  const pane = $("pane"), svg = pane.firstChild, frame = pane.getBoundingClientRect(), before = svg.getBoundingClientRect();
  const x = event?.clientX ?? frame.left + frame.width / 2, y = event?.clientY ?? frame.top + frame.height / 2;
  zoom.scale = Math.max(Math.min(fitting(), 1) / 2, Math.min(scale, 32));
  const [width, height] = zoom.image.size.map(side => Math.floor(side * zoom.scale));
  svg.setAttribute("width", width), svg.setAttribute("height", height);
  pane.classList.toggle("sharp", zoom.scale >= 3);
  pane.scrollTo((x - before.left) / before.width * width - (x - frame.left), (y - before.top) / before.height * height - (y - frame.top));
  $("zoomed").textContent = `${zoom.image.path} · ${zoom.image.size.join(" × ")} · ${Math.round(100 * zoom.scale)}%`;
}

$("pane").addEventListener("wheel", event => { event.preventDefault(); scaleTo(zoom.scale * 0.998 ** event.deltaY, event); }, { passive: false });
$("pane").onpointermove = event => event.buttons && $("pane").scrollBy(-event.movementX, -event.movementY);

// ---- The keyboard

function nextQueue(step) {
  const names = Object.keys(QUEUES);
  open(names[(names.indexOf(queue) + step + names.length) % names.length]);
}

function keysNow() {
  const outlines = () => document.body.classList.toggle("plain"), closer = () => scaleTo(zoom.scale * 1.5);
  if ($("original").open) return { "+": closer, "=": closer, "-": () => scaleTo(zoom.scale / 1.5), 0: () => scaleTo(fitting()), 1: () => scaleTo(1), o: outlines, z: () => $("original").close() };
  const across = () => getComputedStyle($("stage")).gridTemplateColumns.split(" ").length;
  const inGrid = { arrowleft: () => go(-1), arrowright: () => go(1), arrowup: () => go(-across()), arrowdown: () => go(across()), "/": () => $("where").focus() };
  return { ...queue === "grid" && inGrid, ...keys, "[": () => nextQueue(-1), "]": () => nextQueue(1), l: () => $("label").focus(), o: outlines, p: () => $("apply").hidden || showEffect(true) };
}

document.onkeydown = event => {
  if (event.target.tagName === "INPUT") return void (event.key === "Escape" && event.target.blur());
  // AltGr types the brackets on many keyboards, and counts as Ctrl and Alt together.
  if (event.metaKey || event.ctrlKey !== event.altKey || (event.repeat && !event.key.startsWith("Arrow"))) return;
  const act = keysNow()[event.key.toLowerCase()];
  if (act) event.preventDefault(), act();
};
$("apply").onclick = () => showEffect(true);
$("stage").onscroll = ({ target }) => target.scrollTop + 2 * target.clientHeight > target.scrollHeight && loadMore();
$("filter").onsubmit = event => { event.preventDefault(); complain(""); $("where").blur(); open("grid"); };
$("typed").onsubmit = event => {
  event.preventDefault();
  if ($("label").value.trim()) decide("label", $("label").value);
  $("label").value = "";
  $("label").blur();
};

inTurn(async () => {
  state = await ask("state");
  const named = location.hash.slice(1);
  open(Object.hasOwn(QUEUES, named) ? named : Object.keys(QUEUES).find(name => state.counts[name] ?? true));
  showEffect();
});
