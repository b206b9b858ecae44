// A capture file, laid over a shot.

import { action, ask, byId, offer, send, short, tell } from "./common.js";

const MOST_TOLD = 4;

export class Overlay {
  constructor(scope, names, usualSignal) {
    this.scope = scope;
    this.chosen = this.found = null;
    byId("choose-capture").onclick = () => byId("capture").click();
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
    byId("overlay-show").onclick = action(() => this.choose());
    byId("overlay-remove").onclick = () => ((this.chosen = this.found = null), (byId("overlay").hidden = true));
  }

  // Over a triggered window it stays for the following ones. A rolling one is held for it.
  async choose() {
    if (!this.scope.shot && !(await this.scope.hold())) return;
    const [signal, formula, shift] = ["signal", "formula", "shift"].map((part) => byId(`overlay-${part}`).value);
    this.scope.add(signal);
    const found = await this.fetch({ signal, formula, shift });
    this.chosen = { signal, formula, shift: `${found.shift} s` };
    byId("overlay-shift").placeholder = short(1e3 * found.shift);
  }

  async fetch(chosen) {
    const { view, origin, place } = this.scope, found = await ask("overlay", { ...chosen, ...place, origin });
    this.found = { ...chosen, trace: found.trace, offset: view.first - origin, length: view.length, bucket: view.bucket };
    return found;
  }

  // Gives what fits this view. After a zoom, that has to be fetched first.
  over(view, origin) {
    const { offset, length, bucket } = this.found ?? {};
    if (!this.chosen || !this.scope.shot) return null;
    if (offset === view.first - origin && length === view.length && bucket === view.bucket) return this.found;
    this.fetching ??= this.fetch(this.chosen).catch(() => (this.chosen = null)).finally(() => (this.fetching = null));
    return null;
  }
}
