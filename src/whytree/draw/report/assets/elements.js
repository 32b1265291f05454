// Making elements and wording numbers. Text goes in as text nodes, so a user's names are never read as markup.

const byId = (id) => document.getElementById(id);

function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.flat());
  return made;
}

const element = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

const svgElement = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS(byId("canvas").namespaceURI, tag), attributes, children);

/** As `replaceChildren`, but those that stay are left in place, which spares the browser setting their text again. */
function showOnly(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

const countText = (count) =>
  count.toLocaleString("en", count < 0.1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 2 });

const numberText = (value) => String(Math.abs(value) >= 1e6 ? Math.round(value) : Number(value.toPrecision(6)));

function shareText(share) {
  const text = `${Number((100 * share).toFixed(1))}%`;
  if (text === "100%" && share < 1 - 1e-9) return ">99.9%";
  return text === "0%" && share > 1e-9 ? "<0.1%" : text;
}

const swatch = (colour) => element("span", { class: "swatch", style: `background:${colour}` });

/** A line and a bar for each class that has a share, with its count if `counted`. */
function classTable(classes, amounts, counted) {
  const total = sum(amounts);
  const present = [...amounts.keys()].filter((index) => amounts[index] > 0).sort((a, b) => amounts[b] - amounts[a]);
  const rows = present.map((index) => {
    const { name, colour } = classes[index];
    const share = amounts[index] / total;
    return element(
      "tr",
      {},
      element("th", { scope: "row" }, swatch(colour), name),
      element("td", { class: "bar" }, element("span", { style: `width:${100 * share}%;background:${colour}` })),
      counted ? element("td", {}, countText(amounts[index])) : [],
      element("td", {}, element("data", { value: share }, shareText(share))),
    );
  });
  return element("table", { class: "shares" }, element("tbody", {}, rows));
}
