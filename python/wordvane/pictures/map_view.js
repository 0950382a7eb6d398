"use strict";
// The map. Plotly draws the points and zooms; words are only ever set as an element's textContent.

const byId = (id) => document.getElementById(id);

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

class MapView {
  static COLOURS = [
    "#4c78e0", "#f08c2e", "#2fa87a", "#e2575a", "#9a6be0",
    "#1fa9c4", "#d9ab1c", "#df6fb4", "#84b336", "#8d7b6d",
  ];
  static LABEL = { height: 19, letterWidth: 7, padding: 8, widest: 220, spacing: 8 };

  constructor({ words, points: [xs, ys], clusters }, onPick) {
    Object.assign(this, { words, xs, ys, chosen: [], near: [], boxes: [], plot: byId("plot") });
    const type = document.createElement("canvas").getContext("webgl") ? "scattergl" : "scatter";
    const accent = getComputedStyle(document.body).getPropertyValue("--accent");
    const color = clusters.map((cluster) => MapView.COLOURS[cluster]);
    const traces = [
      { x: xs, y: ys, mode: "markers", marker: { color, size: 6, opacity: 0.6 } },
      { x: [], y: [], mode: "lines", line: { color: accent, width: 1 }, opacity: 0.6 },
      { x: [], y: [], mode: "markers", marker: { color: accent, size: 8 } },
    ].map((trace) => ({ type, hoverinfo: "skip", ...trace }));
    const layout = {
      xaxis: { visible: false }, yaxis: { visible: false, scaleanchor: "x" },
      margin: { l: 0, r: 0, t: 0, b: 0 }, paper_bgcolor: "#0000", plot_bgcolor: "#0000",
      dragmode: "pan", hovermode: false, showlegend: false,
    };
    const config = { scrollZoom: true, displayModeBar: false, responsive: true, doubleClick: false };
    this.ready = Plotly.newPlot(this.plot, traces, layout, config).then(() => this.listen(onPick));
  }

  listen(onPick) {
    this.plot.on("plotly_relayouting", () => this.drawLabels());
    this.plot.on("plotly_afterplot", () => this.drawLabels());
    this.plot.addEventListener("mousemove", (event) => this.hover(this.wordAt(event)));
    this.plot.addEventListener("mouseleave", () => this.hover(-1));
    this.plot.addEventListener("click", (event) => {
      const row = this.wordAt(event);
      if (row >= 0) onPick(row);
    });
  }

  pixel(row) {
    const { xaxis, yaxis } = this.plot._fullLayout;
    return [xaxis.l2p(this.xs[row]), yaxis.l2p(this.ys[row])];
  }

  // The row of the label under the pointer, or else of the nearest point within reach, or -1.
  wordAt({ clientX, clientY }) {
    const { left, top } = this.plot.getBoundingClientRect();
    const [x, y] = [clientX - left, clientY - top];
    const box = this.boxes.find(
      (b) => Math.abs(b.x - x) < b.width / 2 && Math.abs(b.y - y) < MapView.LABEL.height / 2,
    );
    if (box) return box.row;
    let [found, reach] = [-1, 12];
    this.words.forEach((_, row) => {
      const [px, py] = this.pixel(row);
      const distance = Math.hypot(px - x, py - y);
      if (distance < reach) [found, reach] = [row, distance];
    });
    return found;
  }

  hover(row) {
    const tip = byId("tip");
    tip.hidden = row < 0;
    this.plot.classList.toggle("pointing", row >= 0);
    if (row < 0) return;
    tip.textContent = this.words[row];
    this.place(tip, this.boxes.find((box) => box.row === row) ?? this.boxesFor(row)[0]);
  }

  place(label, { x, y }) {
    Object.assign(label.style, { left: `${x}px`, top: `${y}px` });
    return label;
  }

  // Labels the selection, and then as many of the commonest words in view as have room.
  drawLabels() {
    const { clientWidth, clientHeight } = this.plot;
    const groups = [[this.chosen, "chosen", 0], [this.near, "near", 0]];
    groups.push([this.words.keys(), this.chosen.length ? "dim" : "", MapView.LABEL.spacing]);
    const labelled = new Map();
    this.boxes = [];
    for (const [rows, kind, gap] of groups) {
      for (const row of rows) {
        const [x, y] = this.pixel(row);
        if (x < 0 || y < 0 || x > clientWidth || y > clientHeight || labelled.has(row)) continue;
        const box = this.boxesFor(row).slice(0, gap ? 1 : 4).find((b) => this.hasRoom(b, gap));
        if (!box) continue;
        this.boxes.push(box);
        labelled.set(row, this.place(element("div", this.words[row], `label ${kind}`), box));
      }
    }
    byId("labels").replaceChildren(...labelled.values());
    this.hover(-1);
  }

  // Where a word's label can be centred: above its point, below, to the right or to the left.
  boxesFor(row) {
    const { height, letterWidth, padding, widest } = MapView.LABEL;
    const width = Math.min(widest, this.words[row].length * letterWidth + padding);
    const [x, y] = this.pixel(row);
    const [across, down] = [width / 2 + 7, height / 2 + 4];
    const offsets = [[0, -down], [0, down], [across, 0], [-across, 0]];
    return offsets.map(([dx, dy]) => ({ row, width, x: x + dx, y: y + dy }));
  }

  hasRoom({ x, y, width }, gap) {
    return this.boxes.every((other) =>
      Math.abs(other.y - y) >= MapView.LABEL.height + gap ||
      Math.abs(other.x - x) >= (other.width + width) / 2 + gap);
  }

  // Marks the chosen and the nearby words, and draws a line for each pair of rows in `links`.
  select(chosen, near, links) {
    Object.assign(this, { chosen, near });
    const along = (values) => [
      links.flatMap(([from, to]) => [values[from], values[to], null]),
      [...chosen, ...near].map((row) => values[row]),
    ];
    Plotly.restyle(this.plot, { "marker.opacity": chosen.length ? 0.45 : 0.6 }, [0]);
    Plotly.restyle(this.plot, { x: along(this.xs), y: along(this.ys) }, [1, 2]);
  }

  // Brings the rows into view, with some of their surroundings.
  frame(rows) {
    const extent = (values) => {
      const picked = rows.map((row) => values[row]);
      const [low, high] = [Math.min(...picked), Math.max(...picked)];
      return [(low + high) / 2, Math.max(0.7 * (high - low), 0.08)];
    };
    this.look(...extent(this.xs), ...extent(this.ys));
  }

  zoom(factor) {
    const { xaxis, yaxis } = this.plot._fullLayout;
    const scaled = ([low, high]) => [(low + high) / 2, (high - low) / 2 / factor];
    this.look(...scaled(xaxis.range), ...scaled(yaxis.range));
  }

  look(x = 0, halfWidth = 1.08, y = 0, halfHeight = 1.08) {
    const aspect = this.plot.clientWidth / this.plot.clientHeight;
    const half = Math.max(halfHeight, halfWidth / aspect);
    Plotly.relayout(this.plot, {
      "xaxis.range": [x - half * aspect, x + half * aspect],
      "yaxis.range": [y - half, y + half],
    });
  }
}
