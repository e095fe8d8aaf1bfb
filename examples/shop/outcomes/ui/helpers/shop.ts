import { expect, type Page } from "@playwright/test";

/** Signs the page in to a new account, so that no test sees another's cart or orders. */
export async function register(page: Page) {
  const data = { email: `${crypto.randomUUID()}@example.com`, name: "Shopper", password: "long enough" };
  await expect(await page.request.post("/api/accounts", { data })).toBeOK();
}

/** Signs in to one of the sample accounts, through the form that the page shows. */
export async function signIn(page: Page, email: string, password = "sample-password") {
  await page.getByLabel("Email").fill(email);
  await page.getByLabel("Password").fill(password);
  await page.getByRole("button", { name: "Sign in" }).click();
}

export const product = (page: Page, name: string) => page.getByRole("article", { name });
