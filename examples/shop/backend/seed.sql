INSERT INTO products (name, category, description, price, stock) VALUES
    ('Assam tea', 'Tea', 'Black and malty, 250 g.', 850, 500),
    ('Sencha tea', 'Tea', 'Steamed green leaves, 100 g.', 1199, 500),
    ('Chamomile flowers', 'Tea', 'Without caffeine, 50 g.', 525, 500),
    ('Espresso beans', 'Coffee', 'A dark roast, 1 kg.', 2400, 500),
    ('Filter coffee', 'Coffee', 'A light roast, ground, 250 g.', 975, 500),
    ('Decaf beans', 'Coffee', 'Without caffeine, 250 g.', 1050, 0),
    ('Glass teapot', 'Equipment', 'Holds a litre.', 2999, 500),
    ('Hand grinder', 'Equipment', 'With steel burrs.', 6500, 3),
    ('Stoneware mug', 'Equipment', 'Holds 350 ml.', 1400, 500);

INSERT INTO coupons (code, percent_off, expires) VALUES ('WELCOME10', 10, NULL), ('SUMMER25', 25, '2020-09-01');
