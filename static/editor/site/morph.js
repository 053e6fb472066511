// Brings elements up to date in place, so that focus, open sections and a click under way all survive.

/** `held(input)` says that its text is newer than the server's. */
export function morphChildren(old, fresh, held) {
  const olds = [...old.childNodes];
  const news = [...fresh.childNodes];
  news.forEach((node, index) => (olds[index] ? morph(olds[index], node, held) : old.append(node)));
  for (const node of olds.slice(news.length)) node.remove();
}

function morph(old, fresh, held) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  const value = old.matches("input, select, textarea") ? (held(old) ? old : fresh).value : null;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || old.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  morphChildren(old, fresh, held);
  if (value !== null && old.value !== value) old.value = value;
}
