const commits = JSON.parse(document.getElementById("commits").textContent);
const figures = document.querySelectorAll("figure.series");

// follow has a chart read out the run under the pointer, or the one that the arrow keys reach.
function follow(figure) {
  const chart = figure.querySelector(".timeline"), cursor = figure.querySelector(".plot i"), status = figure.querySelector(".status");
  let parsed, shown = Infinity;
  const points = () => parsed ??= JSON.parse(figure.dataset.points);

  function show(index) {
    shown = Math.min(Math.max(index, 0), points().length - 1);
    const [at, value, lo, hi] = points()[shown], [label, date, subject] = commits[at];
    const interval = lo === undefined || lo === hi ? "" : ` (${lo} to ${hi})`;
    status.textContent = `${value}${figure.dataset.suffix}${interval} at ${label}, ${date}: ${subject}`;
    cursor.style.left = 100 * (at + 0.5) / commits.length + "%";
    cursor.hidden = false;
  }

  chart.onpointermove = chart.onpointerdown = event => {
    const box = cursor.parentElement.getBoundingClientRect();
    const place = commits.length * (event.clientX - box.left) / box.width - 0.5;
    const distance = i => Math.abs(points()[i][0] - place);
    show(points().reduce((best, _, i) => distance(i) < distance(best) ? i : best, 0));
  };
  chart.onkeydown = event => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) show(shown + step);
  };
}
figures.forEach(follow);

const search = document.querySelector("[type=search]");
if (search) {
  search.parentElement.hidden = false;
  search.oninput = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const figure of figures) {
      const title = figure.querySelector("h4").textContent.toLowerCase();
      figure.hidden = !words.every(word => title.includes(word));
    }
    const matches = [...figures].filter(figure => !figure.hidden).length;
    search.nextElementSibling.textContent = search.value ? `${matches} of ${figures.length} series` : "";
  };
  // A link to a series that the filter hides lifts the filter.
  document.addEventListener("reveal", event => {
    if (!event.target.hidden) return;
    search.value = "";
    search.oninput();
  });
}
