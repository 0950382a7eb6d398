
// The panel: search, neighbours and analogies. The query is kept in the address, after the #.

const RESULTS = 12;
const SUGGESTIONS = 8;
const ANALOGY = ["a", "b", "c"];

const data = JSON.parse(byId("data").textContent);
const { words } = data;
const rowOfWord = new Map(words.map((word, row) => [word, row]).reverse());
const vectors = decodeVectors(data.vectors);
const size = vectors.length / words.length;
const view = new MapView(data, (row) => ask({ word: words[row] }, false));

// Unit vectors, stored as little-endian 16-bit integers.
function decodeVectors(base64) {
  const bytes = atob(base64);
  const integers = new Int16Array(bytes.length / 2);
  for (let i = 0; i < integers.length; i++) {
    integers[i] = bytes.charCodeAt(2 * i) | (bytes.charCodeAt(2 * i + 1) << 8);
  }
  return integers;
}

// The rows nearest by cosine to a sum of [row, sign] terms, leaving the terms out.
function nearest(terms) {
  const query = Array.from({ length: size }, (_, k) =>
    terms.reduce((sum, [row, sign]) => sum + sign * vectors[row * size + k], 0));
  const scale = 32767 * Math.hypot(...query) || 1;
  const scored = words.map((_, row) => {
    let dot = 0;
    for (let k = 0; k < size; k++) dot += query[k] * vectors[row * size + k];
    return { row, score: dot / scale };
  });
  return scored
    .filter(({ row }) => terms.every(([term]) => term !== row))
    .sort((first, second) => second.score - first.score)
    .slice(0, RESULTS);
}

function rowOf(text) {
  return rowOfWord.get(text) ?? rowOfWord.get(text.trim()) ?? rowOfWord.get(text.trim().toLowerCase());
}

function list(heading, results = []) {
  byId("heading").textContent = heading;
  byId("results").replaceChildren(...results.map(({ row, score }) => {
    const [item, button] = [element("li", ""), element("button", "")];
    button.append(element("bdi", words[row]), element("span", score.toFixed(3)));
    button.style.setProperty("--score", `${100 * Math.max(score, 0)}%`);
    button.onclick = () => ask({ word: words[row] });
    item.append(button);
    return item;
  }));
}

function showNeighbours([row]) {
  const results = nearest([[row, 1]]);
  const near = results.map((result) => result.row);
  list(`Nearest to “${words[row]}”`, results);
  view.select([row], near, near.map((other) => [row, other]));
  return [row, ...near.slice(0, RESULTS / 2)];
}

function showAnalogy([a, b, c]) {
  const results = nearest([[a, -1], [b, 1], [c, 1]]);
  const answer = results.slice(0, 1).map((result) => result.row);
  list(`${words[b]} − ${words[a]} + ${words[c]}`, results);
  view.select([a, b, c], answer, [[a, b], ...answer.map((row) => [c, row])]);
  return [a, b, c, ...answer];
}

function showQuery(moveMap) {
  const query = new URLSearchParams(location.hash.slice(1));
  const fields = (query.has("word") ? ["word"] : ANALOGY).filter((field) => query.has(field));
  const texts = fields.map((field) => (byId(field).value = query.get(field)));
  const missing = texts.find((text) => rowOf(text) === undefined);
  const show = query.has("word") ? showNeighbours : fields.length === 3 && showAnalogy;
  if (show && missing === undefined) {
    const shown = show(texts.map(rowOf));
    if (moveMap) view.frame(shown);
    return;
  }
  list(missing ? `“${missing}” is not among the words of this map.` : "");
  view.select([], [], []);
  if (!show) view.look();
}

function ask(query, moveMap = true) {
  history.pushState(null, "", `#${new URLSearchParams(query)}`);
  showQuery(moveMap);
}

function suggest({ target, inputType }) {
  const start = target.value.toLowerCase();
  const found = start ? words.filter((word) => word.toLowerCase().startsWith(start)) : [];
  const options = found.slice(0, SUGGESTIONS).map((word) => new Option(word, word));
  byId("suggestions").replaceChildren(...options);
  const wasPicked = !inputType || inputType === "insertReplacementText";
  if (wasPicked && target.id === "word") target.form.requestSubmit();
}

function listenTo(form, fields) {
  for (const field of fields) {
    Object.assign(byId(field), { oninput: suggest, autocomplete: "off", spellcheck: false });
  }
  byId(form).onsubmit = (event) => {
    event.preventDefault();
    ask(fields.map((field) => [field, byId(field).value]));
  };
}

byId("summary").textContent = `${words.length.toLocaleString("en")} words, ${size} dimensions`;
listenTo("search", ["word"]);
listenTo("analogy", ANALOGY);
for (const field of ANALOGY) byId(field).required = true;
byId("zoom-in").onclick = () => view.zoom(2);
byId("zoom-out").onclick = () => view.zoom(0.5);
byId("reset").onclick = () => {
  byId("search").reset();
  ask({});
};
addEventListener("popstate", () => showQuery(true));
view.ready.then(() => {
  view.look();
  showQuery(true);
});
