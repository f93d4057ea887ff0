// Calls to the server. A refusal is thrown with the server's own sentence.

import { fill, one } from "./dom.js";

export async function request(url, { method = "POST", body, signal } = {}) {
  const json = body && !(body instanceof FormData);
  const headers = { "X-CSRFToken": one("meta[name=csrf]").content, ...(json && { "Content-Type": "application/json" }) };
  const reply = await fetch(url, { method, headers, signal, body: json ? JSON.stringify(body) : body }).catch(() => {
    throw Object.assign(new Error(gettext("VIBES did not answer. Check the connection, then try again.")), { status: 0 });
  });
  const answer = await reply.json().catch(() => ({}));
  if (reply.ok) return answer;
  const message = answer.detail ?? fill(gettext("The server answered with status %(status)s."), { status: reply.status });
  throw Object.assign(new Error(message), { status: reply.status, errors: answer.errors });
}
