// The viewer. All panes look through one camera. An item's pictures are sheets: the whole image,
// perhaps reduced, and on top of it the exact pixels around the worst difference.
"use strict";

const byId = (id) => document.getElementById(id);
const numbers = (text) => text.split(" ").map(Number);
const LAYERS = ["golden", "result", "difference"];
const items = [...byId("items").children];
const camera = { x: 0, y: 0, scale: 1 };
let current = null;
let sheets = [];

async function loadSheet(element) {
  const [x, y, width, height, step] = numbers(element.dataset.view);
  const sheet = { x, y, width, height, step };
  for (const layer of LAYERS.filter((name) => element.dataset[name])) {
    sheet[layer] = new Image();
    await new Promise((done) => {
      sheet[layer].onload = done;
      sheet[layer].src = element.dataset[layer];
    });
  }
  return sheet;
}

function noteFor(item) {
  const { hint } = byId("note").dataset;
  if (sheets.length > 1) return `Only the dashed square shows exact pixels; ${hint}.`;
  if (sheets[0]?.step > 1) return "The pictures are reduced.";
  if (!sheets.length && item.dataset.worst && !item.matches(".passed"))
    return `The page has no room for more pictures; ${hint}.`;
  return "";
}

function listRegions(regions) {
  const options = regions.map((region) => new Option(region));
  byId("regions").replaceChildren(new Option("Changed regions", ""), ...options);
  byId("regions").disabled = !regions.length;
}

async function select(item) {
  current?.removeAttribute("aria-current");
  current = item;
  item.setAttribute("aria-current", "true");
  item.scrollIntoView({ block: "nearest" });
  const loaded = await Promise.all([...item.querySelectorAll("i")].map(loadSheet));
  if (item !== current) return;
  sheets = loaded;
  byId("name").textContent = item.querySelector("b").textContent;
  byId("finding").textContent = item.querySelector("span").textContent;
  byId("note").textContent = noteFor(item);
  byId("worst").disabled = !item.dataset.worst;
  listRegions(item.dataset.regions?.split(" ") ?? []);
  byId("viewer").hidden = !sheets.length;
  if (sheets.length) fit();
}

// Draws a layer between two fractions of the canvas's width.
function drawLayer(context, layer, from, to) {
  const { width, height } = context.canvas;
  const scale = camera.scale * devicePixelRatio;
  context.save();
  context.beginPath();
  context.rect(Math.round(from * width), 0, Math.round((to - from) * width), height);
  context.clip();
  context.translate(width / 2 - camera.x * scale, height / 2 - camera.y * scale);
  context.scale(scale, scale);
  context.lineWidth = devicePixelRatio / scale;
  for (const sheet of sheets.filter((each) => each[layer])) {
    const picture = sheet[layer];
    const area = [sheet.x, sheet.y, picture.width * sheet.step, picture.height * sheet.step];
    const isCloseUp = sheet !== sheets[0];
    // From afar, the reduced picture marks a difference more boldly than the exact one.
    if (!isCloseUp || camera.scale >= 1) {
      context.imageSmoothingEnabled = scale * sheet.step < 1;
      context.clearRect(...area);
      context.drawImage(picture, ...area);
    }
    if (isCloseUp) {
      context.setLineDash([4 * context.lineWidth]);
      context.strokeRect(...area);
    }
  }
  context.restore();
}

function clearedContext(id) {
  const canvas = byId(id);
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  return canvas.getContext("2d");
}

function draw() {
  byId("zoom").value = Math.log2(camera.scale);
  byId("scale").textContent = `${Math.round(camera.scale * 100)}%`;
  for (const layer of LAYERS) drawLayer(clearedContext(layer), layer, 0, 1);
  const context = clearedContext("split");
  const divider = byId("slider").value / 100;
  drawLayer(context, "golden", 0, divider);
  drawLayer(context, "result", divider, 1);
  context.fillStyle = "#48f";
  context.fillRect(divider * context.canvas.width - 1, 0, 2, context.canvas.height);
}

function look(x, y, scale) {
  Object.assign(camera, { x, y, scale });
  draw();
}

function fit() {
  const { width, height } = sheets[0];
  const { clientWidth, clientHeight } = byId("golden");
  look(width / 2, height / 2, Math.min(clientWidth / width, clientHeight / height));
}

// Keeps the pixel under the pointer where it is.
function zoomAtPointer(event) {
  event.preventDefault();
  const { min, max } = byId("zoom");
  const wanted = Math.log2(camera.scale) - Math.sign(event.deltaY) / 3;
  const scale = 2 ** Math.max(min, Math.min(max, wanted));
  const shift = 1 / camera.scale - 1 / scale;
  look(
    camera.x + (event.offsetX - event.target.clientWidth / 2) * shift,
    camera.y + (event.offsetY - event.target.clientHeight / 2) * shift,
    scale,
  );
}

for (const canvas of document.querySelectorAll("canvas")) {
  let last = null;
  canvas.addEventListener("wheel", zoomAtPointer, { passive: false });
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    last = event;
  };
  canvas.onlostpointercapture = () => (last = null);
  canvas.onpointermove = (event) => {
    if (!last) return;
    const { x, y, scale } = camera;
    look(x - (event.x - last.x) / scale, y - (event.y - last.y) / scale, scale);
    last = event;
  };
}

byId("fit").onclick = fit;
byId("actual").onclick = () => look(camera.x, camera.y, 1);
byId("worst").onclick = () => {
  const [x, y] = numbers(current.dataset.worst);
  look(x + 0.5, y + 0.5, Math.max(camera.scale, 16));
};
byId("regions").onchange = (event) => {
  if (!event.target.value) return fit();
  const [x, y, width, height] = event.target.value.split(",").map(Number);
  const { clientWidth, clientHeight } = byId("golden");
  const margin = 40;
  const scale = Math.min(clientWidth / (width + margin), clientHeight / (height + margin));
  look(x + width / 2, y + height / 2, scale);
};
byId("zoom").oninput = (event) => look(camera.x, camera.y, 2 ** event.target.value);
byId("slider").oninput = draw;
window.onresize = draw;

byId("items").onclick = (event) => {
  const item = event.target.closest("li");
  if (item) select(item);
};
byId("search").oninput = (event) => {
  const wanted = event.target.value.toLowerCase();
  for (const item of items) {
    const text = `${item.className} ${item.children[0].textContent} ${item.children[1].textContent}`;
    item.hidden = !text.toLowerCase().includes(wanted);
  }
};
document.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.target.matches("[type=range], select")) return;
  event.preventDefault();
  const shown = items.filter((item) => !item.hidden);
  const next = shown[shown.indexOf(current) + step];
  if (next) select(next);
};

if (items.length) select(items[0]);
