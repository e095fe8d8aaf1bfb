import { expect, test } from "@playwright/test";

test("a search narrows the catalogue", async ({ page }) => {
  await page.goto("/");
  const names = page.getByRole("article").getByRole("heading");
  await page.getByLabel("Search").fill("SENCHA");
  await expect(names).toHaveText(["Sencha tea"]);
  await page.getByLabel("Search").fill("caffeine");
  await expect(names).toHaveText(["Chamomile flowers", "Decaf beans"]);
  await page.getByLabel("Search").fill("bicycle");
  await expect(page.getByText("No product matches.")).toBeVisible();
});
