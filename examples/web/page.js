// Lets the visitor draw, frames the drawing as Fashion-MNIST does, and shows the network's answer.
"use strict";

const classes = ["T-shirt", "Trousers", "Pullover", "Dress", "Coat",
                 "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"];
const side = 28, brush = 16;
const element = (id) => document.getElementById(id);
const drawing = element("drawing"), answer = element("answer");
const pen = drawing.getContext("2d");
const seen = element("seen").getContext("2d", { willReadFrequently: true });
const meters = classes.map((name) => {
  const row = element("chances").appendChild(document.createElement("label"));
  row.textContent = name;
  return row.appendChild(document.createElement("meter"));
});
let strokes = [];

function paint() {
  pen.reset();
  Object.assign(pen, { lineWidth: brush, lineCap: "round", lineJoin: "round",
                       strokeStyle: "#bbb", fillStyle: "#bbb" });
  for (const stroke of strokes) {
    pen.beginPath();
    for (const point of [stroke[0], ...stroke]) pen.lineTo(...point);
    pen.fill();
    pen.stroke();
  }
}

// The training pictures are centred, and their longer side fills the frame.
function frame() {
  const [[x, width], [y, height]] = [0, 1].map((axis) => {
    const all = strokes.flat().map((point) => point[axis]);
    const low = Math.min(...all), high = Math.max(...all);
    return [(low + high) / 2, high - low + brush];
  });
  const size = Math.max(width, height);
  seen.fillRect(0, 0, side, side);
  seen.imageSmoothingQuality = "high";
  seen.drawImage(drawing, x - size / 2, y - size / 2, size, size, 0, 0, side, side);
  const rgba = seen.getImageData(0, 0, side, side).data;
  return Float32Array.from({ length: side * side }, (_, i) => rgba[4 * i] / 255);
}

function clear() {
  strokes = [];
  paint();
  seen.fillRect(0, 0, side, side);
  for (const meter of meters) meter.value = 0;
  answer.textContent = "Draw something";
}

loadClassifier().then((net) => {
  const picture = net._picture() / 4;
  const add = (event) => {
    const inside = (place) => Math.max(0, Math.min(drawing.width, place));
    strokes.at(-1).push([inside(event.offsetX), inside(event.offsetY)]);
    paint();
    net.HEAPF32.set(frame(), picture);
    const start = net._classify() / 4;
    const chances = net.HEAPF32.slice(start, start + classes.length);
    meters.forEach((meter, i) => { meter.value = chances[i]; });
    answer.textContent = classes[chances.indexOf(Math.max(...chances))];
  };
  drawing.onpointerdown = (event) => {
    drawing.setPointerCapture(event.pointerId);
    strokes.push([]);
    add(event);
  };
  drawing.onpointermove = (event) => {
    if (drawing.hasPointerCapture(event.pointerId) && strokes.length) add(event);
  };
  element("clear").onclick = clear;
  clear();
}).catch((failure) => { answer.textContent = `The network could not start: ${failure}`; });
