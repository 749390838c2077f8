/** @import { Stage, Label } from "../types.js" */
/** @import { Theatre } from "../scene/theatre.js" */

const GROUPED = new Intl.NumberFormat("en");

/** @param {number} count */
export const counted = (count) => GROUPED.format(Math.round(count));

/** @param {number} value */
export function short(value, digits = 3) {
  const size = Math.abs(value);
  if (size && (size < 1e-3 || size >= 1e6)) return value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e");
  return `${Number(value.toPrecision(digits))}`;
}

/**
 * @param {Stage | null} stage
 * @param {"length" | "time" | "mass" | "speed"} quantity
 */
export function unit(stage, quantity) {
  return stage?.units ? ` ${stage.units[["length", "time", "mass", "speed"].indexOf(quantity)]}` : "";
}

/**
 * With the digits that change within a frame or so, and no more.
 * @param {Stage} stage
 * @param {number} clock
 */
export function timeAt(stage, clock, factor = 1) {
  const time = stage.start + clock * stage.pace;
  const decimals = Math.ceil(-Math.log10(Math.abs(stage.pace * Math.min(factor, 1)) / 60));
  if (decimals <= 9 && Math.abs(time) < 1e9) return time.toFixed(Math.max(decimals, 0));
  return time.toExponential(Math.min(Math.max(Math.floor(Math.log10(Math.abs(time))) + decimals, 2), 15));
}

/** @param {Label} label */
export const called = (label) => (typeof label === "string" ? label : `body ${label}`);

/**
 * What was typed as a number, or null after saying what is wrong with it.
 * @param {Theatre} theatre
 * @param {HTMLInputElement} field
 */
export function typedNumber(theatre, field) {
  const text = field.value.trim().replaceAll("−", "-");
  const ambiguous = /^[+-]?[1-9]\d{0,2},\d{3}$/.test(text);
  const value = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text.replace(",", ".")) : Number.NaN;
  if (Number.isFinite(value) && !ambiguous) return value;
  const fault = ambiguous ? "whose comma could mark decimals or thousands" : "which is not a number";
  theatre.emit(
    "notice",
    `${field.ariaLabel ?? field.labels?.[0].textContent?.trim()} is "${text}", ${fault}. Write it as 1.5 or 2e-3.`,
  );
  return null;
}
