/** What the recordings do not say for themselves: their zone, their starts, and the channel to use. */

import { call } from "../lib/api.js";
import { ask } from "../lib/dialogs.js";
import { h } from "../lib/dom.js";
import { refresh, state } from "../lib/store.js";
import { field, select } from "../parts/controls.js";

export function askCardSettings(forNames = false) {
  const zones = ["UTC", ...Intl.supportedValuesOf("timeZone")].map((value) => h("option", { value }));
  const input = (/** @type {"timezone" | "clock" | "name_time"} */ name, list = "") =>
    h("input", {
      name,
      value: state.settings[name],
      list: list || null,
      spellcheck: "false",
      autocomplete: "off",
      autofocus: forNames && name === "name_time",
    });
  const channels = Array.from(
    { length: state.card.channels },
    (_, at) => /** @type {[string, string]} */ ([`${at + 1}`, `Channel ${at + 1}`]),
  );
  const fields = [
    field(
      "Count days and hours in",
      input("timezone", "zones"),
      "Such as Europe/London. Leave it empty for times as recorded.",
    ),
    field(
      "The recorders' clocks were set to",
      input("clock", "zones"),
      "Needed only where files state no zone of their own.",
    ),
    field(
      "Pattern of the start time in names",
      input("name_time"),
      "Needed only if starts are missing or wrong. For pond_28-05-24_0630.wav, type %d-%m-%y_%H%M. %Y is a year of four digits, and %S the seconds.",
    ),
    channels.length > 1 &&
      field(
        "Channel to hear and analyse",
        select([["", "Automatic"], ...channels], `${state.settings.channel ?? ""}`, undefined, { name: "channel" }),
        "Automatic is usually the average, and the first for levels. After a change, run the model and calibrate again.",
      ),
    h("datalist", { id: "zones" }, zones),
  ];
  ask("Card settings", fields, "Save", async (values) => {
    await call("configure_card", { ...Object.fromEntries(values), channel: Number(values.get("channel")) || null });
    await refresh();
  });
}
