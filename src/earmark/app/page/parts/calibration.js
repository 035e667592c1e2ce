/** What a sample of 1.0 stands for at each site, which the project keeps. */

import { call, upload } from "../lib/api.js";
import { ask, toast } from "../lib/dialogs.js";
import { fill, h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { remember } from "../lib/saving.js";
import { live, refresh, state } from "../lib/store.js";
import { button, field, segments, select } from "./controls.js";

/** @param {AbortSignal} signal */
export function calibration(signal) {
  const draw = (/** @type {State["settings"]["calibration"]} */ sites) => {
    const lines = Object.entries(sites).map(([site, { full_scale: fullScale, calibrator, level }], _, all) => {
      const place = site || (all.length > 1 ? "Every other site" : "Every site");
      const from = calibrator ? `, from ${level} dB in ${calibrator}` : "";
      const remove = () => call("calibrate", { site, level: null }).then(refresh);
      return h(
        "p",
        {},
        h("b", {}, `${place}: `),
        `full scale is ${number(fullScale, 2)} dB${from}. `,
        button("Remove", remove, { class: "plain", "aria-label": `Remove the calibration of ${place}` }),
      );
    });
    const words = lines.length ? lines : "Not calibrated, so levels are relative to full scale.";
    return h(
      "div",
      { class: `notice ${lines.length ? "" : "warn"}` },
      h("div", { class: "grow" }, words),
      button("Calibrate…", askCalibration),
    );
  };
  return live(() => state.settings.calibration, draw, signal);
}

async function askCalibration() {
  const sites = (await call("sites")).sites.map(({ site }) => /** @type {[string, string]} */ ([site, site]));
  const level = (value = "") => h("input", { name: "level", value, type: "number", step: "any", required: true });
  const file = h("input", { type: "file", name: "tone", required: true });
  /** @type {Record<string, Child>} */
  const ways = {
    tone: [
      field("Its recording", file, "Made at the same gain. Label any other tones on the card “ignore”."),
      field("Its level (dB)", level("94")),
    ],
    scale: field("Full scale (dB re 20 µPa)", level(), "Meters often give this as the peak level of full scale."),
  };
  const chosen = h("div", { class: "stack" }, ways.tone);
  const names = Object.entries({ tone: "A calibrator's tone", scale: "A known full scale" });
  const fields = [
    segments("Calibrate from", names, "tone", (way) => fill(chosen, ways[way])),
    chosen,
    sites.length > 1 && field("For", select([["", "Every site"], ...sites], "", undefined, { name: "site" })),
  ];
  ask("Calibrate", fields, "Calibrate", async (values) => {
    const batch = values.has("tone") ? await upload(file.files ?? []) : "";
    const wanted = { site: values.get("site") ?? "", level: Number(values.get("level")), batch };
    const { revision, ignored } = await call("calibrate", wanted);
    remember(revision, "ignoring the calibrator's recording");
    if (ignored.length) toast(`Labelled ${ignored.join(" and ")} “ignore”, so that its tone is not measured.`);
    await refresh();
  });
}
