// A section of the page. It keeps what the user has selected, and says so when it is not up to date.

import { element, nothing } from "./elements.js";
import { moment } from "./format.js";
import { Refusal } from "./server.js";

/** Figures older than this are dated, even while the server answers. */
const FRESH_MILLIS = 10_000;

export function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.getRangeAt(0).intersectsNode(node);
}

const isSameKind = (old, fresh) => old instanceof Element && old.nodeName === fresh?.nodeName;

/** Whether `morphChildren` would change selected text. */
function disturbsSelection(old, fresh) {
  return [...old.childNodes].some((child, index) => {
    const next = fresh.childNodes[index];
    if (!isSelected(child) || child.isEqualNode(next ?? null)) return false;
    return !isSameKind(child, next) || disturbsSelection(child, next);
  });
}

/** Changes only what differs, so that a selection, the focus and scroll positions stay. */
function morphChildren(old, fresh) {
  const children = [...fresh.childNodes];
  while (old.childNodes.length > children.length) old.lastChild.remove();
  children.forEach((next, index) => {
    const child = old.childNodes[index];
    if (!child) old.append(next);
    else if (child.isEqualNode(next)) return;
    else if (isSameKind(child, next)) morph(child, next);
    else child.replaceWith(next);
  });
}

function morph(old, fresh) {
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    // The content security policy allows a style only through the object model.
    if (name === "style") old.style.cssText = value;
    else if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
}

/** Gives a node new children, unless that would change selected text. Returns whether it has. */
export function update(node, ...children) {
  const fresh = element("div", ...children);
  if (disturbsSelection(node, fresh)) return false;
  morphChildren(node, fresh);
  return true;
}

export class Panel {
  static all = [];
  /** When the server gave what is on show. */
  #asOf = null;
  #stamp = element("p.stamp");

  constructor(id) {
    this.section = document.getElementById(id);
    this.body = this.section.querySelector(".body");
    this.remark = this.section.querySelector("h2 small");
    this.section.append(this.#stamp);
    Panel.all.push(this);
  }

  show(remark, children, asOf = Date.now()) {
    if (update(this.body, ...children) && update(this.remark, remark)) this.markCurrent(asOf);
    else this.#date(this.#asOf !== null, ", held while text is selected");
  }

  markCurrent(asOf = Date.now()) {
    this.#asOf = asOf;
    this.section.classList.remove("old");
    this.#date(this.#isAged());
  }

  /** For a panel whose next answer is long in coming. */
  dateIfAged() {
    if (this.#isAged() && !this.#stamp.hasChildNodes()) this.#date(true);
  }

  markOld() {
    if (this.#asOf === null) return;
    this.section.classList.add("old");
    this.#date(true);
  }

  /** Takes away what is on show, selected or not. */
  clear(message = "") {
    const notice = nothing(message);
    if (!notice.isEqualNode(this.body.firstChild)) this.body.replaceChildren(...(message ? [notice] : []));
    this.remark.replaceChildren();
    this.#asOf = null;
    this.section.classList.remove("old");
    this.#date(false);
  }

  fail(error) {
    if (error instanceof Refusal || this.#asOf === null) this.clear(error.message);
    else this.markOld();
  }

  #isAged() {
    return this.#asOf !== null && Date.now() - this.#asOf > FRESH_MILLIS;
  }

  #date(isShown, reason = "") {
    update(this.#stamp, isShown ? `As of ${moment(this.#asOf)}${reason}` : "");
  }
}
