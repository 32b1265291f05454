// Joins the parts of the page.

const model = JSON.parse(byId("model").textContent);
let memberIndex = model.member;

const viewer = new Viewer(model, (id) => showDetails(model, model.members[memberIndex], id));
const form = new RowForm(model, () => viewer.light(form.trace(memberIndex)));
const segments = new SegmentTable(model, (id) => {
  showTab("node");
  byId("explorer").scrollIntoView();
  viewer.select(id, true);
});

function showMember(index) {
  const member = model.members[(memberIndex = index)];
  const entries = member.legend.map(({ width, height, markup }) =>
    Object.assign(svgElement("svg", { width, height }), { innerHTML: markup }),
  );
  byId("legend").replaceChildren(...entries);
  viewer.show(member, model.maxDepth);
  segments.show(member);
  if (form.prediction) form.onChange();
}

for (const name of ["node", "row"]) byId(`${name}-tab`).onclick = () => showTab(name);
byId("member")?.addEventListener("change", (event) => showMember(event.target.selectedIndex));
showMember(memberIndex);
if (model.row) {
  showTab("row");
  form.fill(model.row);
}
