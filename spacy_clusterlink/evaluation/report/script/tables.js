// The views that are tables.

const collator = new Intl.Collator("en", { numeric: true });
const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b));

function tableHeader(column, position) {
  const { sort } = view;
  if (!column.value) return el("th");
  const resort = () => {
    const descending = sort?.position === position ? !sort.descending : Boolean(column.numeric);
    change({ sort: { position, descending }, page: 0 });
    byId("list").querySelector("[aria-sort] button").focus();
  };
  const header = el("th", column.numeric && "number", button("plain", resort, column.title));
  if (sort?.position === position) header.ariaSort = sort.descending ? "descending" : "ascending";
  return header;
}

function table(items) {
  const rows = items.map((item) => {
    const cells = view.columns.map(({ title, numeric, value, cell }) => {
      const node = el("td", numeric && "number", cell ? cell(item) : numeric ? number(value(item)) : value(item));
      if (title) node.dataset.title = title; // a narrow window shows a row as a card, with these as its labels
      return node;
    });
    const row = Object.assign(el("tr", "", cells), { tabIndex: 0 });
    stops.set(row, [view.subjectOf?.(item) ?? item]);
    return row;
  });
  return el("table", "", el("thead", "", el("tr", "", view.columns.map(tableHeader))), el("tbody", "", rows));
}

/** The totals count errors over the whole input, where a row is one distinct error. */
const errorTotals = () =>
  el(
    "p",
    "chips",
    errorKinds.map(([kind, [title]], position) => {
      const isChosen = view.kind === position + 1;
      const choose = () => {
        change({ kind: isChosen ? 0 : position + 1, page: 0 });
        byId("kind").focus();
      };
      return Object.assign(button("chip", choose, `${title} `, el("b", "", number(data.errorKinds[kind]))), {
        ariaPressed: isChosen,
      });
    }),
  );
