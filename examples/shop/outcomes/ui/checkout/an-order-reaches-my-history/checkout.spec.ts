import { expect, test } from "@playwright/test";
import { product, register } from "../../helpers/shop";

test("from the catalogue to the history", async ({ page }) => {
  await register(page);
  await page.goto("/");
  await product(page, "Espresso beans").getByRole("button", { name: "Add to cart" }).click();
  await page.getByRole("link", { name: "Cart (1)" }).click();
  await expect(page.getByRole("row", { name: /^Total/ })).toContainText("$30.92");
  await page.getByLabel("Delivery address").fill("1 Main Street");
  await page.getByRole("button", { name: "Place order" }).click();
  await expect(page.getByText("Status: placed")).toBeVisible();
  await page.getByRole("link", { name: "Orders" }).click();
  await expect(page.getByRole("table", { name: "Orders" }).getByRole("row")).toHaveText([/placed\$30\.92$/]);
  await expect(page.getByRole("link", { name: "Cart (0)" })).toBeVisible();
});
