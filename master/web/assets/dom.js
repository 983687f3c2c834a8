// Making and updating elements. A string always becomes a text node, never markup.

// `tag` may carry classes: 'span.state.failed'.
export function h(tag, attributes, ...children) {
  const [name, ...classes] = tag.split('.');
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  for (const child of children.flat()) if (child || child === 0) element.append(child);
  return element;
}

// Gives `parent` these children, changing only what differs, so that focus, selection and
// scrolling outlast each refresh.
export function show(parent, ...children) {
  patch(parent, h('div', {}, ...children));
}

function patch(parent, model) {
  const wanted = [...model.childNodes];
  const present = [...parent.childNodes];
  for (const extra of present.slice(wanted.length)) extra.remove();
  wanted.forEach((node, i) => {
    const old = present[i];
    if (!old) parent.append(node);
    else if (old.cloneNode().isEqualNode(node.cloneNode())) patch(old, node);
    else old.replaceWith(node);
  });
}

// Puts a template of index.html on the page, and returns its elements by id, in camel case.
export function mount(template) {
  const main = document.querySelector('main');
  main.replaceChildren(document.getElementById(template).content.cloneNode(true));
  const camel = (id) => id.replace(/-(.)/g, (_, letter) => letter.toUpperCase());
  return Object.fromEntries([...main.querySelectorAll('[id]')].map((e) => [camel(e.id), e]));
}

export const row = (...cells) => h('tr', {}, cells.map((cell) => h('td', {}, cell)));

export function table(headings, rows, ifEmpty) {
  if (rows.length === 0) return h('p.note', {}, ifEmpty);
  const head = headings.length > 0 && h('tr', {}, headings.map((text) => h('th', {}, text)));
  return h('table', {}, head, rows);
}

export const badge = (state) => h(`span.state.${state}`, {}, state);
export const clipped = (text) => h('span.clip', { title: text }, text);
export const meter = (value, text) => h('span.meter', {}, h('progress', { value }), text);

export function stageMeter({ done, total, fraction }) {
  return total > 0 ? meter(fraction, `${count(done)} / ${count(total)}`) : '–';
}

const numbers = new Intl.NumberFormat('en');
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export const count = (number) => numbers.format(number);
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
export const date = (unixMs) => dates.format(unixMs);

export function size(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
  let unit = 0;
  for (; bytes >= 1024 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${+bytes.toFixed(bytes < 100 ? 1 : 0)} ${units[unit]}`;
}

export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}

export const counterRows = (counters) =>
  counters.map(({ name, value }) => row(name, count(BigInt(value))));

export const USAGE_HEADINGS = ['CPU', 'Peak memory', 'Spilled', 'Shuffled'];

// Any process has a peak, so without one nothing has been reported.
export function usageCells(used) {
  if (used.peak_memory_bytes === 0) return USAGE_HEADINGS.map(() => '–');
  const sizes = [used.peak_memory_bytes, used.spilled_bytes, used.shuffled_bytes];
  return [duration(used.cpu_seconds), ...sizes.map(size)];
}
