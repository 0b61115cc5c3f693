import { element, svgIn } from "../dom";

const outlines = {
  lock: "M3.5 7.5h9v6.5h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5",
  wait: "M4 2h8M4 14h8M5 2v2.5L11 11v3M11 2v2.5L5 11v3",
  crown: "M2.5 12.5h11L14.5 5 11 8 8 3 5 8 1.5 5z",
  key: "M7.5 8a2.75 2.75 0 1 1-5.5 0 2.75 2.75 0 0 1 5.5 0H14v3M11.5 8v2",
  play: "M4.5 2.5v11l9-5.5z",
  pause: "M5 3v10M11 3v10",
  back: "M4 3v10M12.5 3.5v9L6 8z",
  next: "M12 3v10M3.5 3.5v9L10 8z",
  again: "M3 8a5 5 0 1 0 1.6-3.7M3.5 1.8v3h3",
};

export type Icon = keyof typeof outlines;

export function icon(name: Icon): HTMLElement {
  const holder = element("span", { class: "icon", "aria-hidden": "true" });
  svgIn(holder, "").attr("viewBox", "0 0 16 16").append("path").attr("d", outlines[name]);
  return holder;
}
