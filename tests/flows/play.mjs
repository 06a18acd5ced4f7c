/** Plays a Recorder file with npm's @puppeteer/replay as it comes. Usage: node play.mjs FILE BROWSER */
import { readFileSync } from "node:fs";
import { createRunner, PuppeteerRunnerExtension, parse } from "@puppeteer/replay";
import puppeteer from "puppeteer-core";

const [file, executablePath] = process.argv.slice(2);
const flow = parse(JSON.parse(readFileSync(file, "utf8")));
const browser = await puppeteer.launch({ executablePath, pipe: true, args: ["--no-sandbox"] });
const player = new PuppeteerRunnerExtension(browser, await browser.newPage(), { timeout: 20_000 });
let current;
player.beforeEachStep = async (step) => {
  current = step;
};
try {
  await (await createRunner(flow, player)).run();
} catch (error) {
  console.error(JSON.stringify(current), error);
  process.exitCode = 1;
} finally {
  await browser.close();
}
