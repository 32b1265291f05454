// What the page says of the selected node: its rule, its counts and its lesson.

function showTab(name) {
  for (const tab of document.querySelectorAll("[role=tab]")) {
    const chosen = tab.id === `${name}-tab`;
    tab.setAttribute("aria-selected", chosen);
    byId(tab.getAttribute("aria-controls")).hidden = !chosen;
  }
}

function rankingTable(model, scoreName, ranking) {
  const rows = ranking.map(([name, score], rank) =>
    element(
      "tr",
      rank ? {} : { class: "winner" },
      element("th", { scope: "row" }, model.phrases[name]),
      element("td", {}, model.phrases[score]),
    ),
  );
  const headers = ["Chosen, and runners-up", scoreName].map((text) => element("th", { scope: "col" }, text));
  return element("table", {}, element("thead", {}, element("tr", {}, headers)), element("tbody", {}, rows));
}

function showDetails(model, member, id) {
  const node = member.nodes[id];
  const phrase = (index) => model.phrases[index];
  const conditions = node.rule.map((index) => element("li", {}, phrase(index)));
  byId("node-panel").replaceChildren(
    element("p", { class: "kicker" }, node.name),
    element("h3", {}, node.question ? [] : swatch(node.colour), phrase(node.title)),
    element("p", { class: "kicker" }, member.rules ? "Applies when" : "Reached by"),
    element("ul", { class: "rule" }, conditions.length ? conditions : element("li", {}, member.noRule)),
    element("p", {}, phrase(node.summary)),
    node.counts?.length ? classTable(model.classes, node.counts, true) : "",
    node.ranking?.length ? rankingTable(model, member.scoreName, node.ranking) : "",
    ...node.remarks.map((index) => element("p", { class: "quiet" }, phrase(index))),
    node.lesson ? element("p", {}, element("a", { href: "#lesson" }, "See the working for this node ↓")) : "",
  );
  if (!byId("lesson")) return;
  byId("lesson-body").innerHTML = node.lesson ?? ""; // escaped when the page was written
  // Only the column that won is laid open, so that the choice is not pages away.
  for (const part of byId("lesson-body").querySelectorAll(".whytree-lesson > details")) {
    part.open = part.firstElementChild.textContent === phrase(node.title);
  }
  byId("lesson-absent").hidden = Boolean(node.lesson);
  byId("lesson-call").textContent = `node=${id}`;
}
