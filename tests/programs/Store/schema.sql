-- The tables of StoreContext. Every order has three lines, which makes the known split of signing.
CREATE TABLE "Customers" ("Id" integer PRIMARY KEY, "Name" text NOT NULL);
CREATE TABLE "Products" (
    "Id" integer PRIMARY KEY, "Name" text NOT NULL, "Price" numeric NOT NULL, "Stock" integer NOT NULL);
CREATE TABLE "Orders" ("Id" integer PRIMARY KEY, "CustomerId" integer NOT NULL REFERENCES "Customers");
CREATE TABLE "OrderLines" (
    "Id" integer PRIMARY KEY, "OrderId" integer NOT NULL REFERENCES "Orders",
    "ProductId" integer NOT NULL REFERENCES "Products", "Quantity" integer NOT NULL);
CREATE TABLE "Reviews" (
    "Id" serial PRIMARY KEY, "OrderId" integer NOT NULL REFERENCES "Orders", "Text" text NOT NULL);

INSERT INTO "Customers" SELECT n, 'Customer ' || n FROM generate_series(1, 40) n;
INSERT INTO "Products" SELECT n, 'Product ' || n, n * 1.25, 10 * n FROM generate_series(1, 10) n;
INSERT INTO "Orders" SELECT n, 1 + n % 40 FROM generate_series(1, 100) n;
INSERT INTO "OrderLines" SELECT n, (n + 2) / 3, 1 + n % 10, 1 + n % 7 FROM generate_series(1, 300) n;
