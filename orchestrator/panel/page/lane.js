// One plot of the scope. Each column of pixels shows the lowest and highest value in its time.

import { element, short, usual, withUnit } from "./common.js";

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
// Wide and pale, so that the signal stays visible where the two agree.
const OVERLAY = { colour: "#e020c070", width: 5 };
export const MARGIN = 52;
const REFERENCE = { colour: "#8c959f90", width: 3 };
const BOTTOM = 15, TOP = 4, RIGHT = 8, LINE = 16;
// With this many pixels for a step, each sample gets a dot.
const DOTTED = 6;

export const shareAt = (canvas, x) => (x - canvas.getBoundingClientRect().left - MARGIN) / (canvas.clientWidth - MARGIN - RIGHT);

export function pictureOf(lanes, caption) {
  const height = lanes.reduce((sum, lane) => sum + LINE + lane.canvas.clientHeight, LINE + TOP), width = lanes[0]?.canvas.clientWidth ?? 400;
  const picture = element("canvas", { width: width * devicePixelRatio, height: height * devicePixelRatio }), pen = picture.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { fillStyle: "#fff", font: "12px system-ui, sans-serif" }).fillRect(0, 0, width, height);
  Object.assign(pen, { fillStyle: "#1c2128" }).fillText(caption, MARGIN, LINE - 2);
  for (const { canvas, signals } of lanes) {
    pen.translate(0, LINE);
    signals.reduce((left, { name, unit }, k) => {
      const text = usual(unit).unit ? `${name} (${usual(unit).unit})` : name;
      Object.assign(pen, { fillStyle: COLOURS[k % COLOURS.length] }).fillText(text, left, LINE - 2);
      return left + pen.measureText(text).width + LINE;
    }, MARGIN);
    pen.drawImage(canvas, 0, LINE, width, canvas.clientHeight);
    pen.translate(0, canvas.clientHeight);
  }
  return picture;
}

function ticks(low, high, count) {
  const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  // One label gives no scale.
  return length < 2 ? ticks(low, high, count + 1) : Array.from({ length }, (_, k) => (first + k) * step);
}

export class Lane {
  constructor(signals, onRemove) {
    this.signals = signals;
    this.canvas = element("canvas");
    this.readings = signals.map(() => element("span"));
    const entries = signals.map((signal, k) => {
      const remove = element("button", { textContent: "×", className: "remove", ariaLabel: `Hide ${signal.name}` });
      remove.onclick = () => onRemove(signal.name);
      const entry = element("span", { title: signal.description }, `${signal.name} `, this.readings[k], remove);
      entry.style.color = COLOURS[k % COLOURS.length];
      return entry;
    });
    const swatch = element("span", { className: "swatch" });
    swatch.style.background = OVERLAY.colour;
    this.overlayName = element("span");
    this.overlayEntry = element("span", { hidden: true }, swatch, this.overlayName);
    this.root = element("div", { className: "lane" }, element("div", { className: "legend" }, ...entries, this.overlayEntry), this.canvas);
    this.range = null;
    // Flags each get a row of their own, so that one never hides another.
    this.isLogic = signals.every((signal) => signal.type === "boolean");
  }

  showReadings(values) {
    this.signals.forEach((signal, k) => (this.readings[k].textContent = values ? withUnit(values[signal.name], signal.unit) : usual(signal.unit).unit.replace(/.+/, "($&)")));
  }

  // The range grows at once, and shrinks only when it is far too wide, so that it does not breathe.
  fit(traces) {
    let low = Infinity, high = -Infinity;
    for (const value of traces.flat(2)) if (value !== null) (low = Math.min(low, value)), (high = Math.max(high, value));
    if (this.isLogic || low > high) [low, high] = [0, 1];
    const [from, to] = this.range ?? [Infinity, -Infinity];
    const isFlat = high - low <= 1e-6 * Math.abs(high);
    const pad = isFlat ? Math.abs(high) / 10 || 1 : (high - low) / 12;
    if (low < from || high > to || (!isFlat && to - from > 3 * (high - low))) this.range = [low - pad, high + pad];
  }

