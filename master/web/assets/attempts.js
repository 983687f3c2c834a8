// A job's attempts: fetching them, and the list from which their logs are read.
import { ask } from './api.js';
import {
  badge, clipped, counterRows, duration, h, row, show, table, USAGE_HEADINGS, usageCells,
} from './dom.js';

export const MOST_ATTEMPTS = 200_000;
const ROWS_AT_FIRST = 8;

export const wentWrong = ({ outcome }) => outcome === 'failed' || outcome === 'lost';

export class AttemptFeed {
  #job;
  #pages = [];
  all = []; // In the order they started. Each gains `stage`, `role` and `seconds`.
  isCut = false;

  constructor(job) {
    this.#job = job;
  }

  // Asks again only for the pages that can have changed. `now` is the job's age in seconds.
  async refresh(now) {
    let after = 0;
    let held = 0;
    for (let i = 0; after !== null && held < MOST_ATTEMPTS; i++) {
      let page = this.#pages[i];
      if (!page?.next || page.attempts.some((attempt) => attempt.end === null)) {
        page = this.#pages[i] = await ask(`jobs/${this.#job}/attempts?after=${after}`);
      }
      after = page.next;
      held += page.attempts.length;
    }
    this.isCut = after !== null;
    this.all = this.#pages.flatMap((page) => page.attempts);
    for (const attempt of this.all) {
      attempt.stage ??= attempt.task.split('-')[0];
      attempt.step ??= attempt.stage.replace(/\d+$/, ''); // The stage less its round.
      attempt.role = attempt.backup ? 'backup' : attempt.number > 0 ? 'retry' : '';
      attempt.seconds = Math.max(0, (attempt.end ?? now) - attempt.start);
    }
  }
}

export class AttemptList {
  #ui;
  #job;
  #attempts = [];
  #rows = ROWS_AT_FIRST;
  #chosen = null;
  #isUsersChoice = false;

  constructor(ui, job) {
    this.#ui = ui;
    this.#job = job;
    ui.findTask.addEventListener('input', () => this.#render());
    ui.moreAttempts.addEventListener('click', () => {
      this.#rows += 50;
      this.#render();
    });
    ui.attempts.addEventListener('click', ({ target }) => {
      if (target.dataset.attempt) this.choose(target.dataset.attempt);
    });
  }

  async update(attempts) {
    const rank = (a) => (wentWrong(a) ? 4 : 0) + (a.end === null ? 2 : 0) + (a.has_log ? 1 : 0);
    this.#attempts = [...attempts].sort((a, b) => rank(b) - rank(a) || b.seconds - a.seconds);
    const first = this.#attempts[0];
    if (!this.#isUsersChoice && first && (wentWrong(first) || first.end === null)) {
      this.#chosen = first.id;
    }
    this.#render();
    await this.#showLog();
  }

  async choose(id) {
    this.#chosen = id;
    this.#isUsersChoice = true;
    this.#render();
    await this.#showLog();
    this.#ui.log.scrollIntoView({ block: 'nearest' });
  }

  #render() {
    const wanted = this.#ui.findTask.value.trim();
    const matches = /-\d+$/.test(wanted) ? (a) => a.task === wanted : (a) => a.id.includes(wanted);
    const found = this.#attempts.filter((a) => a.id === wanted || matches(a));
    const rows = found.slice(0, this.#rows).map((attempt) => {
      const line = row(
        h('button.link', { 'data-attempt': attempt.id }, attempt.id),
        [badge(attempt.outcome), ' ', h('small', {}, attempt.role)],
        clipped(attempt.address),
        duration(attempt.seconds),
        ...usageCells(attempt.usage),
        attempt.has_log ? 'yes' : '–',
        clipped(attempt.why),
      );
      if (attempt.id === this.#chosen) line.className = 'chosen';
      return line;
    });
    const headings = ['Attempt', 'Outcome', 'Worker', 'Time', ...USAGE_HEADINGS, 'Log', 'Why'];
    show(this.#ui.attempts, table(headings, rows, 'No attempts.'));
    this.#ui.moreAttempts.hidden = found.length <= this.#rows;
  }

  async #showLog() {
    const attempt = this.#attempts.find(({ id }) => id === this.#chosen);
    if (!attempt) return;
    const { text, status, counters } = await ask(`jobs/${this.#job}/log?attempt=${attempt.id}`);
    if (attempt.id !== this.#chosen) return;
    const none = attempt.end === null
      ? 'It has printed nothing so far.'
      : 'It printed nothing, or its log is no longer kept.';
    show(this.#ui.log,
      h('h3', {}, `Log of ${attempt.id} `, h('small', {}, attempt.why || status)),
      counters.length > 0 && table([], counterRows(counters)),
      text ? h('pre', {}, text) : h('p.note', {}, none));
  }
}
