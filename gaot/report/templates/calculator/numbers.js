// Numbers as people type and read them.

const NO_VALUE = "–";
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const sequence = (count, make) => Array.from({ length: count }, (_, k) => make(k));
const tidy = (value, digits = 12) => Number(value.toPrecision(digits));
const withUnit = (text, unit) => `${text} ${unit}`.trim();
const titled = ({ name, unit }) => (unit ? `${name} (${unit})` : name);

function plain(value, digits = 12) {
  if (!Number.isFinite(value)) return NO_VALUE;
  const size = Math.abs(value);
  const short = tidy(value, digits);
  return size && (size < 1e-4 || size >= 1e9) ? short.toExponential().replace("+", "") : String(short);
}

// A result or an edge of its band, by the rule of gaot_formulas.precision.
function justified(value, { value: centre, low, high }) {
  const half = Math.max(centre - low, high - centre);
  const place = 1 - Math.floor(Math.log10(half));
  const decimals = place === -1 ? 0 : place;
  if (!(decimals <= 12 && Math.abs(value) < 1e15)) return plain(value, 4);
  if (decimals >= 0) return (Number(value.toFixed(decimals)) + 0).toFixed(decimals);
  // The near edge of a wide ratio band must not round to nothing.
  return Math.abs(value) < 10 ** -decimals ? plain(value, 1) : plain(Math.round(value / 10 ** -decimals) * 10 ** -decimals);
}

function readNumber(typed) {
  const text = typed.trim().replace("−", "-");
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    return { value: NaN, problem: `could be ${text.replace(",", "")} or ${text.replace(",", ".")}; type one of those` };
  }
  const value = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text.replace(",", ".")) : NaN;
  return Number.isFinite(value) ? { value } : { value: NaN, problem: "needs a number" };
}

const spansDecades = (low, high) => low > 0 && high > 500 * low;

// The smallest of 1, 2, 5, 10 and so on that is no less than `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least * (1 - 1e-9));
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-9);
  return sequence(Math.floor(high / step + 1e-9) - first + 1, (k) => tidy((first + k) * step, 14) + 0);
}

// The round values at which an input's slider stops and its curve is computed.
function notchesOf({ choices, low, high, whole }) {
  if (choices) return choices.map((_, k) => k);
  if (!(low < high)) return [];
  const inner = spansDecades(low, high)
    ? sequence(100, (k) => tidy(low * (high / low) ** (k / 100), 2)).map((x) => (whole ? Math.round(x) : x))
    : multiples(Math.max(whole ? 1 : 0, roundStep((high - low) / 160)), low, high);
  return [...new Set([low, ...inner.filter((x) => x > low && x < high), high])];
}

function nearest(values, wanted) {
  return values.reduce((best, value, k) => (Math.abs(value - wanted) < Math.abs(values[best] - wanted) ? k : best), 0);
}
