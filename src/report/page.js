// Draws the buckets in #data. Text from the data reaches the page only through textContent and fillText.
"use strict";
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const styles = getComputedStyle(document.documentElement);
const colour = Object.fromEntries(
  ["ink", "muted", "grid", "line", "alarm", "event", "band", "page"].map((name) => [name, styles.getPropertyValue(`--${name}`)]),
);
const LEFT = 130, RIGHT = 64, AXIS = 20, HEAT_ROW = 15, OPEN_TRACES = 3;
const count = data.places.length;
const panels = [];
let view = [0, count];

const digits = (value, precision = 4) => {
  const short = Number(value.toPrecision(precision));
  return Math.abs(short) >= 1e9 ? short.toExponential() : String(short);
};
const range = ([low, high], show) => (low === null ? "no value" : low === high ? show(low) : `${show(low)} to ${show(high)}`);
const inView = (list) => list.slice(...view);
const extremes = (spans) => inView(spans).flat().filter((value) => value !== null);

// A canvas, cleared, with the scale and the strokes that every chart uses.
function frame({ canvas, height }) {
  const width = canvas.clientWidth, ratio = devicePixelRatio, pen = canvas.getContext("2d");
  [canvas.width, canvas.height, canvas.style.height] = [width * ratio, height * ratio, `${height}px`];
  pen.scale(ratio, ratio);
  [pen.font, pen.textBaseline] = ["11.5px system-ui, sans-serif", "middle"];
  const right = width - RIGHT, x = (bucket) => LEFT + ((bucket - view[0]) / (view[1] - view[0])) * (right - LEFT);
  const box = (fill, ...place) => ((pen.fillStyle = fill), pen.fillRect(...place));
  const text = (words, at, y, align, fill = colour.muted) => {
    [pen.textAlign, pen.fillStyle] = [align, fill];
    pen.fillText(words, at, y);
  };
  const name = (words, y, fill) => {
    let short = [...words].slice(0, 40);
    while (pen.measureText(short.join("")).width > LEFT - 22) short.pop();
    text(short.join("") + (short.join("") === words ? "" : "…"), LEFT - 8, y, "right", fill);
  };
  // Buckets that share a pixel form one column, so that the narrowest alarm still gets a whole pixel.
  const columns = [];
  for (let bucket = view[0]; bucket < view[1]; bucket++) {
    const left = Math.floor(x(bucket));
    if (columns.at(-1)?.left !== left) columns.push({ left, from: bucket });
    Object.assign(columns.at(-1), { to: bucket + 1, width: Math.max(1, Math.floor(x(bucket + 1)) - left) });
  }
  const most = (list, { from, to }) => Math.max(...list.slice(from, to));
  const shade = (top, bottom) => {
    for (const column of columns) if (most(data.events, column)) box(colour.event, column.left, top, column.width, bottom - top);
  };
  // Each column from its lowest to its highest value, stretched to meet the one before. `paint` takes its two ends.
  const series = (spans, y, paint) => {
    let before = null;
    for (const column of columns) {
      const ends = spans.slice(column.from, column.to).flat().filter((value) => value !== null).map(y);
      const own = ends.length ? [Math.min(...ends), Math.max(...ends)] : null;
      if (own && before) paint({ ...column, width: 1 }, Math.min(own[0], before[1]), Math.max(own[1], before[0]));
      if (own) paint(column, ...own);
      before = own;
    }
  };
  const axis = () => {
    const label = (bucket) => (data.places[bucket].time ?? data.places[bucket].row.toLocaleString("en")).slice(0, 32);
    const room = pen.measureText(label(view[1] - 1)).width + 70;
    const step = Math.ceil((view[1] - view[0]) / Math.max(1, Math.min(8, Math.floor((right - LEFT) / room))));
    for (let bucket = view[0]; bucket < view[1]; bucket += step) {
      box(colour.muted, Math.floor(x(bucket)), height - AXIS, 1, 4);
      text(label(bucket), x(bucket), height - 8, "center");
    }
  };
  return { right, x, box, text, name, columns, most, shade, series, axis };
}

