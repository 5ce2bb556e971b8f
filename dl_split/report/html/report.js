"use strict";

// The page reads in full without this script, which only adds the filters.
for (const filters of document.querySelectorAll(".filters")) {
  const selects = [...filters.querySelectorAll("select")];
  const tiles = [...filters.parentNode.querySelectorAll(".tile")];
  const panels = [...filters.parentNode.querySelectorAll(".ranges")];
  const status = filters.querySelector("output");

  const matches = (tile) =>
    selects.every(({ name, value }) => !value || tile.dataset[name].split(" ").includes(value));

  const apply = () => {
    for (const tile of tiles) tile.hidden = !matches(tile);
    for (const panel of panels) panel.hidden = panel.dataset.class !== selects[0].value;
    if (status) status.textContent = `${tiles.filter((tile) => !tile.hidden).length} of ${tiles.length} shown`;
  };

  filters.addEventListener("change", apply);
  filters.hidden = false;
  apply();
}
