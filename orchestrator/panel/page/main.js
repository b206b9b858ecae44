// Builds the page, and asks for one frame after another.

import { Refusal, action, ask, byId, element, send, short, tell, withUnit } from "./common.js";
import { Controls } from "./controls.js";
import { Scope } from "./scope.js";
import { Sketch } from "./sketch.js";

const FRAME_MILLISECONDS = 33, RETRY_MILLISECONDS = 1000;
const keptFields = () => [...document.querySelectorAll("[data-kept]")];

function badge(id, text, kind) {
  Object.assign(byId(id), { textContent: text, className: `badge ${kind}`, hidden: false });
}

async function download(name, file) {
  const address = URL.createObjectURL(await (await send(name)).blob());
  element("a", { href: address, download: file }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

function showStatus(frame, about) {
  badge("state", frame.running ? `running, ${(frame.tick * about.step).toFixed(1)} s` : frame.reason ? "failed" : "stopped", frame.running ? "good" : frame.reason ? "bad" : "");
  byId("start").hidden = frame.running;
  byId("operating").disabled = !frame.running;
  const { p99, overruns, steps } = frame.timing ?? {};
  if (p99) {
    const load = `load ${short((100 * p99) / about.step, 2)}% of ${withUnit(about.step, "s")} at p99`;
    byId("load").textContent = `${load}; ${overruns} overruns (${short((100 * overruns) / steps, 2)}%)`;
  }
  byId("notes").textContent = [frame.reason, ...frame.notes].filter(Boolean).join(" ");
  const cell = (tag, textContent) => element(tag, { textContent });
  const rows = frame.operations.flatMap((operation) => [
    element("tr", {}, element("td", {}, cell("b", operation.kind)), cell("td", `at ${operation.command_time.toFixed(3)} s`)),
    ...Object.keys(about.units).filter((name) => name in operation).map((name) =>
      element("tr", {}, cell("td", name.replaceAll("_", " ")), cell("td", withUnit(operation[name], about.units[name])))),
  ]);
  byId("metrics").replaceChildren(...rows);
}

async function start() {
  byId("stop").onclick = action(async () => tell((await ask("stop")).reason ?? "Stopped."));
  const [about, layout] = await Promise.all([ask("about"), ask("layout")]);
  document.title = byId("name").textContent = about.name;
  byId("name").title = about.target.join("\n");
  if (about.bench) badge("bench", about.bench.virtual ? "virtual bench" : "REAL BENCH", about.bench.virtual ? "warning" : "bad");
  const controls = new Controls(about, layout.controls), scope = new Scope(about, layout.lanes), sketch = new Sketch(about);
  for (const field of keptFields()) {
    const value = layout.fields?.[field.id];
    if (value !== undefined && (!field.options || [...field.options].some((option) => option.value === value))) field.value = value;
  }
  byId("start").onclick = action(() => ask("start"));
  byId("save-scenario").onclick = action(() => download("scenario", "recorded.yaml"));
  byId("save-signals").onclick = action(() => download("signals", "signals.csv"));
  byId("save-layout").onclick = action(async () => {
    const fields = Object.fromEntries(keptFields().map((field) => [field.id, field.value]));
    const saved = await ask("save_layout", { format: 1, controls: [...controls.rows.keys()], lanes: scope.layout, fields });
    tell(`Saved ${saved.file}`);
  });
  let generation;
  for (;;) {
    const begun = performance.now(), epoch = scope.epoch, request = generation && scope.request();
    let pause = FRAME_MILLISECONDS;
    try {
      const frame = await ask("frame", { controls: controls.names, scope: request });
      if (generation !== frame.generation) (generation = frame.generation), (scope.tick = frame.tick), scope.arm();
      showStatus(frame, about);
      controls.show(frame);
      sketch.show(frame);
      scope.show(frame, request, epoch);
    } catch (error) {
      // A scope setting that is refused must not freeze the rest of the page.
      if (error instanceof Refusal && request) (scope.isHeld = true), (scope.view = null), tell(error.message);
      else if (error instanceof Refusal || error instanceof TypeError) badge("state", "no connection", "bad"), (pause = RETRY_MILLISECONDS);
      else throw error;
    }
    await new Promise((resume) => setTimeout(resume, begun + pause - performance.now()));
  }
}

start().catch((error) => badge("state", error.message, "bad"));
