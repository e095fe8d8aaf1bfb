import { expect, test } from "@playwright/test";
import { product, signIn } from "../../helpers/shop";

test("an added product is in the catalogue", async ({ page }) => {
  const name = `Strainer ${Date.now()}`;
  await page.goto("/#/admin");
  await signIn(page, "admin@example.com");
  const form = page.getByRole("region", { name: "New product" });
  for (const [label, value] of Object.entries({ Name: name, Category: "Equipment", Price: "4.35", Stock: "20" }))
    await form.getByLabel(label).fill(value);
  await form.getByRole("button", { name: "Add product" }).click();
  await expect(form.getByRole("status")).toHaveText("Saved");
  await page.getByRole("link", { name: "Shop" }).click();
  await expect(product(page, name)).toContainText("$4.35");
});
