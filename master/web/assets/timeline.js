// Attempts over time, with a lane for each worker slot.
import { wentWrong } from './attempts.js';
import { addTip, median, roundStep, startDrawing } from './chart.js';
import { count, counted, duration, h, show } from './dom.js';

const AXIS = 20;
const WORKER_GAP = 6;
const LABEL_HEIGHT = 13;
const NARROWEST_MARK = 4; // So that one brief failure shows among thousands of attempts.
const TALLEST_CANVAS = 8000;

// Colours, in the order they are painted, with what the legend calls them.
const KINDS = {
  setup: 'Planning', map: 'Map', reduce: 'Reduce', stopped: 'Stopped',
  retry: 'Retry', backup: 'Backup', lost: 'Lost', failed: 'Failed',
};
const MARKED = new Set(['retry', 'backup', 'lost', 'failed']);

function kindOf(attempt) {
  if (wentWrong(attempt)) return attempt.outcome;
  if (attempt.role) return attempt.role;
  if (attempt.outcome === 'stopped') return 'stopped';
  return attempt.step in KINDS ? attempt.step : 'setup';
}

function describe({ id, role, outcome, seconds, address, slot, why }) {
  return `${id}${role && ` (${role})`}: ${outcome}, ${duration(seconds)}\n` +
    `${address}, slot ${slot}\n${why}`;
}

function tickLabel(seconds, step) {
  if (step >= 60) return duration(seconds).replace(/ 0 \w+$/, '').replace('0 ms', '0');
  return `${seconds.toFixed(Math.max(0, -Math.floor(Math.log10(step))))} s`;
}

function tickStep(least) {
  if (least <= 20) return roundStep(least);
  return [30, 60, 120, 300, 600, 1800].find((s) => s >= least) ?? 3600 * Math.ceil(least / 3600);
}

export class Timeline {
  #ui;
  #attempts = [];
  #workers = new Map(); // By id: its address, its top, and its attempts by slot.
  #slowest = null;
  #laneHeight = 0;
  #height = 0;
  #whole = [0, 1]; // Like #zoom and #drag, from and to.
  #zoom = null;
  #drag = null; // In pixels.
  #left = 0;
  #scale = 1; // Pixels for each second.

