// The moving sketch, live or in slow motion.

import { action, ask, byId, withUnit } from "./common.js";

const PIXELS_PER_STROKE = 42;
const REPLAY_MILLISECONDS = 4000;

export class Sketch {
  constructor(about) {
    const position = about.bodies.anchor_position ?? about.roles.position;
    this.bodies = { anchor_position: position, bridge_position: position, contact_position: position, ...about.bodies };
    this.roles = about.roles;
    this.fullCurrent = about.max_current;
    this.scale = PIXELS_PER_STROKE / (about.stroke ?? 0.012);
    this.closing = null;
    byId("mechanism").hidden = !position;
    byId("replay").onclick = action(() => (this.closing ? this.goLive() : this.play()));
    byId("scrub").oninput = action(async () => {
      this.started = null;
      this.closing ??= await ask("closing");
      this.showMoment();
    });
  }

  place(valueOf) {
    for (const [body, name] of Object.entries(this.bodies)) {
      byId(body).setAttribute("transform", `translate(0 ${-this.scale * (valueOf(name) ?? 0)})`);
    }
    byId("flow").style.opacity = valueOf(this.roles.contacts) ? 0.55 : 0;
    byId("coil").style.fillOpacity = Math.sqrt(Math.min(Math.abs(valueOf(this.roles.current) ?? 0) / this.fullCurrent, 1));
  }

  show(frame) {
    byId("replay").disabled = byId("scrub").disabled = !frame.has_closed;
    if (!frame.has_closed) this.goLive();
    if (this.closing) return;
    this.place((name) => frame.now[name]);
    if (!frame.running) this.showNoCurrent();
  }

  showNoCurrent() {
    byId("flow").style.opacity = byId("coil").style.fillOpacity = 0;
  }

  async play() {
    this.closing = await ask("closing");
    const started = (this.started = performance.now());
    const advance = () => {
      if (this.started !== started) return;
      const share = (performance.now() - started) / REPLAY_MILLISECONDS;
      if (share > 1) return this.goLive();
      byId("scrub").value = share;
      this.showMoment();
      requestAnimationFrame(advance);
    };
    advance();
  }

  showMoment() {
    const { signals, first, step } = this.closing;
    const index = Math.round(byId("scrub").valueAsNumber * (Object.values(signals)[0].length - 1));
    this.place((name) => signals[name]?.[index]);
    byId("sketch-time").textContent = `replay, ${withUnit(first + index * step, "s")}`;
    byId("replay").textContent = "Back to live";
    byId("sketch").classList.add("replaying");
  }

  goLive() {
    this.closing = this.started = null;
    byId("sketch-time").textContent = "";
    byId("replay").textContent = "Replay closing";
    byId("sketch").classList.remove("replaying");
  }
}
