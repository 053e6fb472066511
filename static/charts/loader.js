// Fetches for one part of the page, where only the newest answer counts.

const trouble = document.getElementById("chart-trouble");

export class Loader {
  #url;
  #running;

  constructor(element, show) {
    this.element = element;
    this.show = show;
  }

  has = (url) => url === this.#url;

  /** Look busy for as long as the element does not show this address. */
  expect(url) {
    this.element.ariaBusy = String(!this.has(url) || Boolean(this.#running));
  }

  forget() {
    this.#running?.abort();
    this.#url = this.#running = undefined;
  }

  async load(url) {
    if (this.has(url)) return;
    this.forget();
    this.#url = url;
    const { signal } = (this.#running = new AbortController());
    this.expect(url);
    try {
      const response = await fetch(url, { signal });
      if (response.status === 404) throw new Error("the run was deleted, or this link no longer works");
      if (!response.ok) throw new Error(`the server answered ${response.status}`);
      this.element.dataset.source = url; // Exporting a chart asks for it again, at another size.
      await this.show(await response.text());
    } catch (error) {
      if (signal.aborted) return;
      trouble.textContent = `Part of this page is out of date: ${error.message}. Reload to try again.`;
      trouble.hidden = false;
    }
    if (signal.aborted) return;
    this.#running = undefined;
    this.expect(url);
  }
}
