// The jobs and the workers.
import { ask } from './api.js';
import {
  badge, clipped, counted, date, duration, h, meter, mount, row, show, size, stageMeter, table,
} from './dom.js';

const ENDED_JOBS_AT_FIRST = 25;

function jobRow(job) {
  return row(
    [h('a', { href: `#/jobs/${job.id}` }, clipped(job.name || job.id)), h('small', {}, job.id)],
    [badge(job.state), job.waiting_for && h('small', {}, clipped(`waiting: ${job.waiting_for}`))],
    stageMeter(job.maps),
    stageMeter(job.reduces),
    date(job.submitted_unix_ms),
    duration(job.seconds),
  );
}

function workerRow(worker) {
  const { slots, running, memory_bytes: budget, memory_used_bytes: memory } = worker;
  const { disk_used_bytes: disk, disk_free_bytes: free } = worker;
  const name = [clipped(worker.address), h('small', {}, clipped(`${worker.id} on ${worker.host}`))];
  const trouble = worker.trouble && `${date(worker.trouble_unix_ms)}: ${worker.trouble}`;
  const state = [badge(worker.state), trouble && h('small.trouble', {}, trouble)];
  if (worker.state === 'lost') return row(name, state, '–', '–', '–', '–');
  return row(
    name,
    state,
    meter(running / slots, `${running} / ${slots}`),
    meter(memory / budget || 0, `${size(memory)} / ${size(budget)}`),
    disk + free > 0 ? `${size(disk)} used, ${size(free)} free` : '–',
    `${worker.silent_seconds.toFixed(1)} s ago`,
  );
}

export class Overview {
  #ui = mount('overview');
  #ended = ENDED_JOBS_AT_FIRST;

  constructor() {
    this.#ui.olderJobs.addEventListener('click', () => (this.#ended *= 4));
  }

  async refresh() {
    const [{ jobs, more }, workers] = await Promise.all([
      ask(`jobs?ended=${this.#ended}`),
      ask('workers'),
    ]);
    const ui = this.#ui;
    show(ui.jobs, table(['Job', 'State', 'Maps', 'Reduces', 'Submitted', 'Time'], jobs.map(jobRow),
      'No jobs yet. Start one with mrctl submit.'));
    ui.olderJobs.hidden = !more;
    show(ui.workers, table(['Worker', 'State', 'Slots', 'Memory', 'Disk', 'Last contact'],
      workers.map(workerRow), 'No workers. Start one with mr-worker.'));
    const live = workers.filter(({ state }) => state !== 'lost');
    const sum = (field) => live.reduce((total, worker) => total + worker[field], 0);
    show(ui.capacity, `${sum('running')} of ${counted(sum('slots'), 'slot')} busy`);
    return true;
  }
}