  constructor(ui, choose) {
    this.#ui = ui;
    const canvas = ui.timeline;
    addTip(canvas, ui.tip, (x, y) => {
      const attempt = this.#drag ? null : this.#attemptAt(x, y);
      canvas.style.cursor = attempt ? 'pointer' : 'crosshair';
      return attempt && describe(attempt);
    });
    canvas.addEventListener('pointerdown', ({ button, offsetX, pointerId }) => {
      if (button !== 0) return;
      this.#drag = [offsetX, offsetX];
      canvas.setPointerCapture(pointerId);
    });
    canvas.addEventListener('pointermove', ({ offsetX }) => {
      if (!this.#drag) return;
      this.#drag[1] = offsetX;
      this.draw();
    });
    canvas.addEventListener('pointercancel', () => this.#zoomTo(this.#zoom));
    canvas.addEventListener('pointerup', ({ offsetX, offsetY }) => {
      if (!this.#drag) return;
      const [from, to] = [this.#drag[0], offsetX].sort((a, b) => a - b).map((x) => this.#timeAt(x));
      const dragged = (to - from) * this.#scale > 5;
      this.#zoomTo(dragged ? [from, Math.max(to, from + 0.001)] : this.#zoom);
      const attempt = !dragged && this.#attemptAt(offsetX, offsetY);
      if (attempt) choose(attempt.id);
    });
    ui.wholeTimeline.addEventListener('click', () => this.#zoomTo(null));
  }

  // `caveat` is added to the note above the chart.
  update(attempts, caveat) {
    this.#attempts = attempts;
    this.#slowest = null;
    let end = 0;
    for (const attempt of attempts) {
      attempt.kind = kindOf(attempt);
      end = Math.max(end, attempt.start + attempt.seconds);
      const isWork = attempt.step === 'map' || attempt.step === 'reduce';
      if (isWork && attempt.seconds > (this.#slowest?.seconds ?? 0)) this.#slowest = attempt;
    }
    const start = attempts[0]?.start ?? 0;
    this.#whole = [start < end / 20 ? 0 : start, Math.max(end, start + 0.001)];
    this.#layOut();
    show(this.#ui.timelineNote, this.#summary(), caveat);
    this.#showLegend();
    this.#ui.timeline.hidden = attempts.length === 0;
    this.draw();
  }

  #layOut() {
    this.#workers.clear();
    for (const attempt of this.#attempts) {
      const { worker, address, slot } = attempt;
      if (!this.#workers.has(worker)) this.#workers.set(worker, { address, lanes: [] });
      const { lanes } = this.#workers.get(worker);
      while (lanes.length <= slot) lanes.push([]);
      lanes[slot].push(attempt);
    }
    const workers = [...this.#workers.values()];
    const lanes = workers.reduce((sum, worker) => sum + worker.lanes.length, 0);
    const roomy = Math.max(3, Math.min(24, Math.floor(560 / lanes)));
    this.#laneHeight = Math.min(roomy, TALLEST_CANVAS / lanes);
    const gap = Math.min(WORKER_GAP, this.#laneHeight);
    this.#height = AXIS;
    for (const worker of workers) {
      worker.top = this.#height;
      this.#height += worker.lanes.length * this.#laneHeight + gap;
    }
  }

  #summary() {
    if (this.#attempts.length === 0) return 'No attempt has started.';
    const whole = `${counted(this.#attempts.length, 'attempt')} on ` +
      `${counted(this.#workers.size, 'worker')}. `;
    if (!this.#slowest) return whole;
    const { task, stage, seconds } = this.#slowest;
    const peers = this.#attempts.filter((a) => a.stage === stage && a.outcome === 'succeeded');
    const usual = peers.length > 1 ? median(peers.map((a) => a.seconds)) : 0;
    const ratio = usual > 0 ? `, ${(seconds / usual).toFixed(1)}× the median ${stage}` : '';
    return [whole, 'Slowest: ', h('b', {}, task), `, ${duration(seconds)}${ratio}. `];
  }

  #showLegend() {
    const tally = {};
    for (const { kind } of this.#attempts) tally[kind] = (tally[kind] ?? 0) + 1;
    const entry = (kind, text) => h('span', {}, h(`i.${kind}`, {}), text);
    const entries = Object.keys(KINDS).filter((kind) => tally[kind])
      .map((kind) => entry(kind, `${KINDS[kind]} (${count(tally[kind])})`));
    show(this.#ui.legend, entries, this.#slowest && entry('slowest', 'Slowest'));
  }

  #zoomTo(range) {
    this.#zoom = range;
    this.#drag = null;
    this.#ui.wholeTimeline.hidden = !range;
    this.draw();
  }

  get #range() {
    return this.#zoom ?? this.#whole;
  }

  #x(seconds) {
    return this.#left + (seconds - this.#range[0]) * this.#scale;
  }

  #timeAt(x) {
    const [from, to] = this.#range;
    return Math.min(to, from + Math.max(0, x - this.#left) / this.#scale);
  }

  // Left, top, width and height.
  #boxOf(attempt) {
    const gap = this.#laneHeight > 8 ? 3 : this.#laneHeight / 4;
    const width = attempt.seconds * this.#scale;
    const least = MARKED.has(attempt.kind) || attempt === this.#slowest ? NARROWEST_MARK : 0.5;
    return [
      this.#x(attempt.start),
      this.#workers.get(attempt.worker).top + attempt.slot * this.#laneHeight + gap / 2,
      Math.max(least, width > 4 ? width - 1 : width),
      this.#laneHeight - gap,
    ];
  }

  #attemptAt(x, y) {
    const worker = [...this.#workers.values()].findLast(({ top }) => top <= y);
    const lane = x >= this.#left && worker?.lanes[Math.floor((y - worker.top) / this.#laneHeight)];
    const hits = (lane || []).filter((attempt) => {
      const [left, , width] = this.#boxOf(attempt);
      return x >= left - 1 && x <= left + width + 1;
    });
    return hits.find(({ kind }) => MARKED.has(kind)) ??
      hits.find((attempt) => attempt === this.#slowest) ?? hits[0];
  }

  draw() {
    if (this.#attempts.length === 0) return;
    const pen = startDrawing(this.#ui.timeline, this.#height);
    let widest = 0;
    for (const { address } of this.#workers.values()) {
      widest = Math.max(widest, pen.context.measureText(address).width);
    }
    this.#left = Math.min(widest + 30, pen.width / 3);
    const [from, to] = this.#range;
    this.#scale = (pen.width - this.#left - NARROWEST_MARK) / (to - from);
    this.#drawLanes(pen);
    this.#drawAxis(pen);

    pen.context.rect(this.#left - 1, 0, pen.width, this.#height);
    pen.context.clip();
    const seen = this.#attempts.filter((a) => a.start <= to && a.start + a.seconds >= from);
    for (const kind of Object.keys(KINDS)) {
      for (const attempt of seen) if (attempt.kind === kind) this.#drawAttempt(pen, attempt);
    }
    if (this.#slowest) pen.frame('text', ...this.#boxOf(this.#slowest));
    if (this.#drag) {
      pen.context.globalAlpha = 0.25;
      pen.box('link', this.#drag[0], AXIS, this.#drag[1] - this.#drag[0], this.#height);
    }
  }

  #drawLanes(pen) {
    const height = this.#laneHeight;
    let labelled = 0;
    for (const { address, top } of this.#workers.values()) {
      if (top >= labelled) {
        pen.text('text', address, 0, top + Math.max(height, 8) / 2);
        labelled = top + LABEL_HEIGHT;
      }
    }
    pen.context.clearRect(this.#left - 24, 0, pen.width, this.#height); // Cuts long addresses.
    for (const { top, lanes } of this.#workers.values()) {
      pen.box('well', this.#left, top, pen.width, lanes.length * height);
      for (let slot = 0; height >= LABEL_HEIGHT && slot < lanes.length; slot++) {
        pen.text('faint', slot, this.#left - 7, top + (slot + 0.5) * height, 'right');
      }
    }
  }

  #drawAxis(pen) {
    const [from, to] = this.#range;
    const step = tickStep(80 / this.#scale);
    for (let tick = Math.ceil(from / step); tick * step <= to; tick++) {
      const x = Math.round(this.#x(tick * step));
      pen.box('line', x, AXIS - 5, 1, this.#height);
      if (x < pen.width - 24) pen.text('faint', tickLabel(tick * step, step), x, 7, 'center');
    }
  }

  #drawAttempt(pen, attempt) {
    const [left, top, width, height] = this.#boxOf(attempt);
    pen.context.globalAlpha = attempt.end === null ? 0.6 : 1;
    pen.box(attempt.kind, left, top, width, height);
    pen.context.globalAlpha = 1;
    const start = Math.max(left, this.#left) + 5;
    const room = left + width - start;
    if (height < LABEL_HEIGHT || room < 30) return;
    if (pen.context.measureText(attempt.task).width + 3 > room) return;
    const ink = MARKED.has(attempt.kind) ? `on-${attempt.kind}` : 'text';
    pen.text(ink, attempt.task, start, top + height / 2 + 0.5);
  }
}
