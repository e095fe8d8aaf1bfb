import { expect, test } from "@playwright/test";
import { addItem, signIn } from "../../helpers/todo";

test("an item survives a reload", async ({ page }) => {
  await signIn(page);
  const row = await addItem(page);
  await page.reload();
  await expect(row).toBeVisible();
});
