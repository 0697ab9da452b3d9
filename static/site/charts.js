// Draws each .chart from the Plotly JSON in its data-figure, in the page's current colours.
(() => {
  const axis = {
    automargin: true, fixedrange: true, zeroline: false, exponentformat: "none", separatethousands: true,
    gridcolor: "var(--line)", linecolor: "var(--line)", zerolinecolor: "var(--line-strong)",
    title: { standoff: 10 },
  };
  const template = {
    layout: {
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "var(--muted)" },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      colorway: ["var(--accent)", ...[2, 3, 4, 5, 6].map((n) => `var(--series-${n})`)],
      margin: { l: 8, r: 12, t: 12, b: 8 },
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
      hovermode: "closest",
      hoverlabel: { bgcolor: "var(--surface)", bordercolor: "var(--line-strong)", font: { color: "var(--ink)" } },
      xaxis: axis,
      yaxis: axis,
    },
  };

  function colour(variable) {
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = variable;
    const resolved = getComputedStyle(probe).color;
    probe.remove();
    return resolved;
  }

  function themed(json) {
    const known = {};
    return JSON.parse(json, (_, value) =>
      typeof value === "string" && /^var\(--[\w-]+\)$/.test(value) ? (known[value] ??= colour(value)) : value);
  }

  function open({ points: [{ customdata }] }) {
    if (typeof customdata === "string" && /^\/(?![/\\])/.test(customdata)) location.assign(customdata);
  }

  function draw(element) {
    const first = !element.figure;
    element.figure ??= element.dataset.figure;
    const { data, layout } = themed(element.figure);
    layout.template = themed(JSON.stringify(template));
    Plotly.react(element, data, layout, { displayModeBar: false, responsive: true });
    if (first) element.on("plotly_click", open);
  }

  const charts = () => [...document.querySelectorAll(".chart")];
  const drawNew = () => charts().filter((chart) => !chart.figure && chart.checkVisibility()).forEach(draw);
  document.addEventListener("assay:theme", () => charts().filter((chart) => chart.figure).forEach(draw));
  document.addEventListener("htmx:afterSettle", drawNew);
  document.addEventListener("toggle", drawNew, true);
  document.addEventListener("assay:unfolded", drawNew);
  drawNew();
})();
