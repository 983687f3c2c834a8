// A job's rounds: a drawing of their graph, and a table of them all.
import { clipped, count, counted, duration, row, show, size, stageMeter, table } from './dom.js';

const BOX = { width: 168, height: 62 };
const GAP = { across: 44, down: 30 };
const MARGIN = 24; // Leaves room for the arrows above the boxes.
const MOST_LETTERS = 20;
const MOST_LISTED = 1000; // As in the master's round_status.cc.

function svg(tag, attributes, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}

// Rounds of one name, as the turns of a loop are, make one node. Each node lies one column past
// the earlier nodes that it reads.
function nodesOf(rounds) {
  const nodes = new Map();
  const nodeOfRound = new Map();
  for (const round of rounds) {
    const sources = round.sources.map((number) => nodeOfRound.get(number)).filter(Boolean);
    if (!nodes.has(round.name)) {
      const column = Math.max(-1, ...sources.map((source) => source.column)) + 1;
      const place = [...nodes.values()].filter((node) => node.column === column).length;
      nodes.set(round.name, {
        name: round.name, column, rounds: [], sources: new Set(),
        x: 2 + column * (BOX.width + GAP.across), y: MARGIN + place * (BOX.height + GAP.down),
      });
    }
    const node = nodes.get(round.name);
    node.rounds.push(round);
    for (const source of sources) node.sources.add(source);
    nodeOfRound.set(round.number, node);
  }
  return [...nodes.values()];
}

function edge(from, to) {
  let d;
  if (to.column === from.column + 1) {
    const [x, end] = [from.x + BOX.width, to.y + BOX.height / 2];
    const middle = x + GAP.across / 2;
    d = `M${x} ${from.y + BOX.height / 2}C${middle} ${from.y + BOX.height / 2} ${middle} ${end} ${to.x} ${end}`;
  } else {
    // It keeps to the gaps between the boxes, and comes down on its target. One that goes back is
    // a loop, and has a lane of its own.
    const [lane, end] = to.column > from.column ? [GAP.down / 2, 0.2] : [GAP.down * 0.7, 0.6];
    d = `M${from.x + BOX.width} ${from.y + BOX.height / 4}h${lane}V${to.y - lane}H${to.x + BOX.width * end}V${to.y}`;
  }
  const kind = to.column > from.column ? 'edge' : 'edge loop';
  return svg('path', { class: kind, d, 'marker-end': 'url(#arrow)' });
}

// A long job lists only some of its rounds, so that what a loop adds up to is then a lower bound.
function box({ name, rounds, x, y }, isPartial) {
  const sum = (field) => rounds.reduce((total, round) => total + round[field], 0);
  const states = new Set(rounds.map((round) => round.state));
  const state = states.size === 1 || states.has('stopped') ? rounds.at(-1).state : 'running';
  const letters = [...name];
  const title = letters.length > MOST_LETTERS ? `${letters.slice(0, MOST_LETTERS - 1).join('')}…` : name;
  const least = isPartial && rounds.length > 1 ? '≥ ' : '';
  const line = (kind, down, text) => svg('text', { class: kind, x: x + 10, y: y + down }, text);
  return svg('g', { class: `round ${state}` },
    svg('title', {}, name),
    svg('rect', { x, y, ...BOX, rx: 6 }),
    line('name', 19, rounds.length > 1 ? `${title} × ${least}${count(rounds.length)}` : title),
    line('figures', 37, `${least}${duration(sum('seconds'))}, ${least}${size(sum('bytes'))}`),
    line('figures', 53, least + counted(sum('records'), 'record')));
}

function drawing(rounds) {
  const nodes = nodesOf(rounds);
  const isPartial = rounds.length >= MOST_LISTED;
  const arrow = svg('marker',
    { id: 'arrow', viewBox: '0 0 8 8', refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: 'auto' },
    svg('path', { d: 'M0 0L8 4L0 8z' }));
  return svg('svg', {
    role: 'img',
    'aria-label': 'Which rounds read which',
    width: Math.max(...nodes.map((node) => node.x)) + BOX.width + 2,
    height: Math.max(...nodes.map((node) => node.y)) + BOX.height + 2,
  }, arrow, ...nodes.flatMap((to) => [...to.sources].map((from) => edge(from, to))),
  ...nodes.map((node) => box(node, isPartial)));
}

export function showRounds(ui, rounds) {
  ui.roundsSection.hidden = rounds.length === 0;
  if (rounds.length === 0) return;
  show(ui.graph, drawing(rounds));
  const rows = rounds.map((round) => row(
    String(round.number), clipped(round.name),
    round.sources.join(', ') || round.inputs.join(', ') || 'the input', round.state,
    stageMeter(round.tasks), duration(round.seconds), count(round.records), size(round.bytes)));
  const headings = ['Round', 'Name', 'Reads', 'State', 'Tasks', 'Time', 'Records', 'Size'];
  show(ui.rounds, table(headings, rows));
}
