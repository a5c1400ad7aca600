// The map of nodes against ports, and what is known of the chosen cell.
import { PortBook } from "./book.js";
import { drawEach, el, setText } from "./dom.js";
import { Grid } from "./grid.js";
import { counted, portName, severityOf } from "./words.js";

const MOST_CLAIMS = 20;
const STATES = {
  reserved: (claim) => claim.reservation,
  declared: (claim) => claim.pod || claim.service,
  observed: (claim) => claim.observed,
};
const SIGHTS = { fresh: "Its agent is reporting.", stale: "Its agent is silent; this is its last report." };
const sightOf = (node) => (Object.hasOwn(SIGHTS, node.observation) ? node.observation : "none");

export class PortMap {
  #section;
  #grid;
  #book = new PortBook([], []);
  #rows = [];
  #columns = [];
  #severities = new Map(); // by kind
  #chosen; // {node, port}, by name, so that it stays put as rows and columns come and go

  constructor(section) {
    this.#section = section;
    this.#grid = new Grid(section.querySelector("#map"), this);
  }

  show(book, conflicts, terms) {
    const { rows, columns } = book.select(terms);
    const empty = !rows.length || !columns.length;
    this.#book = book;
    this.#rows = rows;
    this.#columns = columns;
    this.#severities = new Map(conflicts.map((conflict) => [conflict.kind, severityOf(conflict)]));

    setText(this.#section.querySelector(".count"), `${counted(rows.length, "node")} × ${counted(columns.length, "port")}`);
    setText(this.#section.querySelector(".empty"),
      terms.length ? "No port matches." : "No port is reserved, declared or observed.");
    for (const part of this.#section.querySelector(".card").children) part.hidden = part.matches(".empty") !== empty;
    if (empty) return this.#grid.show(0, 0, [0, 0]);

    const chosen = this.#find(this.#chosen) ?? this.#firstOfNote();
    this.#grid.show(rows.length, columns.length, chosen);
    this.#describe(...chosen);
  }

  // Chooses a conflict's cell. False if the map lacks it.
  locate(conflict) {
    const found = this.#find({ node: conflict.node, port: conflict.port ? portName(conflict) : this.#columns[0]?.name });
    if (!found) return false;
    this.#grid.choose(...found);
    this.#section.querySelector("#map").focus();
    return true;
  }

  #find(place) {
    const row = this.#rows.findIndex(({ name }) => name === place?.node);
    const column = this.#columns.findIndex(({ name }) => name === place?.port);
    return row < 0 || column < 0 ? undefined : [row, column];
  }

  #firstOfNote() {
    const first = (holds) => this.#columns.findIndex((_, column) => this.#claims(0, column).some(holds));
    return [0, [first((claim) => claim.conflict), first(() => true), 0].find((column) => column >= 0)];
  }

  #claims(row, column) {
    return this.#book.claims(this.#rows[row].name, this.#columns[column].name);
  }

  #severity(kind) {
    return this.#severities.get(kind) ?? "critical";
  }

  corner() {
    return el("div", "Node");
  }

  rowHeading(row) {
    const node = this.#rows[row];
    const sight = sightOf(node);
    return el("div", { title: node.name }, el("span.name", node.name),
      sight !== "fresh" && el(`span.badge.${sight === "stale" ? "warning" : "plain"}`, sight === "stale" ? sight : "no report"));
  }

  columnHeading(column) {
    const { port, protocol } = this.#columns[column];
    return el("div", el("span", port), el("small", protocol));
  }

  cell(row, column) {
    const claims = this.#claims(row, column);
    const states = Object.keys(STATES).filter((state) => claims.some(STATES[state]));
    const conflict = claims.find((claim) => claim.conflict)?.conflict;
    const words = [...states, ...(conflict ? [`in conflict: ${conflict}`] : [])].join(", ") || "free";
    const label = `${this.#columns[column].name} on ${this.#rows[row].name}: ${words}`;
    const marks = conflict ? el(`b.${this.#severity(conflict)}`, "!")
      : states.map((state) => el(`b.${state}`, state[0].toUpperCase()));
    return el("div", { title: label, "aria-label": label }, marks);
  }

  onChoose(row, column) {
    this.#chosen = { node: this.#rows[row].name, port: this.#columns[column].name };
    this.#describe(row, column);
  }

  #describe(row, column) {
    const node = this.#rows[row];
    const claims = this.#claims(row, column);
    const conflict = claims.find((claim) => claim.conflict)?.conflict;
    const heading = { port: this.#columns[column].name, node: node.name, conflict, severity: this.#severity(conflict) };
    const notes = [
      !claims.length && "Nothing is known to claim this port.",
      claims.length > MOST_CLAIMS && `And ${claims.length - MOST_CLAIMS} more; berthctl ports lists them all.`,
      SIGHTS[sightOf(node)] ?? "No agent has reported, so only declarations are known.",
    ];
    drawEach(this.#section.querySelector("#detail"),
      [{ heading }, ...claims.slice(0, MOST_CLAIMS).map((claim) => ({ claim })), ...notes.filter(Boolean).map((note) => ({ note }))],
      (part) => (part.heading ? drawHeading(part.heading) : part.claim ? drawClaim(part.claim) : el("p.note", part.note)));
  }
}

function drawHeading({ port, node, conflict, severity }) {
  return el("div", el("h3", `${port} on ${node}`), conflict && el(`span.badge.${severity}`, conflict));
}

function drawClaim({ address, reservation, pod, service, observed, holder = {} }) {
  const process = [holder.process, holder.pid && `(pid ${holder.pid})`].filter(Boolean).join(" ");
  const facts = [
    ["Reserved by", reservation],
    ["Declared by", pod],
    ["NodePort of", service],
    ["Bound by", observed && (process || "an unknown process")],
    ["In pod", holder.pod],
    ["Cgroup", !holder.pod && holder.cgroup],
    ["Address", address || "every address"],
  ];
  return el("dl", facts.filter(([, value]) => value).flatMap(([name, value]) => [el("dt", name), el("dd", value)]));
}
