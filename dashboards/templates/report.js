// Draws each figure from the JSON beside it. A closed section waits until it is opened and has a width.
const axis = {
  automargin: true,
  zeroline: false,
  ticks: "",
  ticklabeloverflow: "allow",
  gridcolor: "#eceff3",
  linecolor: "#c9d0d9",
  title: { standoff: 6, font: { size: 12 } },
};
const template = {
  layout: {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#465160" },
    margin: { l: 8, r: 12, t: 8, b: 8 },
    xaxis: { ...axis, showline: true, autotickangles: [0, -35, -90] },
    yaxis: { ...axis, ticklabelstandoff: 4 },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
    hovermode: "closest",
    // On a touch screen, dragging must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  },
};
const config = {
  responsive: true,
  displaylogo: false,
  typesetMath: false,
  modeBarButtons: [["toImage", "resetScale2d"]],
  toImageButtonOptions: { format: "svg" },
};

async function draw() {
  for (const plot of document.querySelectorAll(".plot")) {
    if (plot.dataset.state || plot.closest("details:not([open])")) continue;
    plot.dataset.state = "drawing";
    const { data, layout } = JSON.parse(plot.closest("figure").querySelector("script").textContent);
    await Plotly.newPlot(plot, data, { template, ...layout }, config);
    plot.dataset.state = "drawn";
  }
}

document.addEventListener("toggle", draw, true);
draw();
