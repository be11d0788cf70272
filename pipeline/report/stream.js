// The figures: shares over a range of articles, dates, and search. Nothing here touches the document.

const STEPS = 48;
const MIN_STEP_ARTICLES = 25;
const RECENT_FRACTION = 0.1;

class Stream {
  constructor({ model, articles, marks, bounds, shares, topics }) {
    Object.assign(this, { model, articles, marks, bounds });
    this.hasHistory = bounds.length > 0;
    this.roots = atob(shares);
    this.topics = topics.map(([id, label, words, wordShare, born, retired, successor, named, pinned, hidden], row) => {
      const kind = retired !== null ? "retired" : hidden ? "hidden" : "active";
      return { id, label, words, wordShare, born, retired, successor, named, pinned, hidden, kind, row };
    });
    this.byId = new Map(this.topics.map((topic) => [topic.id, topic]));
  }

  get recordedArticles() {
    return this.hasHistory ? this.bounds.at(-1) - this.bounds[0] : 0;
  }

  // Every share is then of the last `length` articles.
  showLast(length) {
    const to = (this.to = this.bounds.at(-1) ?? this.articles);
    const from = (this.from = Math.max(this.bounds[0] ?? 0, to - length));
    const count = Math.max(1, Math.min(STEPS, Math.floor((to - from) / MIN_STEP_ARTICLES)));
    const edge = (index) => Math.round(from + ((to - from) * index) / count);
    this.steps = Array.from({ length: count }, (_, index) => this.stretch(edge(index), edge(index + 1)));
    this.duration = (this.timeAt(to) ?? NaN) - (this.timeAt(from) ?? NaN);
    this.recentArticles = Math.round((to - from) * RECENT_FRACTION);
    const split = to - this.recentArticles;
    const [whole, earlier, recent] = [this.stretch(from, to), this.stretch(from, split), this.stretch(split, to)];
    const canCompare = this.hasHistory && count > 1;
    for (const topic of this.topics) {
      topic.size = this.hasHistory ? this.share(topic, whole) : topic.wordShare;
      topic.earlier = this.share(topic, earlier);
      topic.recent = this.share(topic, recent);
      topic.change = canCompare && topic.kind !== "retired" ? topic.recent - topic.earlier : null;
    }
  }

  // Periods are of unequal length, so each weighs by the articles that it has in the stretch.
  stretch(from, to) {
    const weights = this.bounds.slice(1).flatMap((end, period) => {
      const overlap = Math.min(to, end) - Math.max(from, this.bounds[period]);
      return overlap > 0 ? [{ period, weight: overlap / (to - from) }] : [];
    });
    return { from, to, weights };
  }

  share(topic, { weights }) {
    let share = 0;
    for (const { period, weight } of weights) {
      const at = 2 * (topic.row * (this.bounds.length - 1) + period);
      share += weight * ((this.roots.charCodeAt(at) + 256 * this.roots.charCodeAt(at + 1)) / 0xffff) ** 2;
    }
    return share;
  }

  series(topic) {
    return this.steps.map((step) => this.share(topic, step));
  }

  // By a quarter, and by more than chance would bring among so few articles.
  isRising({ change, earlier }) {
    return change > earlier / 4 && change * this.recentArticles > 3 * Math.sqrt(1 + earlier * this.recentArticles);
  }

  // The nearest mark's, in milliseconds. A date between two marks could fall in a gap when nothing was published.
  timeAt(count) {
    const distance = (mark) => Math.abs(mark[0] - count);
    const nearest = this.marks.reduce((best, mark) => (distance(mark) < distance(best) ? mark : best), [Infinity]);
    const tolerance = Math.max(this.to - this.from, this.articles - count) / 10;
    return distance(nearest) <= tolerance ? nearest[1] * 1000 : null;
  }
}

// Without accents, and in capitals, where ß meets ss and ς meets σ.
const folded = (text) => text.normalize("NFKD").replace(/\p{Mn}/gu, "").normalize().toUpperCase();
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/u;

class Search {
  constructor(query) {
    this.terms = folded(query).split(/[\s,]+/).filter(Boolean);
  }

  // 0 for the id, 1 if every term begins a word, 2 if some are only inside one, and Infinity for no match.
  rank(topic) {
    topic.text ??= folded(` ${topic.label} ${topic.words.join(" ")}`);
    const ranks = this.terms.map((term) => {
      if (term === topic.id || term === `#${topic.id}`) return 0;
      if (topic.text.includes(` ${term}`)) return 1;
      return Search.finds(term, topic.text) ? 2 : Infinity;
    });
    return Math.max(...ranks);
  }

  marks(word) {
    return this.terms.some((term) => Search.finds(term, folded(word)));
  }

  // Where a script has no spaces, a term may be a phrase that the model holds in pieces.
  static finds(term, text) {
    const isPiece = (word) => word.length > 1 && term.includes(word);
    return text.includes(term) || (UNSPACED.test(term) && text.split(" ").some(isPiece));
  }
}
