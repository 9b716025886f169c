const PIPE_ROW_HEIGHT = 17;
const PIPE_HELP = "Drag to zoom, double-click to show all. A dark line marks the critical path.";

// A bar is as in _inside/chart.py. Returns the plot, which the caller destroys.
function showPipes(parent, { rows, labels, cores_left_out: leftOut }) {
  const more = leftOut ? ` ${countText(leftOut)} more cores are only in the file of --trace.` : "";
  const area = element("div", { className: "pipes" });
  const title = element("h3", {}, "Pipes", element("small", {}, "Each time is an estimate that no NPU has checked."));
  parent.append(title, area, element("p", { className: "faint" }, PIPE_HELP + more));
  const last = Math.max(1, ...rows.map((row) => row.bars.at(-1)?.[1] ?? 0));
  const names = rows.map((row, at) => (rows[at - 1]?.core === row.core ? row.pipe : `core ${row.core}  ${row.pipe}`));
  const plot = chart(area, {
    height: rows.length * PIPE_ROW_HEIGHT + 28,
    padding: [0, 24, 4, 0],
    data: [
      [0, last],
      [0, rows.length],
    ],
    scales: { x: { time: false }, y: { range: () => [0, rows.length], dir: -1 } },
    cursor: { y: false, points: { show: false }, drag: { x: true, y: false, dist: 4 } },
    axes: [
      { ...AXIS, side: 0, size: 24, space: 90, values: (_, splits) => splits.map(pipeTimeText) },
      { ...AXIS, size: 96, grid: { show: false }, splits: () => names.map((_, at) => at + 0.5), values: () => names },
    ],
    draw: (drawn) => drawPipes(drawn, rows, labels),
    tipAt: (time, at) => {
      const slack = (2 * (plot.scales.x.max - plot.scales.x.min)) / plot.over.clientWidth;
      const bars = rows[Math.floor(at)]?.bars ?? [];
      const barWithin = (reach) => bars.find(([start, end]) => start - reach <= time && time <= end + reach);
      const bar = barWithin(0) ?? barWithin(slack);
      return bar && pipeBarText(bar, labels);
    },
  });
  return plot;
}

// With more digits than timeText, or the ticks of a close zoom would all read the same.
const pipeTimeText = (ns) => (ns < 1000 ? `${numberText(ns, 6)} ns` : `${numberText(ns / 1000, 7)} µs`);

function pipeBarText([start, end, label, count, isCritical], labels) {
  const what = count > 1 ? `${countText(count)} instructions, mostly ${labels[label]}` : labels[label];
  return `${what}\nan estimated ${timeText(end - start)}, from ${timeText(start)}${isCritical ? "; critical" : ""}`;
}

function drawPipes({ ctx, bbox, scales }, rows, labels) {
  const { min, max } = scales.x;
  const ratio = devicePixelRatio;
  const place = (time) => bbox.left + ((Math.max(min, Math.min(max, time)) - min) / (max - min)) * bbox.width;
  const height = bbox.height / rows.length;
  const shortLabels = labels.map((label) => label.replace(/ at (.*\/)?/, " "));
  Object.assign(ctx, { textAlign: "left", textBaseline: "middle", font: `${10 * ratio}px system-ui, sans-serif` });
  rows.forEach((row, at) => {
    const top = bbox.top + at * height;
    ctx.fillStyle = AXIS.ticks.stroke;
    if (rows[at - 1]?.core !== row.core) ctx.fillRect(bbox.left, top, bbox.width, ratio);
    for (const [start, end, label, , isCritical] of row.bars) {
      if (end < min || start > max) continue;
      const [left, span] = [place(start), place(end) - place(start)];
      const width = Math.max(ratio, span > 4 * ratio ? span - ratio : span);
      ctx.fillStyle = kernelColour(label);
      ctx.fillRect(left, top + 0.14 * height, width, 0.76 * height);
      ctx.fillStyle = "#17212f";
      if (isCritical) ctx.fillRect(left, top + 0.8 * height, width, 0.16 * height);
      ctx.fillStyle = "#fff";
      const text = shortLabels[label] ?? "";
      if (width > 40 * ratio && ctx.measureText(text).width < width - 6 * ratio)
        ctx.fillText(text, left + 3 * ratio, top + 0.5 * height);
    }
  });
}
