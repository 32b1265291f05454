// The form: a field for each column that the model asks about, and the answer and path of what is typed.

const MOST_OPTIONS = 300; // a column with more levels is typed, with suggestions
const MOST_STEPS = 40;
const UNSEEN = -1;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:\.(\d{1,6}))?)?(Z|[+-]\d\d:\d\d)?)?$/;

/** Seconds since 1970, by way of whole microseconds as in Python, or undefined. A time with no zone is in UTC. */
function dateSeconds(text) {
  const [, day, minute = "00:00", second = "00", fraction = "", zone = "Z"] = DATE.exec(text) ?? [];
  const milliseconds = Date.parse(`${day}T${minute}:${second}${zone}`);
  // JavaScript takes 30 February for a day in March.
  if (!day || Number.isNaN(milliseconds) || !new Date(day).toISOString().startsWith(day)) return undefined;
  return Number(BigInt(milliseconds) * 1000n + BigInt(fraction.padEnd(6, "0"))) / 1e6;
}

/** Each kind of field can `read` its encoded value (undefined if it is unreadable) and `write` a cell of a sample. */
function makeField({ kind, levels }, id) {
  if (levels && levels.length <= MOST_OPTIONS) {
    const options = levels.map((level, code) => new Option(/^\S(.*\S)?$/.test(level) ? level : `"${level}"`, code));
    const input = element("select", { id }, new Option("(missing)", ""), options, new Option("(a new value)", UNSEEN));
    return { input, read: () => (input.value ? Number(input.value) : NaN), write: (code) => (input.value = code ?? "") };
  }
  const placeholder = kind === "date" ? "missing, or 2024-12-31" : "missing";
  const input = element("input", { id, placeholder, autocomplete: "off", spellcheck: false });
  if (levels) {
    const list = element("datalist", { id: `${id}-levels` });
    input.setAttribute("list", list.id);
    input.addEventListener("input", () => {
      const likely = levels.filter((level) => level.includes(input.value)).slice(0, 50);
      list.replaceChildren(...likely.map((level) => new Option(level)));
    });
    const read = () => (input.value ? levels.indexOf(input.value) : NaN);
    return { input, list, read, write: (code) => (input.value = levels[code] ?? "") };
  }
  const parse = kind === "date" ? dateSeconds : (text) => (NUMBER.test(text) ? Number(text) : undefined);
  return {
    input,
    advice: kind === "date" ? "a date, such as 2024-12-31 or 2024-12-31 18:30" : "a number, such as 1234.5",
    read: () => (input.value.trim() ? parse(input.value.trim()) : NaN),
    write: (text) => (input.value = text ?? ""),
  };
}

class RowForm {
  #nextSample = 0;
  prediction = null;

  constructor(model, onChange) {
    Object.assign(this, { model, onChange });
    this.fields = model.asked.map((index) => ({ index, ...makeField(model.columns[index], `column-${index}`) }));
    for (const { index, input, list } of this.fields) {
      byId("fields").append(element("label", { for: input.id }, model.columns[index].name), input, list ?? "");
    }
    byId("row-form").oninput = () => this.update();
    byId("row-form").onsubmit = (event) => {
      event.preventDefault();
      this.update();
    };
    byId("clear").onclick = () => {
      byId("row-form").reset();
      this.#clear("");
    };
    byId("sample")?.addEventListener("click", () => {
      const { cells, note } = model.samples[this.#nextSample++ % model.samples.length];
      this.fill(cells, note);
    });
  }

  fill(cells, note = "") {
    this.fields.forEach((field, position) => field.write(cells[position]));
    this.update(note);
  }

  #clear(message) {
    this.prediction = null;
    for (const { input, read } of this.fields) input.setAttribute("aria-invalid", read() === undefined);
    byId("result").replaceChildren(message && element("p", { class: "error" }, message));
    byId("steps").replaceChildren();
    this.onChange();
  }

  update(note = "") {
    const { model } = this;
    const row = model.columns.map(() => NaN);
    for (const { index, input, read, advice } of this.fields) {
      row[index] = read();
      if (row[index] === undefined) return this.#clear(`${model.columns[index].name} needs ${advice}, or a blank.`);
      input.removeAttribute("aria-invalid");
    }
    this.row = row;
    const { answer, label } = (this.prediction = predict(model, row));
    const chosen = model.classes[label];
    const [value, text] = chosen ? [label, chosen.name] : [answer[0], numberText(answer[0])];
    byId("result").replaceChildren(
      element("p", { class: "kicker" }, `Predicted ${model.target}`),
      element("h3", {}, chosen ? swatch(chosen.colour) : [], element("data", { id: "prediction", value }, text)),
      chosen ? classTable(model.classes, answer, false) : "",
      note && element("p", { class: "quiet" }, note),
    );
    this.onChange();
  }

  /** List the steps of the row in the member that is on show, and give back the nodes that it passes. */
  trace(memberIndex) {
    if (!this.prediction) return null;
    const { model } = this;
    const { verdicts } = this.prediction;
    const { visits } = verdicts[memberIndex];
    const member = model.members[memberIndex];
    const steps = visits.slice(0, MOST_STEPS).map((visit) => element("li", {}, this.#stepText(member, visit)));
    if (visits.length > MOST_STEPS) steps.push(element("li", {}, `and ${visits.length - MOST_STEPS} more steps`));
    const votes = verdicts.map(({ label, strength }, index) =>
      element("li", {}, `${model.members[index].name} votes ${model.classes[label]?.name} (${strength.toFixed(3)})`),
    );
    byId("steps").replaceChildren(element("ol", {}, steps), verdicts.length > 1 ? element("ul", {}, votes) : "");
    return visits.map(({ id }) => id);
  }

  #stepText(member, { id, part, branch, split }) {
    const { phrases, columns } = this.model;
    const { question, children, title, name } = member.nodes[id];
    const ofRow = part < 1 ? ` (${shareText(part)} of the row)` : "";
    if (!question) return `${name}: ${phrases[title]}${ofRow}`;
    const taken = branch >= 0 ? phrases[member.nodes[children[branch]].branch] : "";
    if (split === question.split) return `${phrases[title]}: ${taken}${ofRow}`;
    const state = Number.isNaN(this.row[question.split.column]) ? "is missing" : "has a value not seen here";
    let outcome = split ? `${columns[split.column].name} sends it to “${taken}”` : `it goes with “${taken}”`;
    if (branch < 0) outcome = branch === SHARE ? "it goes down every branch" : "it stops here";
    return `${phrases[title]} ${state}, so ${outcome}${ofRow}`;
  }
}
