CREATE TABLE coupons (
    code text PRIMARY KEY,
    percent_off integer NOT NULL CHECK (percent_off BETWEEN 1 AND 100),
    expires date
);

ALTER TABLE accounts ADD COLUMN cart_coupon text REFERENCES coupons;
ALTER TABLE orders ADD COLUMN discount integer NOT NULL DEFAULT 0;
