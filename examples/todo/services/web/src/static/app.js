const find = (selector) => document.querySelector(selector);

async function api(method, path, body) {
  const headers = { Authorization: `Bearer ${localStorage.token ?? ""}` };
  const response = await fetch(`/api/${path}`, { method, headers, body: JSON.stringify(body) });
  const reply = await response.json();
  find("[role=alert]").textContent = response.ok ? "" : reply.error;
  if (response.status === 401) delete localStorage.token;
  return response.ok ? reply : null;
}

function row(item) {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: item.done });
  box.onchange = () => api("PATCH", `items/${item.id}`, { done: box.checked });
  const label = document.createElement("label");
  label.append(box, item.title);
  const remove = Object.assign(document.createElement("button"), { textContent: "Delete" });
  remove.onclick = () => api("DELETE", `items/${item.id}`).then(show);
  const entry = document.createElement("li");
  entry.append(label, remove);
  return entry;
}

async function show() {
  const items = localStorage.token ? await api("GET", "items") : null;
  find("#login").hidden = Boolean(items);
  find("main").hidden = !items;
  find("ul").replaceChildren(...(items ?? []).map(row));
}

function onSubmit(selector, send) {
  find(selector).onsubmit = async (event) => {
    event.preventDefault();
    if (!(await send(Object.fromEntries(new FormData(event.target))))) return;
    event.target.reset();
    await show();
  };
}

onSubmit("#login", async (fields) => {
  const session = await api("POST", "login", fields);
  return session && (localStorage.token = session.token);
});
onSubmit("#add", (fields) => api("POST", "items", fields));
show();
