// @ts-check
// Draws the charts that render/html.cpp describes, and switches between tabs.
"use strict";

/**
 * @typedef {{name: string, x: number[], y: number[], xEnds: number[], yEnds: number[], labels: string[],
 *            guide: boolean, colour: number}} Series
 * @typedef {{kind: "bars" | "ranges" | "areas" | "lines" | "points", xLabel: string, yLabel: string,
 *            categories: string[], series: Series[]}} Spec
 */

// Paul Tol's muted scheme, which stays distinct for colour-blind readers, and two greys.
const PALETTE = ["#332288", "#88ccee", "#cc6677", "#ddcc77", "#117733", "#882255", "#44aa99", "#999933", "#aa4499",
                 "#9aa3ad", "#dde2e8"];
const SHAPES = ["circle", "rect", "triangle", "rectRot"];
const NUMBER = new Intl.NumberFormat("en-US", {maximumSignificantDigits: 4});

/** A point's interval. @param {Series} series @param {"x" | "y"} name @param {number} i @returns {number[]} */
const endsOf = (series, name, i) => [0, 1].map((end) => (name === "x" ? series.xEnds : series.yEnds)[2 * i + end] ?? series[name][i]);

/** @param {Series} series @param {"x" | "y"} name @param {number} i @returns {string} */
function withInterval(series, name, i) {
  const [low, high] = endsOf(series, name, i);
  return NUMBER.format(series[name][i]) + (low < high ? ` (${NUMBER.format(low)} to ${NUMBER.format(high)})` : "");
}

/** @param {Spec} spec @returns {boolean} */
const hasBars = (spec) => spec.kind === "bars" || spec.kind === "ranges";

/** @param {Spec} spec @param {Series} series @returns {object} */
function dataset(spec, series) {
  const colour = PALETTE[series.colour % PALETTE.length];
  const common = {label: series.name, backgroundColor: colour, borderColor: colour};
  if (spec.kind === "bars") return {...common, data: series.x, maxBarThickness: 26};
  if (spec.kind === "ranges") {
    const bar = (/** @type {number} */ x, /** @type {number} */ i) => ({x: [x, series.y[i]], y: series.labels[i]});
    const data = series.labels.length > 0 ? series.x.map(bar) : series.x.map((x, i) => (x === null ? null : [x, series.y[i]]));
    return {...common, data, maxBarThickness: 22, grouped: false};
  }
  const data = series.x.map((x, i) => ({x, y: series.y[i]}));
  if (series.guide) {
    return {...common, data, showLine: true, borderDash: [6, 4], borderWidth: 2, pointRadius: 0, pointHitRadius: 0, pointStyle: "line"};
  }
  if (spec.kind === "areas") {
    return {...common, data, showLine: true, stepped: true, fill: true, backgroundColor: colour + "40", borderWidth: 1, pointRadius: 0, pointStyle: "rect"};
  }
  const linePoint = data.length > 100 ? 0 : 3;  // So many points would hide their line.
  return {...common, data, showLine: spec.kind === "lines", borderWidth: 2, pointRadius: spec.kind === "lines" ? linePoint : 6,
          pointHoverRadius: 8, pointStyle: SHAPES[series.colour % SHAPES.length]};
}

/** A plug-in that draws each point's intervals. @param {Spec} spec @returns {object} */
function whiskers(spec) {
  return {
    id: "whiskers",
    /** @param {any} chart */
    beforeDatasetsDraw(chart) {
      const {ctx, scales: {x, y}} = chart;
      spec.series.forEach((series, index) => {
        if (!chart.isDatasetVisible(index)) return;
        ctx.beginPath();
        series.x.forEach((at, i) => {
          if (series.y[i] === null) return;
          const [left, right] = endsOf(series, "x", i).map((value) => x.getPixelForValue(value));
          const [bottom, top] = endsOf(series, "y", i).map((value) => y.getPixelForValue(value));
          ctx.moveTo(left, y.getPixelForValue(series.y[i]));
          ctx.lineTo(right, y.getPixelForValue(series.y[i]));
          ctx.moveTo(x.getPixelForValue(at), bottom);
          ctx.lineTo(x.getPixelForValue(at), top);
        });
        ctx.strokeStyle = PALETTE[series.colour % PALETTE.length] + "90";
        ctx.lineWidth = 1.5;
        ctx.stroke();
      });
    },
  };
}

