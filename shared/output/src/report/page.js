// Sorts and filters the tables, and saves the plots.

/** The rows that a long table shows at first. */
const PAGE = 100;
/** A shorter table needs no filter. */
const FILTERED = 10;
/** What a plot takes from the page's style sheet, which a saved one lacks. */
const STYLES = [
  "fill", "stroke", "stroke-width", "stroke-linecap", "stroke-dasharray", "paint-order",
  "font-family", "font-size", "font-style", "font-weight", "text-anchor",
];
const collator = new Intl.Collator("en", { numeric: true });

/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @param {Partial<HTMLElementTagNameMap[Name]>} properties
 */
function element(name, properties) {
  return Object.assign(document.createElement(name), properties);
}

/**
 * Rises with the number that starts a cell, which may be a p-value too small for a float.
 * @param {string} text
 */
function rank(text) {
  const found = /^(-?)([\d.]+)(?:e(-?\d+))?/.exec(text.replace(/−/g, "-"));
  if (!found) return NaN;
  const size = Math.max(0, 1e6 + Math.log10(Number(found[2])) + Number(found[3] || 0));
  return found[1] ? -size : size;
}

/**
 * Cells with no number come last either way.
 * @param {HTMLTableRowElement[]} rows
 * @param {HTMLTableCellElement} heading
 * @param {number} direction 1 or -1
 */
function sorted(rows, heading, direction) {
  const isText = heading.classList.contains("text");
  const keyed = rows.map((row) => {
    const text = (row.cells[heading.cellIndex].textContent || "").trim().replace(/,/g, "");
    return { row, text, rank: rank(text) };
  });
  keyed.sort((a, b) => isText
    ? direction * collator.compare(a.text, b.text)
    : Number(isNaN(a.rank)) - Number(isNaN(b.rank)) || direction * (a.rank - b.rank) || 0);
  return keyed.map((it) => it.row);
}

/** @param {HTMLTableElement} table */
function enliven(table) {
  const [head, ...all] = table.rows;
  const filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter the rows" });
  const [count, more] = [element("span", {}), element("button", { textContent: "Show all" })];
  let [rows, limit] = [all, PAGE];

  const draw = () => {
    const wanted = filter.value.trim().toLowerCase().replace(/,/g, "");
    /** @param {HTMLTableCellElement} cell */
    const holds = (cell) => (cell.textContent || "").toLowerCase().replace(/,/g, "").includes(wanted);
    const matching = wanted ? rows.filter((row) => [...row.cells].some(holds)) : rows;
    const shown = matching.slice(0, limit);
    table.tBodies[0].replaceChildren(head, ...shown);
    count.textContent = `${shown.length.toLocaleString("en")} of ${all.length.toLocaleString("en")} rows`;
    more.hidden = shown.length === matching.length;
  };
  const showAll = () => {
    limit = Infinity;
    draw();
  };
  for (const heading of [...head.cells].filter((it) => !it.querySelector("svg"))) {
    const button = element("button", { textContent: heading.textContent, title: "Sort" });
    heading.replaceChildren(button);
    button.addEventListener("click", () => {
      const ascends = heading.getAttribute("aria-sort") !== "ascending";
      [...head.cells].forEach((it) => it.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", ascends ? "ascending" : "descending");
      rows = sorted(all, heading, ascends ? 1 : -1);
      draw();
    });
  }
  filter.addEventListener("input", draw);
  more.addEventListener("click", showAll);
  window.addEventListener("beforeprint", showAll);
  draw();
  const frame = /** @type {HTMLElement} */ (table.parentElement);
  frame.classList.add("ready");
  if (all.length > FILTERED) {
    const tools = element("div", { className: "tools" });
    tools.append(filter, count, more);
    frame.before(tools);
  }
}

/**
 * One file of these plots, each below the last, that needs no style sheet.
 * @param {SVGSVGElement[]} plots
 */
function asFile(plots) {
  const file = /** @type {SVGSVGElement} */ (plots[0].cloneNode());
  let height = 0;
  for (const plot of plots) {
    const copy = /** @type {SVGSVGElement} */ (plot.cloneNode(true));
    const copies = copy.querySelectorAll("path, text");
    plot.querySelectorAll("path, text").forEach((part, index) => {
      const style = getComputedStyle(part);
      STYLES.forEach((name) => copies[index].setAttribute(name, style.getPropertyValue(name)));
    });
    copy.querySelectorAll("a").forEach((link) => link.replaceWith(...link.childNodes));
    const box = plot.viewBox.baseVal;
    Object.entries({ y: height, width: box.width, height: box.height })
      .forEach(([name, value]) => copy.setAttribute(name, String(value)));
    height += box.height;
    file.append(copy);
  }
  const width = plots[0].viewBox.baseVal.width;
  Object.entries({ viewBox: `0 0 ${width} ${height}`, width, height })
    .forEach(([name, value]) => file.setAttribute(name, String(value)));
  return new Blob([new XMLSerializer().serializeToString(file)], { type: "image/svg+xml" });
}

/** @param {Element} figure A plot, or a stack of them. */
function offerToSave(figure) {
  const frame = element("div", { className: "saves" });
  const button = element("button", { className: "save", textContent: "Save SVG" });
  const place = figure.closest("[id]");
  figure.replaceWith(frame);
  frame.append(figure, button);
  button.addEventListener("click", () => {
    const href = URL.createObjectURL(asFile([...frame.querySelectorAll("svg")]));
    element("a", { href, download: `${document.title.split(" · ")[0]}-${place ? place.id : "plot"}.svg` }).click();
  });
}

document.querySelectorAll("table").forEach((table) => table.matches(".wide > *") && enliven(table));
document.querySelectorAll(".stack, svg:not(.stack *, table *)").forEach(offerToSave);
