// Talking to the server, and making elements. Names only ever go in as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function offer(select, names, prompt) {
  const first = prompt ? [new Option(prompt, "")] : [];
  select.replaceChildren(...first, ...names.map((name) => new Option(name, name)));
}

export class Refusal extends Error {}

export async function send(name, body, signal) {
  const headers = { Authorization: `Bearer ${location.hash.slice(1)}` };
  const response = await fetch(`api/${name}`, { method: "POST", headers, body, signal });
  if (!response.ok) throw new Refusal((await response.json().catch(() => ({}))).error ?? response.statusText);
  return response;
}

export const ask = async (name, request = {}, signal) => (await send(name, JSON.stringify(request), signal)).json();

let hiding;

export function tell(text, seconds = 6) {
  byId("message-text").textContent = text;
  byId("message").hidden = false;
  clearTimeout(hiding);
  hiding = setTimeout(() => (byId("message").hidden = true), 1000 * seconds);
}

// Runs what the user asked for, and shows why it failed.
export const action = (work) => async (event) => {
  try {
    await work(event);
  } catch (error) {
    tell(error instanceof Refusal ? error.message : `The server does not answer: ${error.message}`);
  }
};

const USUAL_UNITS = {
  rad: { unit: "deg", gain: 180 / Math.PI, offset: 0 },
  m: { unit: "mm", gain: 1e3, offset: 0 },
  K: { unit: "degC", gain: 1, offset: -273.15 },
};

// How a value is shown: gain * value + offset, in this unit.
export const usual = (unit) => USUAL_UNITS[unit] ?? { unit: unit === "1" ? "" : unit, gain: 1, offset: 0 };

// A bare number gets the unit that is shown, where that is not the variable's own.
export function asTyped(text, ownUnit) {
  const { unit } = usual(ownUnit), isBare = text.trim() !== "" && !isNaN(text);
  return (isBare && unit !== ownUnit ? `${text.trim()} ${unit}` : text).trim();
}

export const short = (value, digits = 4) => String(Number(value.toPrecision(digits)));

export function withUnit(value, unit) {
  if (value === null || value === undefined) return "–";
  if (unit === "s" && Math.abs(value) < 1) {
    return value && Math.abs(value) < 1e-3 ? `${short(1e6 * value, 3)} µs` : `${short(1e3 * value)} ms`;
  }
  const shown = usual(unit);
  return `${short(shown.gain * value + shown.offset)} ${shown.unit}`.trim();
}
