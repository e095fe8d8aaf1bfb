import { randomUUID } from "node:crypto";
import { expect, type Page } from "@playwright/test";

export async function signIn(page: Page) {
  await page.goto("/");
  await page.getByLabel("Account").fill(process.env.ACCOUNT!);
  await page.getByLabel("Password").fill(process.env.ACCOUNT_PASSWORD!);
  await page.getByRole("button", { name: "Sign in" }).click();
  await expect(page.getByLabel("New item")).toBeVisible();
}

/** Adds an item that no other test uses, and gives its row. */
export async function addItem(page: Page, title = `item ${randomUUID().slice(0, 8)}`) {
  await page.getByLabel("New item").fill(title);
  await page.getByRole("button", { name: "Add" }).click();
  const row = page.getByRole("listitem").filter({ hasText: title });
  await expect(row).toBeVisible();
  return row;
}