function controlChart({ right, box, text, columns, most, shade, series, axis }, height) {
  const scores = extremes(data.scores), bottom = height - AXIS;
  const low = Math.log10(Math.max(1e-3 * data.limit, Math.min(data.limit / 4, ...scores)));
  const high = Math.log10(Math.max(3 * data.limit, ...scores));
  const y = (score) => Math.round(bottom - 2 - (Math.max(0, Math.log10(score) - low) / (high - low)) * (bottom - 16));
  shade(0, bottom);
  for (let power = Math.ceil(low); power <= high; power += Math.ceil((high - low) / 8)) {
    box(colour.grid, LEFT, y(10 ** power), right - LEFT, 1);
    text(digits(10 ** power), LEFT - 8, y(10 ** power), "right");
  }
  const limit = y(data.limit);
  series(data.scores, y, ({ left, width }, top, end) => {
    box(colour.line, left, top, width, end - top + 1);
    if (top < limit) box(colour.alarm, left, top, width, Math.min(end + 1, limit) - top);
  });
  for (const column of columns) if (most(data.alarms, column)) box(colour.alarm, column.left, 0, column.width, 5);
  for (let left = LEFT; left < right; left += 9) box(colour.ink, left, limit, 5, 1);
  text("limit", right + 6, limit, "left", colour.ink);
  text("alarms", right + 6, 6, "left", colour.alarm);
  box(colour.grid, LEFT, bottom, right - LEFT, 1);
  axis();
}

const unnamed = data.alarms.map((alarms, at) => (alarms ? Math.max(0, data.traces.reduce((rest, { blame }) => rest - blame[at], 100)) : 0));
const heatRows = data.traces.concat(data.others ? [{ name: `${data.others} other(s)`, blame: unnamed }] : []);
const heat = (percent) => `hsl(${42 - 0.55 * percent} 85% ${92 - 62 * (percent / 100) ** 0.7}%)`;

function heatMap({ right, box, text, name, columns }, height) {
  // Within a pixel, buckets weigh by their alarms.
  const share = (blame, { from, to }) => {
    let [sum, alarms] = [0, 0];
    for (let at = from; at < to; at++) [sum, alarms] = [sum + blame[at] * data.alarms[at], alarms + data.alarms[at]];
    return sum / Math.max(1, alarms);
  };
  heatRows.forEach((row, index) => {
    const top = index * HEAT_ROW, middle = top + HEAT_ROW / 2;
    name(row.name, middle, index < data.traces.length ? colour.ink : colour.muted);
    box(colour.page, LEFT, top, right - LEFT, HEAT_ROW - 1);
    for (const column of columns) {
      const percent = share(row.blame, column);
      if (percent >= 1) box(heat(percent), column.left, top, column.width, HEAT_ROW - 1);
    }
    text(`${share(row.blame, { from: view[0], to: view[1] }).toFixed(0)}%`, right + 6, middle, "left");
  });
}

function reading({ mean, deviation }, offset) {
  // Two digits of what moves, however many the mean takes.
  const unit = 10 ** (Math.floor(Math.log10(Math.max(deviation, Math.abs(offset)))) - 1);
  return digits(unit > 0 ? Math.round((mean + offset) / unit) * unit : mean, 12);
}

const traceChart = (trace, last) => ({ right, box, text, name, shade, series, axis }, height) => {
  const band = 3 * trace.deviation, offsets = extremes(trace.spans), bottom = height - 6 - (last ? AXIS - 6 : 0);
  const [low, high] = [Math.min(-band, ...offsets), Math.max(band, ...offsets)];
  const y = (offset) => Math.round(bottom - 4 - (high > low ? (offset - low) / (high - low) : 0.5) * (bottom - 9));
  shade(0, bottom);
  box(colour.band, LEFT, y(band), right - LEFT, y(-band) - y(band) + 1);
  series(trace.spans, y, ({ left, width }, top, end) => box(colour.line, left, top, width, end - top + 1));
  name(trace.name, bottom / 2, colour.ink);
  if (trace.role === "steps") name("drifts in training", bottom / 2 + 15);
  for (const offset of new Set([low, high])) text(reading(trace, offset), right + 6, Math.max(7, y(offset)), "left");
  box(colour.grid, LEFT, bottom, right - LEFT, 1);
  if (last) axis();
};

