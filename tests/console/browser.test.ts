import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, type TestContext, test } from "node:test";
import { chromium, type Page } from "playwright-core";
import { business, endless, password, patience, spending, until } from "./node.ts";

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
const { office, depot } = await business();
after(() => Promise.all([browser.close(), office.remove(), depot.remove()]));

/** A page in a browser that remembers nothing. It must break no policy, throw nothing, and ask only the node. */
async function open(context: TestContext, address = office.url): Promise<Page> {
  const page = await (await browser.newContext({ viewport: { width: 1400, height: 900 } })).newPage();
  page.setDefaultTimeout(patience);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Security Policy|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => request.url().startsWith(office.url) || faults.push(request.url()));
  context.after(async () => {
    await page.context().close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return page;
}

let users = 0;

/** The console of a new user, who may read `crm` and `sales`. */
async function logIn(context: TestContext): Promise<Page> {
  const user = `user${++users}`;
  office.addUser(user, "--grant", "crm", "--grant", "sales");
  const page = await open(context);
  await page.getByLabel("User").fill(user);
  await page.getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");
  await page.getByRole("treeitem", { name: "customers" }).waitFor();
  return page;
}

const editor = (page: Page) => page.getByRole("textbox", { name: "SQL" });
const cell = (page: Page, name: string) => page.getByRole("gridcell", { name, exact: true });
const state = (page: Page, text: string) => page.getByRole("status").getByText(text).waitFor();
const tab = (page: Page, name: string) => page.getByRole("tab", { name }).click();

async function write(page: Page, sql: string): Promise<void> {
  await editor(page).press("Control+a");
  await page.keyboard.insertText(sql);
}

async function run(page: Page, sql: string): Promise<void> {
  await write(page, sql);
  await page.keyboard.press("Control+Enter");
}

test("the administrator's link logs in once, and logging out leaves nothing in the browser", async (context) => {
  const page = await open(context, office.link);
  await page.getByRole("treeitem", { name: "payroll" }).waitFor();
  assert.doesNotMatch(page.url(), /login/);
  await write(page, "-- private");
  await page.getByRole("button", { name: "Log out" }).click();
  await page.getByLabel("Password").waitFor();
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(localStorage)), /private|token/);
  await page.goto(office.link);
  await page.getByRole("alert").getByText("has been used").waitFor();
});

test("a query shows its rows, chart, plan and conversation, and is downloaded", async (context) => {
  const page = await logIn(context);
  await run(page, spending);
  await state(page, "Finished");
  await cell(page, "Beto").waitFor();
  assert.deepEqual(await page.getByRole("gridcell").allTextContents(), ["Ana", "15", "Beto", "7"]);

  await page.getByRole("button", { name: "Download" }).click();
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: "CSV" }).click()]);
  assert.equal(readFileSync(await file.path(), "utf8"), "\ufeffname,spent\nAna,15\nBeto,7\n");

  await tab(page, "Chart");
  await page.getByRole("img", { name: "spent by name" }).waitFor();
  assert.deepEqual(await page.locator(".plot rect title").allTextContents(), ["Ana: 15", "Beto: 7"]);

  await tab(page, "Plan");
  assert.match(await page.locator(".fragments .card", { hasText: "depot" }).innerText(), /SELECT.*orders/s);
  await page
    .locator(".wire-label", { hasText: /^\d rows\d+ B$/ })
    .nth(1)
    .waitFor();

  await tab(page, "Conversation");
  await page.getByRole("button", { name: "Run again and record" }).click();
  await page.getByRole("option", { name: "keeper to facilitator: evaluate" }).click();
  assert.match(await page.getByLabel("The message").innerText(), /^\(evaluate :sender keeper .*AS spent/);
});

test("a query is explained without running, and cancelled when it runs", async (context) => {
  const page = await logIn(context);
  await write(page, endless);
  await page.getByRole("button", { name: "Explain" }).click();
  await page.getByText("the query has not run").waitFor();
  await page.getByRole("button", { name: "Run" }).click();
  await page.getByRole("progressbar").waitFor();
  await page.getByRole("button", { name: "Cancel" }).click();
  await state(page, "Cancelled");
  const root = await office.logIn("root");
  await until(async () => /^aques_queries_running 0$/m.test(await root.text("/metrics")));
});

