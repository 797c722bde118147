// Draws the figures that the server describes, once the rest of the page is readable.

const dark = matchMedia("(prefers-color-scheme: dark)");
const touch = matchMedia("(hover: none)");
const phone = matchMedia("(max-width: 520px)");

const config = { displayModeBar: false, showSendToCloud: false, responsive: true };
const axis = {
  automargin: true,
  gridcolor: "var(--line)",
  zeroline: false,
  title: { standoff: 10, font: { size: 12 } },
};
const template = {
  data: { bar: [{ hoverinfo: "text" }], heatmap: [{ hoverinfo: "text" }], scatter: [{ hoverinfo: "text" }] },
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "var(--muted)" },
    paper_bgcolor: "var(--surface)",
    plot_bgcolor: "var(--surface)",
    margin: { l: 8, r: 20, t: 10, b: 8 },
    showlegend: false,
    hovermode: "closest",
    hoverlabel: { align: "left", bgcolor: "var(--surface)", bordercolor: "var(--line-strong)", font: { color: "var(--text)" } },
    xaxis: axis,
    yaxis: axis,
  },
};

let plotly;
let figures = {};

function loadPlotly() {
  plotly ??= new Promise((onload, onerror) => {
    const src = document.getElementById("charts-script").dataset.plotly;
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  return plotly;
}

// A copy in which the stylesheet's variables are real colours. Labels are left alone.
function themed(value, isColour = false) {
  if (Array.isArray(value)) return value.map((item) => themed(item, isColour));
  if (value instanceof Object) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, themed(item, key.includes("color"))]));
  }
  const variable = isColour && /^var\((.+)\)$/.exec(value);
  return variable ? getComputedStyle(document.body).getPropertyValue(variable[1]) : value;
}

function merge(target, changes) {
  for (const [key, value] of Object.entries(changes)) {
    target[key] = value instanceof Object && target[key] ? merge(target[key], value) : value;
  }
  return target;
}

function figureOf(chart) {
  const figure = themed(figures[chart.dataset.figure]);
  figure.layout.template = themed(template);
  return figure;
}

async function draw(chart) {
  const { data, layout, narrow = {}, narrow_data = [] } = figureOf(chart);
  if (phone.matches) merge({ data, layout }, { data: narrow_data, layout: narrow });
  // A finger's drag scrolls the page.
  if (touch.matches) layout.dragmode = false;
  await Plotly.newPlot(chart, data, layout, config);
  chart.on("plotly_click", ({ points, event }) => {
    // The touch may have begun a scroll. A real tap comes again as a mouse event.
    if (event.type === "touchstart") return;
    // Where nothing can hover, a tap shows the numbers. A cell shows its own already.
    const opens = !touch.matches || points[0].data.type === "heatmap";
    if (opens && points[0].customdata) location.assign(points[0].customdata);
  });
}

async function drawAll() {
  const distance = (chart) => Math.abs(chart.getBoundingClientRect().top);
  for (const chart of [...document.querySelectorAll(".chart")].sort((a, b) => distance(a) - distance(b))) {
    if (chart.isConnected && figures[chart.dataset.figure]) await draw(chart);
    await new Promise((resume) => setTimeout(resume));
  }
}

async function readFigures(view) {
  if (!view.dataset.figures) return JSON.parse(view.querySelector("#figures").textContent);
  return (await fetch(view.dataset.figures)).json();
}

async function show() {
  const view = document.getElementById("view");
  if (!view.querySelector(".chart")) return;
  try {
    const [fresh] = await Promise.all([readFigures(view), loadPlotly()]);
    if (!view.isConnected) return;
    figures = fresh;
  } catch {
    view.classList.add("charts-failed");
    return;
  }
  await drawAll();
}

// An image stands alone, so it gets the title, key and credit that the page shows around a chart.
function save(card, format) {
  const chart = card.querySelector(".chart");
  const { data, layout } = figureOf(chart);
  const key = [...card.querySelectorAll(".key li")].map((item) => ({
    x: [null],
    y: [null],
    mode: "markers",
    name: item.innerHTML,
    marker: { size: 10, symbol: item.dataset.symbol, color: getComputedStyle(item).getPropertyValue("--colour") },
  }));
  const credit = Object.assign(document.createElement("p"), { textContent: card.closest("#view").dataset.credit });
  const subtitle = `${card.querySelector("header p").innerHTML}<br>${credit.innerHTML}`;
  merge(layout, {
    title: { text: card.querySelector("h2").innerHTML, subtitle: { text: subtitle }, x: 0.02, y: 1, yanchor: "top", pad: { t: 24 } },
    margin: { t: chart.dataset.figure === "tasks" ? 150 : 120, l: 24, r: 24, b: 24 },
    showlegend: true,
  });
  const traces = [...data.map((trace) => ({ ...trace, showlegend: false })), ...key];
  const size = { width: 1100, height: chart.clientHeight + 130, scale: format === "png" ? 2 : 1 };
  Plotly.downloadImage({ data: traces, layout }, { format, filename: `rexbench-${chart.dataset.figure}`, ...size });
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".save button") && window.Plotly) save(target.closest(".chart-card"), target.dataset.format);
});
document.addEventListener("htmx:beforeCleanupElement", ({ target }) => {
  if (target.classList?.contains("js-plotly-plot")) Plotly.purge(target);
});
document.addEventListener("htmx:afterSettle", ({ target }) => target.id === "view" && show());
for (const query of [dark, phone]) query.addEventListener("change", () => window.Plotly && drawAll());
show();
