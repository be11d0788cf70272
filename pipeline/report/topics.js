// The ways in which one topic is shown.

const RIGHT_TO_LEFT = /^\P{L}*[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Thaana}\p{sc=Syriac}]/u;

const labelOf = (topic) => html("bdi", { class: "label" }, topic.label);
const topicLink = (topic, className, ...children) => html("a", { href: `#${topic.id}`, class: className }, ...children);
const toneOf = (stream, topic) => (stream.isRising(topic) ? "rising" : topic.kind);
const item = (...children) => html("li", {}, ...children);

// Each word is isolated, so that one in a right-to-left script cannot reorder its neighbours.
function wordsOf(topic, search) {
  if (!topic.words.length) return span("words", "No words yet");
  const words = topic.words.map((word) => html("bdi", {}, search?.marks(word) ? html("mark", {}, word) : word));
  return html("span", { class: "words", dir: RIGHT_TO_LEFT.test(topic.words[0]) ? "rtl" : "ltr" }, ...spaced(words));
}

function badgesOf(stream, topic) {
  const isNew = topic.born > (stream.from + stream.to) / 2 && topic.kind !== "retired";
  const badges = { new: isNew, retired: topic.kind === "retired", pinned: topic.pinned, hidden: topic.hidden };
  return spaced(Object.keys(badges).flatMap((name) => (badges[name] ? [span(`badge ${name}`, name)] : [])));
}

function changeOf(stream, topic) {
  if (topic.change === null) return span("change");
  const isFlat = Math.abs(topic.change) < Math.max(SMALLEST_SHOWN, topic.size / 500);
  const signed = isFlat ? "0" : (topic.change > 0 ? "+" : "−") + hundredths(topic.change);
  return span(`change ${stream.isRising(topic) ? "rising" : ""}`, spoken(" change "), signed, span("unit", " pts"));
}

function successorOf(stream, topic) {
  const successor = stream.byId.get(topic.successor);
  if (successor) return topicLink(successor, "link", labelOf(successor));
  return topic.successor && `topic ${topic.successor}`;
}

function topicRow(stream, topic, search) {
  const successor = stream.byId.get(topic.successor);
  const fate = topic.kind === "retired" ? [moment(stream, topic.retired)] : [];
  if (successor) fate.push(", into ", labelOf(successor));
  const title = span("title", labelOf(topic), " ", ...badgesOf(stream, topic), span("fate", ...fate));
  return item(
    topicLink(
      topic,
      `row ${toneOf(stream, topic)}`,
      span("id", spoken("Topic "), topic.id),
      span("about", title, wordsOf(topic, search)),
      sparkline(stream, topic),
      span("size", spoken(" share "), percent(topic.size)),
      topic.change === null ? "" : span("recent", spoken(" latest "), percent(topic.recent)),
      changeOf(stream, topic),
    ),
  );
}

function briefRow(stream, topic, ...note) {
  const about = span("about", topicLink(topic, "whole", labelOf(topic)), span("note", ...note));
  return html("li", { class: toneOf(stream, topic) }, about, sparkline(stream, topic));
}

function risingRow(stream, topic) {
  return briefRow(stream, topic, changeOf(stream, topic), ` to ${percent(topic.recent)}`);
}

function bornRow(stream, topic) {
  return briefRow(stream, topic, moment(stream, topic.born), topic.kind === "retired" ? ", since retired" : "");
}

function retiredRow(stream, topic) {
  const successor = successorOf(stream, topic);
  return briefRow(stream, topic, moment(stream, topic.retired), ...(successor ? [", into ", successor] : []));
}

function legendRow(topic, layer) {
  return item(topicLink(topic, `tone-${layer}`, span("swatch"), labelOf(topic), " ", span("size")));
}

function factsOf(stream, topic) {
  const when = (count) =>
    moment(stream, count) + (stream.timeAt(count) === null ? "" : ` · article\u00a0${number(count)}`);
  const isRetired = topic.kind === "retired";
  const predecessors = stream.topics.filter((other) => other.successor === topic.id);
  const edits = [
    topic.named && "Named by an editor.",
    topic.pinned && "Pinned, so it will not retire.",
    topic.hidden && "Hidden from assignments.",
  ].filter(Boolean);
  const facts = {
    "Share of articles": stream.hasHistory && [percent(topic.size)],
    [`Latest ${counted(stream.recentArticles, "article")}`]: topic.change !== null && [
      `${percent(topic.recent)}, from ${percent(topic.earlier)} `,
      changeOf(stream, topic),
    ],
    "Share of words learned": !isRetired && [percent(topic.wordShare)],
    Born: [topic.born ? when(topic.born) : "With the model"],
    Retired: isRetired && [when(topic.retired)],
    Successor: isRetired && [successorOf(stream, topic) ?? "None"],
    "Took over from": predecessors.length && predecessors.map((other) => topicLink(other, "link", labelOf(other))),
    Edits: edits.length && [edits.join(" ")],
  };
  return Object.entries(facts)
    .filter(([, value]) => value)
    .flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, ...value)]);
}
