// One process, so that all tests share one browser.
import { after } from "node:test";
import { finish } from "./support.mjs";
import "./run_page.mjs";
import "./causes.mjs";
import "./state.mjs";
import "./studies.mjs";
import "./devices.mjs";
import "./exports.mjs";
import "./review.mjs";

after(finish);
