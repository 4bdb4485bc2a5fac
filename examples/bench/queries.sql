-- Inserts, an index, a join and a grouping: SQLite's interpreter and B-trees, on @rows rows.
CREATE TABLE item(id INTEGER PRIMARY KEY, code TEXT, weight REAL);
WITH RECURSIVE number(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM number WHERE i < @rows)
INSERT INTO item SELECT i, printf('%x', i * 2654435761 % 1000003), i * 0.5 FROM number;
CREATE INDEX by_code ON item(code);
SELECT count(*), sum(a.weight) FROM item a JOIN item b ON a.code = b.code;
SELECT substr(code, 1, 2), avg(weight) FROM item GROUP BY 1 ORDER BY 2 LIMIT 1;
