import { expect, test } from "@playwright/test";
import { signIn } from "../../helpers/shop";

test("a session lasts from signing in to signing out", async ({ page }) => {
  await page.goto("/#/sign-in");
  await signIn(page, "customer@example.com", "a wrong guess");
  await expect(page.getByRole("alert")).toHaveText("Wrong email address or password.");
  await signIn(page, "customer@example.com");
  await expect(page.getByText("Signed in as Customer")).toBeVisible();
  await page.reload();
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
  expect((await page.request.get("/api/cart")).status()).toBe(401);
});
