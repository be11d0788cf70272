// The page's sections and controls. What the reader has chosen lives in the controls, so an update leaves it alone.

const LAYERS = 8;
const BRIEF_ROWS = 4;
const ROWS_AT_ONCE = 100;
const RANGES = [1e3, 1e4, 1e5, 1e6, 1e7, 1e8];
const DEFAULT_RANGE = 1e5;

const choices = byId("choices").elements;
const detail = byId("detail");
let stream = null;
let range = DEFAULT_RANGE;
let rowLimit = ROWS_AT_ONCE;
let layers = [];
let opener = null;

const ORDERS = {
  size: (a, b) => b.size - a.size,
  rise: (a, b) => (b.change ?? -1) - (a.change ?? -1) || b.size - a.size,
  age: (a, b) => (b.retired ?? b.born) - (a.retired ?? a.born) || b.row - a.row,
};

const openTopic = () => stream?.byId.get(location.hash.slice(1));
const shareAt = (topic, step) => percent(step === null ? topic.size : stream.share(topic, stream.steps[step]));
const stepNote = (step) => (step === null ? "Share of articles" : describeStretch(stream, stream.steps[step]));

const largestChart = new Chart(byId("largest-chart"), "The largest topics over time", (step) => {
  fill("largest-note", stepNote(step));
  const cells = byId("legend").querySelectorAll(".size");
  layers.forEach((topic, layer) => cells[layer].replaceChildren(shareAt(topic, step)));
  return [stepNote(step), ...layers.map((topic) => `${topic.label} ${shareAt(topic, step)}`)].join(", ");
});

const detailChart = new Chart(byId("detail-chart"), "This topic over time", (step) => {
  if (!openTopic()) return "";
  const note = step === null ? "of articles" : stepNote(step);
  fill("detail-note", html("strong", {}, shareAt(openTopic(), step)), " ", note);
  return byId("detail-note").textContent;
});

function load(text) {
  const content = JSON.parse(text);
  stream = content && new Stream(content);
  const ranges = RANGES.filter((length) => 2 * length <= stream?.recordedArticles);
  const select = byId("range");
  select.hidden = !ranges.length;
  if (select.length !== ranges.length + 1) {
    const options = ranges.map((length) => new Option(`Last ${number(length)} articles`, length));
    select.replaceChildren(...options, new Option("Whole stream", Infinity));
    select.value = ranges.includes(range) ? range : Infinity;
  }
  show();
}

function show() {
  for (const element of document.querySelectorAll("[data-needs-model]")) element.hidden = !stream;
  byId("notice").hidden = stream?.hasHistory;
  if (!stream) {
    byId("highlights").hidden = true;
    return fill("notice", "The service has not loaded a model yet. Its topics will appear here.");
  }
  stream.showLast(Number(byId("range").value));
  showSummary();
  showHighlights();
  showList();
  // A dialog reports its closing a moment later, and until then the address still names its topic.
  if (detail.open || !opener) showDetail();
}

function showSummary() {
  const counts = { active: 0, retired: 0, hidden: 0 };
  for (const topic of stream.topics) counts[topic.kind] += 1;
  for (const [kind, count] of Object.entries(counts)) fill(`${kind}-count`, number(count));
  const facts = [
    `${counted(stream.articles, "article")} learned`,
    counted(counts.active + counts.hidden, "topic"),
    dateRange(stream, stream),
    `model ${stream.model}`,
  ];
  fill("summary", ...spaced(facts.filter(Boolean).map((fact) => span("", fact))));
  const noHistory = "This model has no history yet, so shares are of the words that it has learned.";
  const noTopics = "This model has no topics yet. One is born once three or more articles share a subject.";
  fill("notice", stream.topics.length ? noHistory : noTopics);
  const method = [
    `Latest is the share of the last ${counted(stream.recentArticles, "article")}.`,
    "Change compares it with the rest of the range, in percentage points.",
    "Charts are spaced by articles, and each has its own scale.",
    stream.marks.length ? "Dates are approximate, in UTC." : "Too few articles are dated and in order to show dates.",
  ];
  fill("method", stream.hasHistory ? method.join(" ") : "");
}

