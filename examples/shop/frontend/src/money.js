const dollars = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });

export const money = (cents) => dollars.format(cents / 100);

export const toCents = (text) => Math.round(Number(text) * 100);
