// One job.
import { ask, Refusal } from './api.js';
import { AttemptFeed, AttemptList, MOST_ATTEMPTS } from './attempts.js';
import {
  badge, count, counted, counterRows, date, duration, h, mount, row, show, size, stageMeter, table,
  USAGE_HEADINGS, usageCells,
} from './dom.js';
import { PartitionChart } from './partitions.js';
import { showRounds } from './rounds.js';
import { Timeline } from './timeline.js';

function facts(job) {
  return Object.entries({
    Job: job.id,
    Submitted: date(job.submitted_unix_ms),
    Time: duration(job.seconds),
    Maps: stageMeter(job.maps),
    Reduces: stageMeter(job.reduces),
    Output: job.output,
    ...Object.fromEntries(usageCells(job.usage).map((cell, i) => [USAGE_HEADINGS[i], cell])),
  }).map(([name, value]) => h('div', {}, h('small', {}, name), value));
}

// A job from before the master kept these has none of them.
function requestRows(job) {
  if (job.inputs.length === 0) return [];
  return [
    row('Submitted by', job.submitter),
    row('Priority', String(job.priority)),
    row('Input size', `${size(job.input_bytes)} in ${counted(job.input_files, 'file')}`),
    ...job.inputs.map((input) => row('Input', input)),
    ...job.params.map(({ name, value }) => row(`-D ${name}`, value)),
  ];
}

function remarks(job) {
  const remark = (kind, title, text) =>
    text && h(`section.${kind}`, {}, h('h2', {}, title), h('pre', {}, text));
  const badRecords = job.bad_records.map((r) => `${r.path}:${r.line}: ${r.why}\n  ${r.text}`);
  return [
    remark('error', job.state === 'cancelled' ? 'Cancelled' : 'Error', job.error),
    remark('warning', 'Waiting', job.waiting_for),
    remark('warning', 'Warnings', job.warnings.join('\n')),
    remark('warning', 'First bad records', badRecords.join('\n')),
  ];
}

function partCard({ name, error, bytes, rows, more }) {
  const extent = !error && [size(bytes), more && `, first ${counted(rows.length, 'row')}`];
  return h('div', {},
    h('h3', {}, name, ' ', h('small', {}, extent)),
    rows?.length ? h('pre', {}, rows.join('\n')) : h('p.note', {}, error ?? 'Empty.'));
}

export class JobView {
  #ui = mount('job');
  #route;
  #feed;
  #list;
  #timeline = new Timeline(this.#ui, (id) => this.#list.choose(id));
  #partitions = new PartitionChart(this.#ui);
  #parts = [];

  constructor(id) {
    this.#route = `jobs/${id}`;
    this.#feed = new AttemptFeed(id);
    this.#list = new AttemptList(this.#ui, id);
    this.#ui.cancel.addEventListener('click', () => this.#cancel(id));
    this.#ui.moreParts.addEventListener('click', () => this.#addParts());
  }

  async refresh() {
    const ui = this.#ui;
    const job = await ask(this.#route);
    if (!ui.heading.isConnected) return false;
    const live = job.state === 'queued' || job.state === 'running';
    document.title = `${job.name} · ${job.state} · Millrace`;
    show(ui.heading, h('h1', {}, job.name), badge(job.state));
    ui.cancel.hidden = !live;
    show(ui.facts, facts(job));
    show(ui.remarks, remarks(job));
    show(ui.request, table([], requestRows(job), 'Not kept.'));
    const totals = job.totals.map(({ name, value }) => row(`Total: ${name}`, value));
    show(ui.counters, table([], [...counterRows(job.counters), ...totals], 'None.'));
    showRounds(ui, job.rounds);
    this.#partitions.update(job.partition_bytes);

    await this.#feed.refresh(job.seconds);
    const { all, isCut } = this.#feed;
    this.#timeline.update(all,
      isCut && `Later attempts are left out: the page stops at about ${count(MOST_ATTEMPTS)}.`);
    await this.#list.update(all);
    if (job.state === 'succeeded' && ui.outputSection.hidden) await this.#addParts();
    return live;
  }

  redraw() {
    this.#timeline.draw();
    this.#partitions.draw();
  }

  async #cancel(id) {
    if (!confirm(`Cancel job ${id}?`)) return;
    try {
      await ask(`${this.#route}/cancel`, 'POST');
    } catch (error) {
      alert(`The job may not have been cancelled: ${error.message}`);
    }
  }

  async #addParts() {
    const ui = this.#ui;
    ui.moreParts.disabled = true;
    try {
      const { total, parts } = await ask(`${this.#route}/parts?from=${this.#parts.length}`);
      this.#parts.push(...parts);
      show(ui.parts, this.#parts.map(partCard));
      show(ui.partCount, `${counted(total, 'part')}, as now on disk`);
      ui.moreParts.hidden = this.#parts.length >= total;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      show(ui.parts, h('p.note', {}, `Not shown: ${error.message}.`));
    } finally {
      ui.moreParts.disabled = false;
    }
    ui.outputSection.hidden = false;
  }
}
