ALTER TABLE products ADD origin text NOT NULL DEFAULT '';
UPDATE products SET origin = CASE name WHEN 'coffee' THEN 'Ethiopia' WHEN 'tea' THEN 'Assam' ELSE '' END;
