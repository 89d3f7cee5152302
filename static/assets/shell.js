// What every page needs of the browser: moving between pages, buttons that fill a store, and lost connections.

const setProps = (id, props) => window.dash_clientside.set_props(id, props);
const NOT_PAGES = /^\/(api|docs|password|sign-)/;

let toastTimer;
function toast(message) {
  const box = document.getElementById("toast");
  box.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), 7000);
}

function go(href) {
  history.pushState(null, "", href);
  window.dispatchEvent(new PopStateEvent("popstate"));
}

window.addEventListener("popstate", () => {
  setProps("table-dialog", { opened: false });
  // The what-if page rewrites the address behind Dash's back, so Dash may not see that it has changed.
  setTimeout(() => setProps("refresh", { data: Date.now() }));
});

// A field reports its value a moment after the last key, so Enter waits for it.
document.addEventListener("keydown", (event) => {
  const button = event.target.matches("#content input") && event.target.form?.querySelector(":scope > .actions > button");
  if (event.key !== "Enter" || event.defaultPrevented || !button) return;
  event.preventDefault();
  setTimeout(() => button.click(), 150);
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("#react-entry-point a[href^='/']");
  const plainClick = !(event.ctrlKey || event.metaKey || event.shiftKey);
  if (link && plainClick && !NOT_PAGES.test(link.pathname)) {
    event.preventDefault();
    go(link.href);
  }
  if (event.target.closest(".skip")) {
    event.preventDefault();
    document.getElementById("content").focus();
  }
  const sender = event.target.closest("[data-store]");
  if (sender) setProps(sender.dataset.store, { data: { ...JSON.parse(sender.dataset.value), clicked: Date.now() } });
  const wanted = event.target.closest("[data-copy]")?.dataset.copy;
  if (wanted) {
    const isAddress = wanted === "address";
    // The clipboard is closed to pages that are not served securely.
    if (navigator.clipboard) navigator.clipboard.writeText(isAddress ? location.href : wanted).then(() => toast("Link copied."));
    else toast(isAddress ? "Copy the address from the address bar: it holds your choices." : "Select the link, and copy it.");
  }
});

// A form with no action is sent by its button's callback.
document.addEventListener("submit", (event) => event.target.hasAttribute("action") || event.preventDefault());

// Dash says nothing when a callback fails.
const plainFetch = window.fetch;
window.fetch = async (...request) => {
  let response;
  try {
    response = await plainFetch(...request);
  } catch (error) {
    toast("Tailwise cannot be reached. Check your connection, then try again.");
    throw error;
  }
  if (response.status === 401) location.reload();
  else if (!response.ok) {
    const unexplained = { detail: "Tailwise met a fault. Try again, and tell your admin if it happens again." };
    toast((await response.clone().json().catch(() => unexplained)).detail);
  }
  return response;
};

let shownPath = location.pathname;
window.dash_clientside = {
  ...window.dash_clientside,
  tailwise: {
    go: ({ href, element }) => void (href ? go(href) : document.getElementById(element).scrollIntoView()),
    arrive(title) {
      if (title) document.title = `${title} · Tailwise`;
      if (shownPath !== location.pathname) {
        shownPath = location.pathname;
        document.getElementById("content").focus({ preventScroll: true });
        window.scrollTo(0, 0);
      }
      if (location.hash) setTimeout(() => document.getElementById(location.hash.slice(1))?.scrollIntoView(), 50);
    },
    pace: (wanted, busy, asked) =>
      busy || JSON.stringify(wanted) === JSON.stringify(asked) ? window.dash_clientside.no_update : wanted,
    rememberInAddress(asked) {
      if (location.pathname === "/what-if") history.replaceState(null, "", asked.address);
    },
  },
};

window.dashAgGridFunctions = {
  figure: (value) => (value === null ? "" : value.toLocaleString("en-GB", { maximumSignificantDigits: Math.abs(value) < 1e6 ? 6 : 15 })),
};