  // `span` is the times at the window's two ends.
  draw(view, span, { trigger, cursors, overlay }) {
    const { clientWidth: width, clientHeight: height } = this.canvas, ratio = devicePixelRatio;
    const size = [Math.round(width * ratio), Math.round(height * ratio)];
    if (this.canvas.width !== size[0] || this.canvas.height !== size[1]) [this.canvas.width, this.canvas.height] = size;
    const pen = this.canvas.getContext("2d");
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    pen.clearRect(0, 0, width, height);
    const traces = this.signals.map((signal) => view?.traces[signal.name] ?? [[], []]);
    const overlaid = this.signals.some((signal) => signal.name === overlay?.signal) ? [overlay.trace] : [];
    this.overlayEntry.hidden = !overlaid.length;
    if (overlaid.length) this.overlayName.textContent = `capture: ${overlay.formula}`;
    const references = this.signals.map((signal) => view?.reference?.[signal.name] ?? [[], []]);
    this.fit([...traces, ...references, ...overlaid]);
    const [low, high] = this.range;
    const x = (share) => MARGIN + share * (width - MARGIN - RIGHT);
    const y = (value) => TOP + ((high - value) / (high - low)) * (height - TOP - BOTTOM);
    this.drawGrid(pen, x, y, span, height);
    const count = this.signals.length, inRow = (k) => (this.isLogic ? (value) => y((count - 1 - k + 0.8 * value) / (count - 0.2)) : y);
    if (!view) return;
    const across = (tick) => x((tick - view.first) / view.length);
    references.forEach((trace, k) => this.drawTrace(pen, view, trace, across, inRow(k), REFERENCE));
    for (const trace of overlaid) this.drawTrace(pen, view, trace, across, inRow(this.signals.findIndex(({ name }) => name === overlay.signal)), OVERLAY);
    traces.forEach((trace, k) => this.drawTrace(pen, view, trace, across, inRow(k), { colour: COLOURS[k % COLOURS.length], width: 1 }));
    for (const [tick, colour, label] of [[trigger, "#cf222e", "T"], [cursors[0], "#1c2128", "A"], [cursors[1], "#1c2128", "B"]]) {
      if (tick == null || tick < view.first || tick > view.first + view.length) continue;
      pen.fillStyle = colour;
      pen.fillRect(across(tick), TOP, 1, height - TOP - BOTTOM);
      pen.fillText(label, across(tick) + 6, TOP + 5);
    }
  }

  drawTrace(pen, view, [lows, highs], across, y, { colour, width }) {
    const isDotted = width === 1 && across(1) - across(0) >= DOTTED;
    Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: width, lineJoin: width > 1 ? "round" : "miter" });
    let last;
    pen.beginPath();
    lows.forEach((lowest, k) => {
      if (lowest === null) return;
      const at = across(view.first + k * view.bucket), isJoined = k && lows[k - 1] !== null;
      // A flag goes on at the level that it had, and jumps from there.
      if (this.isLogic && isJoined) pen.lineTo(at, y(last));
      const isFalling = this.isLogic ? highs[k + 1] === 0 : highs[k] < highs[k - 1];
      pen[isJoined ? "lineTo" : "moveTo"](at, y(isFalling ? highs[k] : lowest));
      if (highs[k] !== lowest) pen.lineTo(at, y(isFalling ? lowest : highs[k]));
      last = isFalling ? lowest : highs[k];
      if (isDotted) pen.fillRect(at - 1.5, y(highs[k]) - 1.5, 3, 3);
    });
    pen.stroke();
  }

  drawGrid(pen, x, y, [start, end], height) {
    const { gain, offset } = usual(this.signals[0].unit);
    const [low, high] = this.range.map((value) => gain * value + offset);
    pen.font = "10px system-ui, sans-serif";
    pen.textBaseline = "middle";
    pen.textAlign = "right";
    const line = (left, top, wide, tall, text, textX, textY) => {
      pen.fillStyle = "#e4e8ec";
      pen.fillRect(left, top, wide, tall);
      pen.fillStyle = "#57606a";
      pen.fillText(text, textX, textY);
    };
    for (const value of this.isLogic ? [] : ticks(low, high, Math.max(height / 28, 2))) {
      const at = y((value - offset) / gain);
      line(x(0), at, x(1) - x(0), 1, short(value, 6), MARGIN - 5, at);
    }
    pen.textAlign = "center";
    for (const time of ticks(start, end, 8)) {
      const at = x((time - start) / (end - start));
      line(at, TOP, 1, height - TOP - BOTTOM, end - start < 1 && Math.abs(time) < 1 ? `${short(1e3 * time)} ms` : `${short(time, 8)} s`, Math.min(at, x(1) - 12), height - 6);
    }
  }
}
