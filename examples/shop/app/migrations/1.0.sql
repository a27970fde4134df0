CREATE TABLE products (name text PRIMARY KEY, cents integer NOT NULL);
INSERT INTO products VALUES ('coffee', 900), ('tea', 450);

CREATE TABLE orders (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    product    text NOT NULL REFERENCES products,
    shipped_by text
);
CREATE INDEX ON orders (id) WHERE shipped_by IS NULL;
