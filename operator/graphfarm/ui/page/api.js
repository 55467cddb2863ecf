// Asks the server. Addresses are relative, so each carries the secret of the page's own.

const STOPPED = "graphfarm ui has stopped. Start it again, and open the address that it prints.";

/** Gives `{data}` or `{problem}`. */
export async function get(path, query = {}) {
  try {
    const response = await fetch(`api/${path}?${new URLSearchParams(query)}`);
    if (response.ok) return { data: await response.json() };
    return { problem: response.status === 403 ? STOPPED : await response.text() };
  } catch {
    return { problem: STOPPED };
  }
}

/** Asks again and again while the page is in sight, until `show` returns false or the returned function is called. */
export function poll(path, query, seconds, show) {
  let isWanted = true;
  (async () => {
    while (isWanted) {
      const answer = await get(path, query);
      if (!isWanted || show(answer) === false) return;
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
      if (document.hidden)
        await new Promise((resolve) => addEventListener("visibilitychange", resolve, { once: true }));
    }
  })();
  return () => {
    isWanted = false;
  };
}
