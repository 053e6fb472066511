// Another run to start from has other sizes and settings, so the page is drawn again.

document.getElementById("from")?.addEventListener("change", ({ target }) => target.form.submit());
document.querySelector("[aria-invalid]")?.focus();
