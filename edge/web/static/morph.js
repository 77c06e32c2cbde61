// Changes an element to match another in place, so that focus, selection, scrolling and
// folds survive. Children are paired by `data-key`, or else by position.

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
  } else if (!old.isEqualNode(fresh)) {
    copyAttributes(old, fresh);
    morphChildren(old, fresh);
  }
}

function copyAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

function morphChildren(old, fresh) {
  const keyed = new Map();
  const others = [];
  for (const child of old.childNodes) {
    if (child.dataset?.key) keyed.set(child.dataset.key, child);
    else others.push(child);
  }
  const wanted = [...fresh.childNodes].map((child) => {
    const key = child.dataset?.key;
    const match = key ? keyed.get(key) : others.shift();
    keyed.delete(key);
    if (match?.nodeName !== child.nodeName) return child;
    morph(match, child);
    return match;
  });
  const kept = new Set(wanted);
  for (const child of [...old.childNodes]) kept.has(child) || child.remove();
  let next = old.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else old.insertBefore(child, next);
  }
}
