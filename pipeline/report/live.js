// Keeps a service's page current.

const UPDATE_MILLISECONDS = 3000;
const TIMEOUT_MILLISECONDS = 30_000;
const NO_MODEL = "null";

async function keepCurrent(shown, load) {
  const button = byId("live");
  let isPaused = false;
  let state = shown === NO_MODEL ? "Waiting" : "Live";
  const showState = () => {
    const text = isPaused ? "Paused" : state;
    if (button.dataset.state !== text) button.textContent = button.dataset.state = text;
  };
  button.hidden = false;
  button.onclick = () => {
    isPaused = !isPaused;
    showState();
  };
  for (;;) {
    showState();
    await new Promise((resolve) => setTimeout(resolve, UPDATE_MILLISECONDS));
    if (isPaused || document.hidden) continue;
    const text = await newestContent();
    // While a service is away or starting again, its last topics stay up.
    state = text === null ? "Offline" : text === NO_MODEL ? "Waiting" : isReaderBusy() ? "Paused" : "Live";
    if (state === "Live" && !isPaused && text !== shown) keepingPlace(() => load((shown = text)));
  }
}

async function newestContent() {
  try {
    // Not the page's own address, which `fetch` refuses if it holds a password.
    const address = `${location.origin}${location.pathname}?content`;
    const response = await fetch(address, { signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS) });
    return response.ok && response.headers.get("Content-Type") === "application/json" ? await response.text() : null;
  } catch {
    return null;
  }
}

// New elements would undo a selection, or swallow a click.
function isReaderBusy() {
  const isSelecting = !getSelection().isCollapsed && document.activeElement !== byId("search");
  return isSelecting || document.querySelector("a:active") !== null;
}

// The sections above the list may change in height.
function keepingPlace(update) {
  const listTop = () => byId("list").getBoundingClientRect().top;
  const before = listTop();
  update();
  if (before < innerHeight / 2 && scrollY > 0) scrollBy(0, listTop() - before);
}
