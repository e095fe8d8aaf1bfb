import { defineConfig } from "@playwright/test";

export default defineConfig({ use: { actionTimeout: 10_000 } });