/** @param {Spec} spec @param {any} item @returns {string | string[]} */
function tooltip(spec, item) {
  const series = spec.series[item.datasetIndex];
  const i = item.dataIndex;
  if (spec.kind === "bars") return `${series.name}: ${NUMBER.format(series.x[i])} ${spec.xLabel}`;
  if (spec.kind === "ranges") return `${series.name}: ${NUMBER.format(series.x[i])} to ${NUMBER.format(series.y[i])} ${spec.xLabel}`;
  return [series.labels[i] ?? series.name, `${spec.yLabel}: ${withInterval(series, "y", i)}`,
          `${spec.xLabel}: ${spec.categories[series.x[i]] ?? withInterval(series, "x", i)}`];
}

/** An axis that is long enough for the intervals too. @param {Spec} spec @param {"x" | "y"} name @returns {object} */
function axis(spec, name) {
  const text = name === "x" ? spec.xLabel : spec.yLabel;
  const common = {title: {display: text !== "", text}, grid: {color: "#eef1f5"}};
  if (hasBars(spec)) {
    return {...common, stacked: spec.kind === "bars", ...(name === "y" && {grid: {display: false}, ticks: {autoSkip: false}}),
            ...(name === "x" && text.startsWith("%") && spec.series.reduce((sum, series) => sum + series.x[0], 0) > 99.9 && {max: 100})};
  }
  if (spec.kind === "areas") return {...common, beginAtZero: true, ...(name === "x" && {bounds: "data", ticks: {includeBounds: false}})};
  if (name === "x" && spec.categories.length > 0) {
    return {...common, min: -0.5, max: spec.categories.length - 0.5,
            afterBuildTicks: (/** @type {any} */ scale) => (scale.ticks = spec.categories.map((_, value) => ({value}))),
            ticks: {callback: (/** @type {number} */ value) => spec.categories[value]}};
  }
  const ends = spec.series.flatMap((series) => series[name].flatMap((value, i) => (value === null ? [] : endsOf(series, name, i))));
  const [least, most] = [ends.reduce((a, b) => Math.min(a, b), Infinity), ends.reduce((a, b) => Math.max(a, b), -Infinity)];
  const room = 0.05 * (most - least);
  return {...common, suggestedMin: Math.max(Math.min(0, least), least - room), suggestedMax: most + room};
}

/** @param {HTMLElement} box */
function draw(box) {
  /** @type {Spec} */
  const spec = JSON.parse(box.dataset.chart ?? "");
  if (hasBars(spec)) box.style.height = `${100 + 32 * spec.categories.length}px`;
  new Chart(box.firstElementChild, {
    type: hasBars(spec) ? "bar" : "scatter",
    data: {labels: hasBars(spec) ? spec.categories : undefined, datasets: spec.series.map((series) => dataset(spec, series))},
    plugins: hasBars(spec) ? [] : [whiskers(spec)],
    options: {
      animation: false,
      locale: "en-US",
      maintainAspectRatio: false,
      devicePixelRatio: Math.max(2, window.devicePixelRatio),
      indexAxis: hasBars(spec) ? "y" : "x",
      interaction: spec.kind === "areas" ? {mode: "nearest", axis: "x", intersect: false} : {mode: "nearest", intersect: true},
      scales: {x: axis(spec, "x"), y: axis(spec, "y")},
      plugins: {
        legend: {display: spec.series.length > 1 || hasBars(spec), align: "end", labels: {usePointStyle: !hasBars(spec), boxWidth: hasBars(spec) ? 12 : 8, boxHeight: hasBars(spec) ? 12 : 8}},
        tooltip: {callbacks: {label: (/** @type {any} */ item) => tooltip(spec, item)}},
      },
    },
  });
}

function drawVisibleCharts() {
  for (const box of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-chart]"))) {
    if (!box.closest("[hidden]") && !Chart.getChart(box.firstElementChild)) draw(box);
  }
}

/** Shows the panel that belongs to a button: the panels follow the row of buttons, in the same order.
 * @param {HTMLElement} pressed */
function selectTab(pressed) {
  const row = /** @type {HTMLElement} */ (pressed.parentElement);
  let panel = row;
  for (const button of row.children) {
    panel = /** @type {HTMLElement} */ (panel.nextElementSibling);
    panel.hidden = button !== pressed;
    button.setAttribute("aria-pressed", String(button === pressed));
  }
  drawVisibleCharts();
}

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.color = "#445";
for (const button of document.querySelectorAll("nav button")) button.addEventListener("click", () => selectTab(button));
drawVisibleCharts();
