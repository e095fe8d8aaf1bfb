CREATE TABLE orders (
    id integer GENERATED ALWAYS AS IDENTITY (START WITH 1001) PRIMARY KEY,
    account_id integer NOT NULL REFERENCES accounts,
    placed timestamptz NOT NULL DEFAULT now(),
    status text NOT NULL DEFAULT 'placed' CHECK (status IN ('placed', 'shipped', 'cancelled')),
    address text NOT NULL,
    subtotal integer NOT NULL,
    shipping integer NOT NULL,
    tax integer NOT NULL,
    total integer NOT NULL
);

-- A line keeps the name and price that its product had on the day.
CREATE TABLE order_lines (
    order_id integer REFERENCES orders,
    product_id integer REFERENCES products,
    name text NOT NULL,
    price integer NOT NULL,
    quantity integer NOT NULL,
    PRIMARY KEY (order_id, product_id)
);