function draw() {
  $("reset").hidden = view[1] - view[0] === count;
  for (const panel of panels) if (panel.canvas.clientWidth > LEFT + RIGHT) panel.paint(frame(panel), panel.height);
}

function zoom(from, to) {
  view = [Math.max(0, from), Math.min(count, to)];
  draw();
}

function readOut(bucket, trace) {
  const { row, time } = data.places[bucket], alarms = data.alarms[bucket];
  const blamed = data.traces.filter(({ blame }) => blame[bucket] > 0).sort((a, b) => b.blame[bucket] - a.blame[bucket]);
  return [
    `${data.width > 1 ? "from " : ""}row ${row.toLocaleString("en")}${time === null ? "" : `, ${time}`}`,
    `score: ${range(data.scores[bucket], digits)}${alarms ? `, ${alarms} alarm(s)` : ""}`,
    ...(trace ? [`${trace.name}: ${range(trace.spans[bucket], (offset) => reading(trace, offset))}`] : []),
    ...blamed.slice(0, 3).map(({ name, blame }) => `${blame[bucket]}% ${name}`),
  ].join("\n");
}

function add(canvas, height, paint, trace) {
  const panel = { canvas, height, paint }, tip = $("tip");
  const bucketAt = ({ clientX }) => {
    const along = (clientX - canvas.getBoundingClientRect().left - LEFT) / (canvas.clientWidth - LEFT - RIGHT);
    return Math.max(view[0], Math.min(view[1] - 1, Math.floor(view[0] + along * (view[1] - view[0]))));
  };
  // The highest score near the pointer, or a narrow spike could not be pointed at.
  const peakAt = ({ clientX }) => {
    let peak = bucketAt({ clientX: clientX - 1 });
    for (let at = peak; at <= bucketAt({ clientX: clientX + 1 }); at++) if (data.scores[at][1] > data.scores[peak][1]) peak = at;
    return peak;
  };
  let start = null;
  canvas.onpointerdown = (event) => (start = event);
  canvas.onpointermove = (event) => {
    [tip.hidden, tip.textContent] = [false, readOut(peakAt(event), trace)];
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight)}px`;
    if (!start) return;
    const tools = frame(panel), [from, to] = [start, event].map((end) => tools.x(bucketAt(end)));
    paint(tools, height);
    tools.box("#2b67b130", from, 0, to - from, height);
  };
  const release = (event) => {
    if (!start) return;
    const ends = [start, event].map(bucketAt), dragged = Math.abs(event.clientX - start.clientX) > 4;
    start = null;
    dragged ? zoom(Math.min(...ends), Math.max(...ends) + 1) : draw();
  };
  canvas.onpointerup = release;
  canvas.onpointercancel = () => (start = null);
  canvas.onpointerleave = (event) => ((tip.hidden = true), release(event));
  canvas.ondblclick = () => zoom(0, count);
  panels.push(panel);
}

if (count > 0) add($("chart"), 220, controlChart);
if (data.traces.length > 0) add($("blame"), heatRows.length * HEAT_ROW, heatMap);
data.traces.forEach((trace, index) => {
  const canvas = $(index < OPEN_TRACES ? "traces" : "more").appendChild(document.createElement("canvas"));
  const last = index === OPEN_TRACES - 1 || index === data.traces.length - 1;
  [canvas.role, canvas.ariaLabel] = ["img", trace.name];
  add(canvas, last ? 84 : 70, traceChart(trace, last), trace);
});
$("blamed").hidden = data.traces.length === 0;
$("more").hidden = data.traces.length <= OPEN_TRACES;
for (const row of document.querySelectorAll("#events tbody tr")) {
  row.onclick = () => {
    const [from, to] = [Number(row.dataset.from), Number(row.dataset.to) + 1], margin = Math.max(20, (to - from) >> 1);
    zoom(from - margin, to + margin);
    $("chart").scrollIntoView({ block: "nearest" });
  };
  row.onkeydown = (event) => event.key === "Enter" && row.click();
}
$("reset").onclick = () => zoom(0, count);
$("more").ontoggle = onresize = draw;
draw();
