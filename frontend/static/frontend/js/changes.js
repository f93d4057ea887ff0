// Follows the change log over the websocket, and resumes from its cursor after any break.

const SILENCE_MS = 15000; // Three of the server's heartbeats.
const RETRY_MS = 2000;
const SIGNED_OUT = 4401;
const RELOAD_CODES = [4400, 4410]; // A bad cursor, an expired cursor.

export function followChanges(cursor, { onChange, onConnected, onSignedOut }) {
  const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/ws/events/?cursor=${cursor}`);
  let silence = setTimeout(retry, SILENCE_MS);

  function retry() {
    // A dead link may never close by itself, so the old socket is dropped without waiting for it.
    clearTimeout(silence);
    socket.onmessage = socket.onclose = null;
    socket.close();
    onConnected(false);
    setTimeout(followChanges, RETRY_MS, cursor, { onChange, onConnected, onSignedOut });
  }

  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    cursor = message.cursor;
    clearTimeout(silence);
    silence = setTimeout(retry, SILENCE_MS);
    onConnected(true);
    if (message.type === "change") onChange(message);
  };
  socket.onclose = ({ code }) => {
    if (code === SIGNED_OUT) {
      clearTimeout(silence);
      onSignedOut();
    } else if (RELOAD_CODES.includes(code)) location.reload();
    else retry();
  };
}
