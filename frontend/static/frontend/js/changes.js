// Follows the change log over the websocket, and resumes from its cursor after any break.

const SILENCE_MS = 15000; // Three of the server's heartbeats.
const RETRY_MS = 2000;
const RELOAD_CODES = [4400, 4401, 4410]; // A bad cursor, signed out, an expired cursor.

export function followChanges(cursor, { onChange, onConnected }) {
  const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/ws/events/?cursor=${cursor}`);
  let silence = setTimeout(retry, SILENCE_MS);

  function retry() {
    // A dead link may never close by itself, so the old socket is dropped without waiting for it.
    clearTimeout(silence);
    socket.onmessage = socket.onclose = null;
    socket.close();
    onConnected(false);
    setTimeout(followChanges, RETRY_MS, cursor, { onChange, onConnected });
  }

  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    cursor = message.cursor;
    clearTimeout(silence);
    silence = setTimeout(retry, SILENCE_MS);
    onConnected(true);
    if (message.type === "change") onChange(message);
  };
  // A reload brings a fresh cursor, or the sign-in page.
  socket.onclose = ({ code }) => (RELOAD_CODES.includes(code) ? location.reload() : retry());
}
