import { useEffect, useState } from "react";

export class Refusal extends Error {}

export async function api(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(`/api${path}`, { method, headers, body: JSON.stringify(body) });
  const reply = await response.json();
  if (!response.ok) throw new Refusal(reply.error);
  return reply;
}

/** What the API has at `path`: undefined until it answers. With no path it asks nothing. */
export function useApi(path) {
  const [state, setState] = useState({});
  const [version, setVersion] = useState(0);
  useEffect(() => {
    if (!path) return setState({});
    let wanted = true;
    api("GET", path).then(
      (data) => wanted && setState({ data }),
      (error) => wanted && setState({ error: error.message }),
    );
    return () => {
      wanted = false;
    };
  }, [path, version]);
  return { ...state, set: (data) => setState({ data }), reload: () => setVersion((last) => last + 1) };
}