function showHighlights() {
  const best = (wanted, order, count) =>
    stream.topics.filter((topic) => !topic.hidden && wanted(topic)).sort(order).slice(0, count);
  const brief = (id, wanted, order, row, otherwise) => {
    const rows = best(wanted, order, BRIEF_ROWS).map((topic) => row(stream, topic));
    fill(id, ...(rows.length ? rows : [html("li", { class: "none" }, otherwise)]));
  };
  layers = best((topic) => topic.size > 0, ORDERS.size, LAYERS);
  fill("legend", ...layers.map(legendRow));
  largestChart.drawStack(stream, layers.map((topic) => stream.series(topic)));
  byId("largest").hidden = !stream.hasHistory;
  fill("rising-note", stream.hasHistory ? `Latest ${counted(stream.recentArticles, "article")}` : "");
  brief("rising", (topic) => stream.isRising(topic), ORDERS.rise, risingRow, "No topic stands out.");
  brief("born", (topic) => topic.born > 0, (a, b) => b.born - a.born, bornRow, "None since the model began.");
  brief("retired", (topic) => topic.kind === "retired", ORDERS.age, retiredRow, "None so far.");
}

// A search finds topics of every kind, with the active ones first among equal matches.
function showList() {
  const search = new Search(byId("search").value);
  const isSearch = search.terms.length > 0;
  const ofKind = (topic) => (topic.kind === choices.kind.value ? 0 : Infinity);
  for (const topic of stream.topics) {
    topic.rank = isSearch ? 2 * search.rank(topic) + (topic.kind !== "active") : ofKind(topic);
  }
  const order = ORDERS[choices.order.value];
  const listed = stream.topics.filter((topic) => topic.rank < Infinity).sort((a, b) => a.rank - b.rank || order(a, b));
  const rows = listed.slice(0, rowLimit).map((topic) => topicRow(stream, topic, search));
  const nothing = isSearch ? "No id, label or top word matches." : `No topic is ${choices.kind.value}.`;
  fill("rows", ...(rows.length ? rows : [html("li", { class: "none" }, nothing)]));
  byId("highlights").hidden = isSearch || !stream.topics.length;
  byId("kinds").hidden = isSearch;
  const found = isSearch ? counted(listed.length, "match", "matches") : "";
  if (byId("found").textContent !== found) fill("found", found);
  byId("more").hidden = listed.length <= rowLimit;
  fill("more", `Show more (${number(listed.length - rowLimit)} left)`);
}

function showDetail() {
  const id = location.hash.slice(1);
  if (!stream || !/^\d+$/.test(id)) return detail.close();
  const topic = openTopic();
  fill("detail-kind", `Topic ${id} `, ...(topic ? badgesOf(stream, topic) : []));
  fill("detail-title", topic ? labelOf(topic) : "No such topic");
  fill("detail-words", topic ? wordsOf(topic) : `Model ${stream.model} never had it, or it retired long ago.`);
  fill("facts", ...(topic ? factsOf(stream, topic) : []));
  byId("detail-history").hidden = !topic || !stream.hasHistory;
  if (topic) detailChart.drawCurve(stream, stream.series(topic), [["born", topic.born], ["retired", topic.retired]]);
  if (!detail.open) {
    opener = { hash: location.hash, list: document.activeElement.closest("ol") };
    detail.showModal();
    byId("detail-title").focus();
  }
}

function restartList() {
  rowLimit = ROWS_AT_ONCE;
  showList();
}

function listNewest(kind) {
  choices.kind.value = kind;
  choices.order.value = "age";
  restartList();
  byId("list").focus({ preventScroll: true });
  byId("list").scrollIntoView();
}

byId("choices").onchange = restartList;
byId("all-born").onclick = () => listNewest("active");
byId("all-retired").onclick = () => listNewest("retired");
byId("range").onchange = ({ target }) => {
  range = Number(target.value);
  show();
};
byId("search").oninput = () => {
  restartList();
  scrollTo(0, 0);
};
byId("search").onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  byId("rows").querySelector("a")?.click();
};
byId("more").onclick = () => {
  const firstNew = rowLimit;
  rowLimit += Math.max(ROWS_AT_ONCE, Math.min(rowLimit, 10 * ROWS_AT_ONCE));
  showList();
  byId("rows").children[firstNew].firstChild.focus({ preventScroll: true });
};
byId("close").onclick = () => detail.close();
detail.onclose = () => {
  if (detail.open) return;
  if (location.hash) history.pushState(null, "", location.pathname + location.search);
  // An update may have replaced the link that the browser would go back to.
  if (opener?.list) linkTo(opener.hash, opener.list)?.focus({ preventScroll: true });
  opener = null;
};
onhashchange = () => {
  detailChart.isPointing = false;
  showDetail();
  if (detail.open) byId("detail-title").focus();
};
onkeydown = (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target === byId("search") || detail.open) return;
  event.preventDefault();
  byId("search").select();
};

load(byId("content").textContent);
if (document.documentElement.dataset.mode === "live") keepCurrent(byId("content").textContent, load);
