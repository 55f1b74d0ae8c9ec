// An opened turn gets its system prompt and tools, which the page holds once for all the turns that share them.
document.addEventListener("beforetoggle", event => {
  const place = event.target.querySelector(".opening:empty");
  place?.append(document.getElementById(place.dataset.from).content.cloneNode(true));
}, true);

// The grid is one tab stop, inside which the arrow keys, Home and End move.
const grid = document.querySelector(".heat");
const rows = [...grid.rows].map(row => [...row.querySelectorAll("button")]).filter(row => row.length > 0);
let stop = rows[0]?.[0];
rows.flat().forEach(button => button.tabIndex = button === stop ? 0 : -1);

grid.addEventListener("focusin", event => {
  stop.tabIndex = -1;
  stop = event.target;
  stop.tabIndex = 0;
});

grid.addEventListener("keydown", event => {
  const y = rows.findIndex(row => row.includes(stop)), x = rows[y].indexOf(stop);
  const column = button => button.parentElement.cellIndex;
  const nearest = row => row?.findLast(button => column(button) <= column(stop)) ?? row?.[0];
  const moves = {
    ArrowLeft: rows[y][x - 1], ArrowRight: rows[y][x + 1], ArrowUp: nearest(rows[y - 1]), ArrowDown: nearest(rows[y + 1]),
    Home: (event.ctrlKey ? rows[0] : rows[y])[0], End: (event.ctrlKey ? rows.at(-1) : rows[y]).at(-1),
  };
  if (event.key in moves && !event.altKey && !event.metaKey) {
    event.preventDefault();
    moves[event.key]?.focus();
  }
});
