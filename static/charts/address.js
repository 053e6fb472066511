// The page's address holds all its state, so a copied link shows what the sender saw.

const listeners = [];
const notify = () => listeners.forEach((listener) => listener());
addEventListener("popstate", notify);

export const onChange = (listener) => listeners.push(listener);
export const read = (name) => new URLSearchParams(location.search).get(name) ?? "";

/** Set or, with "", remove options. Back undoes the change if it is a `step`. */
export function change(options, { step = false } = {}) {
  const url = new URL(location);
  for (const [name, value] of Object.entries(options)) {
    if (value === "") url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  }
  if (url.href !== location.href) history[step ? "pushState" : "replaceState"](null, "", url);
  notify();
}

/** The options that every part of a result is asked for with. */
export const EVERYWHERE = ["by", "only", "zone"];

/** A relative address with the named options, and any others. */
export function link(path, names, others = {}) {
  const chosen = [...new URLSearchParams(location.search)].filter(([name, value]) => value && names.includes(name));
  return `${path}?${new URLSearchParams([...chosen, ...Object.entries(others)])}`;
}
