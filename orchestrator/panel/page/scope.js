// The scope: rolling or triggered, with a capture laid over it.

import { action, asTyped, ask, byId, offer, send, short, tell, usual, withUnit } from "./common.js";
import { Lane, MARGIN } from "./lane.js";

const WINDOWS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20];
const USUAL_PLOTS = ["Supply", "Current", "Positions", "Contacts"];
const MOST_TRACES = 24, MOST_TOLD = 4;

export class Scope {
  constructor(about, chosen) {
    this.step = about.step;
    this.known = new Map(about.signals.map((signal) => [signal.name, signal]));
    const names = [...this.known.keys()].sort();
    const plots = USUAL_PLOTS.every((title) => title in about.plots) ? USUAL_PLOTS.map((title) => about.plots[title]) : Object.values(about.plots).slice(0, 3);
    this.arrange(chosen ?? plots);
    byId("window").append(...WINDOWS.filter((time) => time <= about.history).map((time) => new Option(withUnit(time, "s"), time)));
    byId("window").value = about.history >= 2 ? 2 : byId("window").options[0]?.value;
    offer(byId("trigger-signal"), names);
    byId("trigger-signal").value = about.roles.command ?? names[0];
    offer(byId("add-signal"), names, "Add a signal…");
    byId("add-signal").onchange = ({ target }) => (this.add(target.value), (target.value = ""));
    for (const id of ["mode", "window", "trigger-signal", "trigger-edge", "trigger-level", "trigger-before"]) byId(id).onchange = () => this.arm();
    byId("hold").onclick = () => (this.isHeld ? this.arm() : (this.isHeld = true));
    this.offerOverlay(names, about.roles.current);
    this.tick = this.epoch = 0;
  }

  get layout() {
    return this.lanes.map((lane) => lane.signals.map((signal) => signal.name));
  }

  arrange(layout) {
    const remove = (name) => this.arrange(this.layout.map((names) => names.filter((other) => other !== name)));
    const signals = layout.map((names) => names.flatMap((name) => this.known.get(name) ?? []));
    this.lanes = signals.filter((lane) => lane.length).map((lane) => new Lane(lane, remove));
    byId("lanes").replaceChildren(...this.lanes.map((lane) => lane.root));
  }

  // A signal joins the lane that has its unit.
  add(name) {
    const { unit, type } = this.known.get(name), layout = this.layout;
    if (layout.flat().includes(name)) return;
    if (layout.flat().length === MOST_TRACES) return tell(`The scope shows ${MOST_TRACES} signals at most.`);
    const index = this.lanes.findIndex(({ signals: [first] }) => first.unit === unit && first.type === type);
    index < 0 ? layout.push([name]) : layout[index].push(name);
    this.arrange(layout);
  }

  // An answer that was asked for before this belongs to an earlier epoch, and is dropped.
  arm() {
    Object.assign(this, { isHeld: false, view: null, overlay: null, after: this.tick, epoch: this.epoch + 1 });
    byId("trigger").hidden = byId("mode").value === "roll";
    byId("trigger-unit").textContent = usual(this.triggerUnit).unit;
  }

  get triggerUnit() {
    return this.known.get(byId("trigger-signal").value)?.unit ?? "";
  }

  get size() {
    return { window: Number(byId("window").value), columns: Math.max(Math.round(byId("lanes").clientWidth - MARGIN), 10) };
  }

  request() {
    const common = { ...this.size, signals: this.layout.flat() };
    if (this.isHeld) {
      const lacking = common.signals.filter((name) => this.view && !(name in this.view.traces));
      return lacking.length ? { ...common, ...this.view.size, signals: lacking, first: this.view.first } : undefined;
    }
    if (byId("mode").value === "roll") return common;
    const trigger = {
      signal: byId("trigger-signal").value,
      level: asTyped(byId("trigger-level").value, this.triggerUnit),
      rising: byId("trigger-edge").value === "rising",
      before: Number(byId("trigger-before").value),
      after: this.after,
    };
    return { ...common, trigger };
  }

  show(frame, request, epoch) {
    this.tick = frame.tick;
    if (frame.scope && epoch === this.epoch) this.take(frame.scope, request);
    const mode = byId("mode").value;
    byId("hold").textContent = !this.isHeld ? "Hold" : mode === "single" ? "Arm" : "Run";
    byId("scope-state").textContent = this.view?.trigger != null ? `triggered at ${withUnit(this.view.trigger * this.step, "s")}` : mode === "roll" ? "" : "waiting";
    const first = this.view ? (this.view.first - this.origin) * this.step : 0;
    const span = [first, first + (this.view ? this.view.length * this.step : this.size.window)];
    // Beside a shot from the past, present values would mislead.
    this.showReadings(frame.running && !this.isHeld && this.view?.trigger == null ? frame.now : null);
    for (const lane of this.lanes) lane.draw(this.view, span, this.overlay);
  }

  showReadings(values) {
    for (const lane of this.lanes) lane.showReadings(values);
  }

  take(view, request) {
    if ("first" in request) return Object.assign(this.view.traces, view.traces);
    if (this.isHeld) return;
    this.view = { ...view, size: { window: request.window, columns: request.columns } };
    if (view.trigger === null) return;
    this.after = view.first + view.length;
    this.isHeld = byId("mode").value === "single";
  }

  get origin() {
    return this.view.trigger ?? 0;
  }

  offerOverlay(names, usualSignal) {
    offer(byId("overlay-signal"), names);
    byId("overlay-signal").value = usualSignal ?? names[0];
    let capture;
    const namesake = () => capture.channels[capture.signals.indexOf(byId("overlay-signal").value)];
    byId("overlay-signal").onchange = () => (byId("overlay-formula").value = namesake() ?? byId("overlay-formula").value);
    byId("capture").onchange = action(async ({ target }) => {
      const [file] = target.files;
      if (file.size > 100 * 2 ** 20) return tell("A capture for the panel has 100 MiB at most.");
      capture = await (await send("capture", file)).json().finally(() => (target.value = ""));
      offer(byId("channels"), capture.channels);
      byId("overlay-formula").value = namesake() ?? capture.channels[0];
      byId("overlay").hidden = false;
      const more = capture.channels.length - MOST_TOLD;
      tell(`${capture.layout}: ${capture.channels.slice(0, MOST_TOLD).join(", ")}${more > 0 ? ` and ${more} more` : ""}`);
    });
    byId("overlay-show").onclick = action(() => this.showOverlay());
    byId("overlay-remove").onclick = () => ((this.overlay = null), (byId("overlay").hidden = true));
  }

  // Over a triggered window it stays for the following ones. A rolling one is held for it.
  async showOverlay() {
    if (!this.view) return tell("Wait for a trigger first.");
    this.isHeld ||= this.view.trigger === null;
    const [signal, formula, shift] = ["signal", "formula", "shift"].map((part) => byId(`overlay-${part}`).value);
    this.add(signal);
    const found = await ask("overlay", { signal, formula, shift, ...this.view.size, first: this.view.first, origin: this.origin });
    this.overlay = { signal, formula, trace: found.trace };
    byId("overlay-shift").placeholder = short(1e3 * found.shift);
  }
}
