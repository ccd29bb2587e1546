// Requests to the API, and what the page says when one fails.

// The API spells times in ISO 8601 (see web/times.py), and the page works in Unix seconds.
const TIME_FIELDS = new Set("time start end now closed_to complete_to position learning_until more_before".split(" "));
const secondsOf = (iso) => Date.parse(iso) / 1000;
const isoTime = (time) => dateOf(time).toISOString().replace(".000", "");
const withSeconds = (field, value) => (TIME_FIELDS.has(field) && typeof value === "string" ? secondsOf(value) : value);

async function callApi(path, query = {}, body = undefined) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  // Not `location.href`: fetch refuses an address that holds a password.
  const address = new URL(`api/${path}?${new URLSearchParams(query)}`, location.origin + location.pathname);
  const response = await fetch(address, { ...options, signal: AbortSignal.timeout(30000) }).catch(() => {
    throw new Error("eurosent does not answer.");
  });
  if (response.ok) return path.endsWith(".csv") ? response.blob() : JSON.parse(await response.text(), withSeconds);
  throw new Error((await response.json().catch(() => ({}))).error ?? `eurosent answers ${response.status}.`);
}

// An error stays in sight until the same task succeeds, or until it is dismissed.
const problems = new Map();

function setProblem(task, error) {
  error ? problems.set(task, error.message) : problems.delete(task);
  redraw("problem", [...problems], () => [...problems].map(([name, message]) =>
    banner("warn", el("b", {}, `Could not ${name}. `), `${message} `,
      name === REFRESH_TASK ? "What you see may be out of date; this page keeps trying."
        : el("button", { type: "button", class: "link", onclick: () => setProblem(name, null) }, "Dismiss"))));
}

const REFRESH_TASK = "update the page";

// `task` completes the sentence "Could not …".
async function attempt(task, work) {
  try {
    await work();
    setProblem(task, null);
  } catch (error) {
    setProblem(task, error);
  }
}
