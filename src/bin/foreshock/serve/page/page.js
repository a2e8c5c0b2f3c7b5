
// The service's page, which follows the report's chart.js. Names reach it only through textContent.

const REFRESH_MILLISECONDS = 1000;
const PATIENCE_MILLISECONDS = 10000;
const LISTED_ASSETS = 200;
const LISTED_EVENTS = 50;
const CONDITION_WORDS = { fault: "Fault", sensor: "Sensor", muted: "Muted", normal: "Normal", closed: "Closed", unknown: "Waiting" };
const STATUS_MARKS = { off: MARK.off, gap: MARK.gap, "no-data": MARK.noData };

const element = (id) => document.getElementById(id);
const plots = new Plots(element("charts"));
/** The asset that is shown, and the sensor that the user chose in it. */
const shown = { asset: null, sensor: null };
let lastContact = null;
let latestRefresh = 0;

/** The service has answered, and said no. */
class Refusal extends Error {
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

async function ask(method, path, parameters) {
  const token = sessionStorage.getItem("token");
  const given = Object.entries(parameters).filter(([, value]) => value !== null);
  const response = await fetch(`${path}?${new URLSearchParams(given)}`, {
    method,
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(PATIENCE_MILLISECONDS),
  });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(response.status, answer.error);
  return answer;
}

function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** Shows a `text` in a box, or hides the box if there is none. */
function tell(id, text) {
  element(id).hidden = !text;
  setText(element(id), text);
}

function setBadge(item, condition) {
  const badge = item.querySelector(".badge");
  badge.className = `badge ${condition}`;
  setText(badge, CONDITION_WORDS[condition]);
}

/** Makes a list hold `entries`. An item stays for as long as its key does, so a refresh takes no focus and no click. */
function fillList(list, template, entries, keyOf, fill) {
  const items = new Map([...list.children].map((item) => [item.key, item]));
  const keys = new Set(entries.map(keyOf));
  for (const [key, item] of items) if (!keys.has(key)) item.remove();
  entries.forEach((entry, place) => {
    const item = items.get(keyOf(entry)) ?? element(template).content.firstElementChild.cloneNode(true);
    item.key = keyOf(entry);
    fill(item, entry);
    if (list.children[place] !== item) list.insertBefore(item, list.children[place] ?? null);
  });
}

const assetName = (name) => name || "The plant";
const localTime = (time) => new Date(time).toLocaleString();

function fillAsset(item, asset) {
  const link = item.firstElementChild;
  link.href = `#${new URLSearchParams({ asset: asset.asset })}`;
  link.ariaCurrent = String(asset.asset === shown.asset);
  const isUnknown = asset.condition === "normal" && (asset.score === null || asset.status === "no-data");
  setBadge(item, isUnknown ? "unknown" : asset.condition);
  setText(item.querySelector(".name"), assetName(asset.asset));
  const latest = asset.score === null ? "No row since the service started" : `Score ${rounded(asset.score, 2)}, ${asset.status}`;
  const seen = asset.open_events && !asset.unacknowledged ? " (acknowledged)" : "";
  setText(item.querySelector(".says"), (asset.summary ?? latest) + seen);
}

function fillEvent(item, event) {
  const kind = event.kind === "sensor" ? "sensor" : "fault";
  setBadge(item, !event.open ? "closed" : event.muted ? "muted" : kind);
  setText(item.querySelector(".says"), event.summary);
  const value = (number) => resolved(number, event.band / 10) + (event.unit ? ` ${event.unit}` : "");
  const values = event.actual === null ? "" : `Actual ${value(event.actual)}, expected ${value(event.expected)} ± ${rounded(event.band, 2)}. `;
  setText(item.querySelector(".values"), values + (event.kind === "sensor" ? "" : `Peak score ${rounded(event.peak)}.`));
  const start = event.start_time ?? localTime(event.opened_at);
  setText(item.querySelector(".span"), event.open ? `Since ${start}` : `From ${start} to ${event.end_time ?? localTime(event.closed_at)}`);
  setText(item.querySelector(".seen"), event.acknowledged_at ? `Acknowledged ${localTime(event.acknowledged_at)}` : "");
  const button = item.querySelector("button");
  button.hidden = event.acknowledged_at !== null;
  button.onclick = () => act("acknowledge", { id: event.id });
}

function fillMute(item, [sensor, until]) {
  setText(item.querySelector(".says"), `${sensor} is muted until ${localTime(1000 * until)}.`);
  item.querySelector("button").onclick = () => act("unmute", { asset: shown.asset, sensor });
}

function showCharts({ rows, shown: sensors }) {
  const isBeingRead = element("charts").contains(document.activeElement) || (plots.cursor ?? null) !== null;
  const legend = "A score above the limit alarms, and events are shaded. Green is what a sensor should read.";
  const hint = rows.length ? legend : "No row has come since the service started.";
  setText(element("chart-hint"), isBeingRead ? "The charts stand still while you read them. Click beside them to go on." : hint);
  element("charts").hidden = rows.length === 0;
  if (isBeingRead) return;
  const steps = {
    rows: rows.map(({ row }) => row),
    times: rows.map(({ time }) => time),
    scores: rows.map(({ score }) => score),
    marks: rows.map((row) => row.alarm * MARK.alarm + row.in_event * MARK.event + (STATUS_MARKS[row.status] ?? 0)),
  };
  const series = (sensor, place) => {
    const list = (key) => rows.map(({ readings }) => readings[place][key]);
    return { ...sensor, actual: list("actual"), expected: list("expected"), band: list("band") };
  };
  plots.show(steps, sensors.map(series));
}

function showAsset(recent, events) {
  setText(element("name"), assetName(recent.asset));
  const choice = element("sensor");
  if (JSON.stringify([...choice.options].map(({ value }) => value)) !== JSON.stringify(recent.sensors)) {
    choice.replaceChildren(...recent.sensors.map((name) => new Option(name, name)));
  }
  if (document.activeElement !== choice) choice.value = recent.shown[0].name;
  element("forget").hidden = !events.some((event) => event.open && event.event === null);
  element("no-events").hidden = events.length > 0;
  fillList(element("mutes"), "mute-item", Object.entries(recent.mutes), ([sensor]) => sensor, fillMute);
  fillList(element("events"), "event-item", events, ({ id }) => id, fillEvent);
  showCharts(recent);
}

/** What there is to show of an asset, or null if the service does not know it. */
async function askOfAsset(asset) {
  try {
    const [recent, { events }] = await Promise.all([
      ask("GET", "recent", { asset, sensor: asset === shown.asset ? shown.sensor : null }),
      ask("GET", "events", { asset, limit: LISTED_EVENTS }),
    ]);
    return { recent, events };
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

function showFleet({ assets, total, problems }, details) {
  if (details?.recent.asset !== shown.asset) Object.assign(shown, { asset: details?.recent.asset ?? null, sensor: null });
  element("login").hidden = true;
  element("empty").hidden = total > 0;
  element("fleet").hidden = total === 0;
  element("asset").hidden = details === null;
  tell("problems", Object.values(problems).join("\n"));
  fillList(element("assets"), "asset-item", assets, ({ asset }) => asset, fillAsset);
  setText(element("count"), assets.length < total ? `${assets.length} of ${total} assets are listed.` : "");
  if (details) showAsset(details.recent, details.events);
}

function showConnection(error) {
  document.body.classList.toggle("stale", Boolean(error));
  if (!error) lastContact = new Date();
  const since = lastContact ? ` What is shown is from ${lastContact.toLocaleTimeString()}.` : "";
  let words = "Live";
  if (error?.status === 401) {
    words = "Locked";
    element("login").hidden = false;
    setText(element("login-reason"), sessionStorage.getItem("token") ? "That token is wrong." : "This service needs its token.");
  } else if (error instanceof Refusal) {
    words = `Error: ${error.message}.${since}`;
  } else if (error) {
    words = `Disconnected; trying again.${since}`;
  }
  setText(element("connection"), words);
}

async function refresh() {
  const number = ++latestRefresh;
  try {
    const fleet = await ask("GET", "assets", { limit: LISTED_ASSETS, named: element("search").value });
    // Until the user chooses an asset, the page shows the worst.
    const asset = new URLSearchParams(location.hash.slice(1)).get("asset") ?? fleet.assets[0]?.asset;
    const details = asset === undefined ? null : await askOfAsset(asset);
    if (number !== latestRefresh) return;
    showFleet(fleet, details);
    showConnection(null);
  } catch (error) {
    if (number === latestRefresh) showConnection(error);
  }
}

/** Keeps the asset that is shown, though another may become worse, once the user works with it. */
function stayWithAsset() {
  history.replaceState(null, "", `#${new URLSearchParams({ asset: shown.asset })}`);
}

async function act(path, parameters) {
  stayWithAsset();
  try {
    await ask("POST", path, parameters);
    tell("failure", "");
  } catch (error) {
    tell("failure", `That was not done: ${error instanceof Refusal ? error.message : "the service cannot be reached"}.`);
  }
  await refresh();
}

async function keepFresh() {
  await refresh();
  setTimeout(keepFresh, REFRESH_MILLISECONDS);
}

element("login").onsubmit = (event) => {
  event.preventDefault();
  // A header cannot hold other characters, and no token has them.
  sessionStorage.setItem("token", element("token").value.trim().replace(/[^!-~]/g, "?"));
  refresh();
};
element("sensor").onchange = () => {
  shown.sensor = element("sensor").value;
  stayWithAsset();
  refresh();
};
element("mute").onclick = () => act("mute", { asset: shown.asset, sensor: element("sensor").value, for: element("mute-time").value });
element("forget").onclick = async () => {
  if (!confirm(`Forget ${assetName(shown.asset)}? Its events close, and if it comes back it starts afresh.`)) return;
  await act("forget", { asset: shown.asset });
  location.hash = "";
};
element("search").oninput = onhashchange = refresh;
element("example").textContent = `curl --data-binary @rows.csv ${new URL("rows", location)}`;
keepFresh();
