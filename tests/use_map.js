// Uses the map as a person would, and leaves what it saw in the page for test_pictures.py.
(async () => {
  const seen = { errors: [] };
  const note = (event) => seen.errors.push(event.message ?? event.blockedURI ?? `${event.reason}`);
  for (const kind of ["error", "unhandledrejection", "securitypolicyviolation"]) {
    addEventListener(kind, note);
  }
  const find = (selector) => document.querySelector(selector);
  const settle = () => new Promise((resolve) => setTimeout(resolve, 200));
  const results = () =>
    [...document.querySelectorAll("#results button")].map((row) =>
      [...row.children].map((part) => part.textContent));
  const submit = async (form, fields) => {
    for (const [id, value] of Object.entries(fields)) find(`#${id}`).value = value;
    find(form).requestSubmit();
    await settle();
    return results();
  };
  const width = () => find("#plot").layout.xaxis.range.reduce((low, high) => high - low);

  await settle();
  seen.linked = results();
  seen.searched = await submit("#search", { word: " A1" });
  seen.analogy = await submit("#analogy", { a: "a1", b: "a2", c: "c1" });
  await submit("#search", { word: "nowhere" });
  seen.unknown = find("#heading").textContent;

  seen.markup = [];
  for (const word of words.slice(-4)) {
    await submit("#search", { word });
    seen.markup.push([find("#word").value, find(".label.chosen").textContent]);
  }
  seen.title = document.title;
  seen.injected = document.querySelectorAll("img, b").length;

  find("#reset").click();
  await settle();
  const label = find("#labels .label");
  const box = label.getBoundingClientRect();
  const at = { clientX: box.x + box.width / 2, clientY: box.y + box.height / 2, bubbles: true };
  for (const kind of ["mousedown", "mouseup"]) {
    document.elementFromPoint(at.clientX, at.clientY).dispatchEvent(new MouseEvent(kind, at));
  }
  await settle();
  [seen.label, seen.clicked] = [label.textContent, results()];

  const before = width();
  find("#zoom-in").click();
  await settle();
  seen.zoom = before / width();

  const report = Object.assign(document.createElement("pre"), { id: "seen" });
  report.textContent = JSON.stringify(seen);
  document.body.append(report);
})();
