const box = document.querySelector("#filter"), found = document.querySelector("#found");
const plain = (text) => text.normalize("NFC").toLowerCase();
const rows = [...document.querySelectorAll(".sample li")].map((row) => [row, plain(row.textContent)]);
const samples = [...document.querySelectorAll(".sample")].map((sample) => [sample, sample.open]);
box.addEventListener("input", () => {
  const wanted = plain(box.value.trim());
  for (const [row, text] of rows) row.hidden = !text.includes(wanted);
  for (const [sample, wasOpen] of samples) {
    sample.open = Boolean(wanted) || wasOpen;
    sample.hidden = Boolean(wanted) && !sample.querySelector("li:not([hidden])");
  }
  document.body.classList.toggle("filtered", Boolean(wanted));
  found.textContent = wanted ? `${rows.filter(([row]) => !row.hidden).length} of ${rows.length}` : "";
  scrollTo(0, 0);
});
