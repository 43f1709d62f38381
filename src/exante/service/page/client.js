// The API as the page uses it. The visitor's token is kept in this browser and sent as a bearer, never as a cookie.

const STORED = "exante-visitor";
const TRIES = 3;

export let visitor = JSON.parse(localStorage.getItem(STORED));

export function become(next) {
  visitor = next;
  localStorage.setItem(STORED, JSON.stringify(next));
}

export async function call(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  if (visitor?.token) headers.Authorization = `Bearer ${visitor.token}`;
  for (let tries = 1; ; tries++) {
    const response = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body) }).catch(() => null);
    if (response?.ok) return response.json();
    if (response && response.status < 500) {
      throw Object.assign(new Error((await response.json()).detail), { status: response.status });
    }
    if (tries === TRIES) throw new Error("The service cannot be reached. Please try again.");
    await new Promise((resolve) => setTimeout(resolve, 400 * tries));
  }
}

export function report(path, event) {
  // crypto.randomUUID exists only on https and localhost.
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  return call("POST", path, { id, user: visitor.user, ...event });
}

export const own = (path) => `${path}?${new URLSearchParams({ user: visitor.user })}`;
