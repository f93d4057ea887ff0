// Tests a camera's address, and imports cameras from a spreadsheet.

import { fill, on, one, setText } from "./dom.js";
import { attempt, read } from "./forms.js";
import { request } from "./request.js";

const MOST_ROWS_SHOWN = 100;
let passed = null; // The source that last gave a picture.

const sourceOf = ({ url, username, password, verify_tls, of }) => ({ url, username, password, verify_tls, of });

async function test(form) {
  const [image, result] = [one(".trial img", form), one(".trial p", form)];
  const body = sourceOf(read(form));
  image.hidden = true;
  Object.assign(result, { className: "state busy", textContent: gettext("Connecting. This can take 20 seconds…") });
  const trial = await attempt(form, () => request(form.dataset.trial, { body }));
  const works = Boolean(trial && !trial.problem);
  result.className = `state ${works ? "good" : "bad"}`;
  setText(result, works ? fill(gettext("It works: %(width_px)s × %(height_px)s px, %(codec)s"), trial) : (trial?.problem ?? gettext("Not tested.")));
  if (works) Object.assign(image, { src: trial.picture, hidden: false });
  passed = works ? JSON.stringify(body) : null;
  return works;
}

on("click", "[data-test]", (button) => test(button.form));
// Adding tests first. A camera that is down for now can still be added, on purpose.
on("click", "#add-camera", async (button, event) => {
  const { form } = button;
  if (passed === JSON.stringify(sourceOf(read(form))) || !form.checkValidity()) return;
  event.preventDefault();
  if (await test(form)) form.requestSubmit();
  else one("#add-anyway").hidden = false;
});

on("submit", "#import", async (form, event) => {
  event.preventDefault();
  const body = new FormData(form, event.submitter);
  const outcome = await attempt(form, () => request(form.action, { body }));
  if (!outcome) return;
  if (outcome.stored) location.assign("/cameras/");
  const count = (action) => outcome.rows.filter((row) => row.action === action).length;
  const counts = { add: count("add"), change: count("change"), same: count("unchanged"), wrong: count("error") };
  const lines = [
    fill(gettext("%(add)s to add, %(change)s to change, %(same)s unchanged, %(wrong)s with a problem."), counts),
    ...outcome.ignored_columns.map((name) => fill(gettext("The column %(name)s is ignored."), { name })),
    ...outcome.rows.flatMap(({ row, problems }) =>
      Object.entries(problems).map(([name, texts]) => fill(gettext("Row %(row)s, %(name)s: %(text)s"), { row, name, text: texts.join(" ") })),
    ),
  ];
  one("ul", form).replaceChildren(...lines.slice(0, MOST_ROWS_SHOWN).map((textContent) => Object.assign(document.createElement("li"), { textContent })));
  one("[name=store]", form).hidden = counts.wrong > 0;
});
on("change", "#import [type=file]", ({ form }) => (one("[name=store]", form).hidden = true));
