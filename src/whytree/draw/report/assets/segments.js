// The table of segments, sorted by any column and shown a page at a time.

const PAGE = 25;

class SegmentTable {
  constructor(model, onChoose) {
    Object.assign(this, { model, onChoose });
    byId("more-segments").onclick = () => this.#draw(this.nShown + 4 * PAGE);
  }

  show(member) {
    const { headers, rows } = member.segments;
    const ruleText = (id) => member.nodes[id].rule.map((index) => this.model.phrases[index]);
    // A cell is what it shows, and what it is sorted by.
    this.rows = rows.map(({ id, cells }) => {
      const conditions = ruleText(id).length ? ruleText(id) : [member.noRule];
      return { id, colour: member.nodes[id].colour, cells: [[id, id], [conditions, conditions.join()], ...cells] };
    });
    const cells = headers.map((header, column) => {
      const button = element("button", { type: "button" }, header);
      button.onclick = () => this.#sort(column);
      return element("th", { scope: "col" }, button);
    });
    byId("segment-headers").replaceChildren(...cells);
    this.#sort(member.segments.sortedBy);
  }

  #sort(column) {
    const headers = [...byId("segment-headers").children];
    const isText = typeof this.rows[0]?.cells[column][1] === "string";
    const was = headers[column].getAttribute("aria-sort");
    const ascending = was ? was === "descending" : isText || column === 0;
    for (const header of headers) header.removeAttribute("aria-sort");
    headers[column].setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const compare = isText ? new Intl.Collator(undefined, { numeric: true }).compare : (a, b) => a - b;
    this.rows.sort((a, b) => (ascending ? 1 : -1) * compare(a.cells[column][1], b.cells[column][1]) || a.id - b.id);
    this.#draw(PAGE);
  }

  #draw(nShown) {
    this.nShown = nShown;
    const rows = this.rows.slice(0, nShown).map(({ id, colour, cells: [, [conditions], [answer], ...figures] }) => {
      const button = element("button", { type: "button", "aria-label": `Show ${id} in the picture` }, String(id));
      button.onclick = () => this.onChoose(id);
      return element(
        "tr",
        {},
        element("th", { scope: "row" }, button),
        element("td", {}, element("ul", { class: "rule" }, conditions.map((text) => element("li", {}, text)))),
        element("td", {}, swatch(colour), answer),
        figures.map(([text]) => element("td", {}, text)),
      );
    });
    byId("segment-rows").replaceChildren(...rows);
    const left = this.rows.length - nShown;
    Object.assign(byId("more-segments"), { hidden: left <= 0, textContent: `Show more (${countText(left)} left)` });
  }
}