test("an error is shown, and marked in the editor", async (context) => {
  const page = await logIn(context);
  await run(page, "SELECT 'ñandú 🦤'\nFROM custmers");
  assert.match(await page.getByRole("alert").innerText(), /"custmers" does not exist.*crm\.customers.*Line 2/s);
  assert.equal(await page.locator(".cm-lintRange-error").innerText(), "custmers");
  await run(page, "SELECT name FROM customers");
  await cell(page, "Cleo").waitFor();
  assert.equal(await page.locator(".cm-lintRange-error").count(), 0);
});

test("a reload in mid-result goes on with the same query", async (context) => {
  const page = await logIn(context);
  // Some rows come at once, and the end never does.
  await run(page, "SELECT 'row ' || i FROM range(1000000000000000) t(i) WHERE hash(i) = 1 OR i < 400000");
  await cell(page, "row 3").waitFor();
  const address = page.url();
  await page.reload();
  await cell(page, "row 3").waitFor();
  await state(page, "Running");
  assert.equal(page.url(), address);
  assert.match(await editor(page).innerText(), /400000/);
  await page.keyboard.press("Control+.");
  await state(page, "Cancelled");
});

test("a million rows outlive their tab, and only those in view are in the page", async (context) => {
  const first = await logIn(context);
  await run(first, "SELECT 9007199254740993 + i AS big FROM range(1000000) t(i)");
  await first.waitForURL(/results/);
  const page = await first.context().newPage();
  page.setDefaultTimeout(patience);
  await first.close();
  await page.goto(`${office.url}/#/history`);
  await page.getByRole("link", { name: /AS big/ }).click();
  await state(page, "Finished");
  await page.getByRole("grid").press("Control+End");
  await cell(page, "9007199255740992").waitFor();
  await page.getByRole("grid").evaluate((grid) => grid.scrollTo(0, (grid.scrollHeight - grid.clientHeight) / 2));
  await cell(page, "9007199255240993").waitFor();
  assert((await page.getByRole("row").count()) < 40);
});

test("names and values are text", async (context) => {
  const page = await logIn(context);
  const markup = "<img src=x onerror=alert(1)>";
  await run(page, `SELECT '${markup}' AS "<u>name</u>", 1 AS n, "<b>city</b>" FROM customers LIMIT 1`);
  await page.getByRole("columnheader", { name: "<u>name</u>" }).waitFor();
  await cell(page, markup).dblclick();
  assert.equal(await page.getByRole("dialog").locator("pre").innerText(), markup);
  await page.keyboard.press("Escape");
  await page.getByRole("treeitem", { name: "customers" }).click();
  await page.getByRole("treeitem", { name: "<b>city</b>" }).getByText("<b>city</b>").waitFor();
  await tab(page, "Chart");
  assert.match((await page.locator(".plot rect title").textContent()) ?? "", /^<img src/);
});

test("the keyboard alone finds a table, previews it, and completes a column", async (context) => {
  const page = await logIn(context);
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("Control+k", "o", "r", "d", "ArrowDown", "End", " ");
  await cell(page, "10").waitFor();
  await write(page, "SELECT  FROM sales.orders o");
  await press("Home", ...Array(7).fill("ArrowRight"), "o", ".", "t");
  await page.getByRole("option", { name: /^total/ }).waitFor();
  await page.waitForTimeout(200); // The editor ignores keys for a moment after it offers completions.
  await press("Tab");
  assert.equal(await editor(page).innerText(), "SELECT o.total FROM sales.orders o");
});

test("the map shows the sites, and no source that the user has no grant for", async (context) => {
  const page = await logIn(context);
  await page.getByRole("link", { name: "Federation" }).click();
  assert.match(await page.getByRole("region", { name: "depot" }).innerText(), /Linked.*sales/s);
  assert.doesNotMatch(await page.content(), /payroll|vault/);
});
