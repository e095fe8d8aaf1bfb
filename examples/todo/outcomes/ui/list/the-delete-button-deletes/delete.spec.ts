import { expect, test } from "@playwright/test";
import { addItem, signIn } from "../../helpers/todo";

test("Delete removes its own item", async ({ page }) => {
  await signIn(page);
  const kept = await addItem(page);
  const deleted = await addItem(page);
  await deleted.getByRole("button", { name: "Delete" }).click();
  await expect(deleted).toHaveCount(0);
  await expect(kept).toBeVisible();
});
