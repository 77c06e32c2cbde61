// Words each <time> relative to the server's clock, which the viewer's own may differ from.

const [SECOND, MINUTE, HOUR, DAY] = [1e3, 6e4, 36e5, 864e5];
const exactly = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const roughly = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
let skew = 0;

export function setServerTime(milliseconds) {
  skew = milliseconds - Date.now();
}

function span(length) {
  if (length < MINUTE) return `${Math.ceil(length / SECOND)} s`;
  if (length < HOUR) return `${Math.floor(length / MINUTE)} min`;
  if (length < 2 * DAY) return `${Math.floor(length / HOUR)} h`;
  return `${Math.round(length / DAY)} days`;
}

function left(ahead) {
  if (ahead <= 0) return "ended";
  const minutes = ahead > HOUR && ahead < DAY ? Math.floor((ahead % HOUR) / MINUTE) : 0;
  return `${span(ahead)}${minutes ? ` ${minutes} min` : ""} left`;
}

function ago(ahead, at) {
  if (Math.abs(ahead) > 30 * DAY) return roughly.format(at);
  if (ahead > 5 * SECOND) return `in ${span(ahead)}`;
  return ahead > -MINUTE ? "just now" : `${span(-ahead)} ago`;
}

export function wordTimes(root = document) {
  const now = Date.now() + skew;
  for (const time of root.querySelectorAll("time[data-as]")) {
    const at = Date.parse(time.dateTime);
    const text = (time.dataset.as === "left" ? left : ago)(at - now, at);
    if (time.textContent !== text) time.textContent = text;
  }
}

document.addEventListener("pointerover", ({ target }) => {
  if (target.matches("time[data-as]")) target.title = exactly.format(Date.parse(target.dateTime));
});
