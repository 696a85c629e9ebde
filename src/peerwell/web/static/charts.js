// Draws each [data-chart] element from the Vega-Lite specification that it holds.
// Vega's expressions are interpreted, because the page's security policy forbids eval.
import { expressionInterpreter } from "./vendor/vega-interpreter-2.3.2.js";

const style = getComputedStyle(document.body);
const colour = (name) => style.getPropertyValue(`--${name}`).trim();

const config = {
  font: style.fontFamily,
  background: null,
  view: { stroke: null },
  axis: { labelColor: colour("muted"), labelFontSize: 12, labelPadding: 6, gridColor: colour("line") },
  axisX: { domainColor: colour("field"), ticks: false, labelFlush: true, labelPadding: 10 },
  axisY: { domain: false, ticks: false },
  bar: { color: colour("accent"), cornerRadiusEnd: 2 },
  circle: { color: colour("accent"), size: 70 },
  rule: { color: colour("accent-soft"), strokeWidth: 2 },
};

async function draw(element) {
  const { spec } = vegaLite.compile({
    ...JSON.parse(element.dataset.chart),
    width: element.clientWidth,
    height: element.clientHeight,
    autosize: { type: "fit", contains: "padding" },
    config,
  });
  const view = new vega.View(vega.parse(spec, null, { ast: true }), {
    expr: expressionInterpreter,
    renderer: "svg",
    container: element,
    hover: true,
  });
  await view.runAsync();
  new ResizeObserver(() => view.width(element.clientWidth).resize().runAsync()).observe(element);
}

document.querySelectorAll("[data-chart]").forEach(draw);
