// Charts are drawn in a square of 100 units and stretched by CSS. Their text is HTML, so it keeps its size.

const canvas = (...shapes) =>
  svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" }, ...shapes);

function placed(element, side, fraction) {
  element.style[side] = `${100 * fraction}%`;
  return element;
}

// Each value stands in the middle of its step, and the first and last reach the edges.
function points(values, top) {
  const point = (x, value) => `${x.toFixed(2)},${(100 - (100 * value) / top).toFixed(2)}`;
  const middles = values.map((value, step) => point((100 * (step + 0.5)) / values.length, value));
  return [point(0, values[0]), ...middles, point(100, values.at(-1))];
}

function curve(values, top) {
  const line = points(values, top).join(" ");
  return [svg("path", { class: "area", d: `M0,100 ${line} 100,100Z` }), svg("path", { class: "line", d: `M${line}` })];
}

function sparkline(stream, topic) {
  if (!stream.hasHistory) return span("trend");
  const values = stream.series(topic);
  return span("trend", canvas(...curve(values, Math.max(...values) || 1)));
}

// Round shares from 0 to the first that is above `peak`.
function levels(peak) {
  const quarter = Math.min(peak || 0.01, 1) / 4;
  const unit = 10 ** Math.floor(Math.log10(quarter));
  const gap = unit * [1, 2, 2.5, 5, 10].find((multiple) => unit * multiple >= quarter);
  return Array.from({ length: Math.ceil((4 * quarter) / gap) + 1 }, (_, index) => index * gap);
}

function axisLabels(stream) {
  const length = stream.to - stream.from;
  const fractions = length < 4 ? [0, 1] : [0, 0.25, 0.5, 0.75, 1];
  const counts = fractions.map((fraction) => Math.round(stream.from + fraction * length));
  const times = counts.map((count) => stream.timeAt(count));
  if (times.includes(null) || !stream.duration) return counts.map(number);
  const format = isBrief(stream) ? DATES.minute : stream.duration < 365 * DAY ? DATES.day : DATES.month;
  return times.map((time) => format.format(time));
}

// The pointer moves an unseen slider, which gives the same readings to keyboards and screen readers.
class Chart {
  // `read` shows the values at a step, or the whole range's for null, and returns them as text.
  constructor(container, name, read) {
    this.read = read;
    this.drawing = html("div", { class: "drawing", "aria-hidden": "true" });
    this.cursor = html("div", { class: "cursor" });
    this.slider = html("input", { type: "range", min: 0, value: 0, "aria-label": name });
    const plot = html("div", { class: "plot" }, this.drawing, this.cursor, this.slider);
    container.append(plot);
    plot.onpointermove = plot.onpointerdown = (event) => {
      const { left, width } = plot.getBoundingClientRect();
      this.slider.value = Math.floor(((event.clientX - left) / width) * this.steps);
      this.point(true);
    };
    plot.onpointerleave = (event) => this.point(event.pointerType === "touch");
    this.slider.oninput = this.slider.onfocus = () => this.point(true);
    this.slider.onblur = () => this.point(false);
  }

  point(isPointing) {
    this.isPointing = isPointing;
    this.cursor.hidden = !isPointing;
    const step = this.slider.valueAsNumber;
    placed(this.cursor, "left", (step + 0.5) / this.steps);
    this.slider.setAttribute("aria-valuetext", this.read(isPointing ? step : null));
  }

  drawStack(stream, layers) {
    const floors = [stream.steps.map(() => 0)];
    for (const values of layers) floors.push(values.map((value, step) => value + floors.at(-1)[step]));
    this.draw(stream, Math.max(...floors.at(-1)), [], (top) =>
      layers.map((_, layer) => {
        const outline = [...points(floors[layer + 1], top), ...points(floors[layer], top).reverse()];
        return svg("path", { class: `layer tone-${layer}`, d: `M${outline.join(" ")}Z` });
      }),
    );
  }

  // `events` are pairs of a name and an article count.
  drawCurve(stream, values, events) {
    const flags = events
      .filter(([, count]) => count > stream.from)
      .map(([name, count]) => {
        const fraction = Math.min(1, (count - stream.from) / (stream.to - stream.from));
        // Before a birth and after a retirement the chart is empty, so the name goes there if it fits.
        const side = fraction > (name === "born" ? 0.2 : 0.8) ? "before" : "after";
        return placed(span(`flag ${name} ${side}`, span("", name)), "left", fraction);
      });
    this.draw(stream, Math.max(...values), flags, (top) => curve(values, top));
  }

  draw(stream, peak, flags, shapesUpTo) {
    const shares = levels(peak);
    const top = shares.at(-1);
    const level = (share) => span("level", span("", `${Number((100 * share).toPrecision(3))}%`));
    const tick = (label, index, { length }) => placed(span("tick", label), "left", index / (length - 1));
    this.drawing.replaceChildren(
      ...shares.map((share) => placed(level(share), "bottom", share / top)),
      canvas(...shapesUpTo(top)),
      span("ticks", ...axisLabels(stream).map(tick)),
      ...flags,
    );
    this.steps = stream.steps.length;
    this.slider.max = this.steps - 1;
    this.point(this.isPointing);
  }
}
