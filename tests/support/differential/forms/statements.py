"""Whole queries. Each reads `u`, whose columns `a` and `b` mostly have one type, and whose `n` is a number."""

from differential.values import split

_INPUT = "u AS (SELECT id, <any> AS a, <same> AS b, <whole> AS n, <array!> AS list FROM t <=rows>)"
POOLS = {
    "rows": ["", "", "", "", "WHERE id > 0", "WHERE id > 9"],
    "set operator": split("UNION ; UNION ALL ; INTERSECT ; INTERSECT ALL ; EXCEPT ; EXCEPT ALL ; MINUS"),
    "join": split("JOIN ; LEFT JOIN ; RIGHT JOIN ; FULL JOIN"),
    "filtering join": split("SEMI JOIN ; ANTI JOIN"),
    "grouping": split(
        "a, b ; ROLLUP (a, b) ; CUBE (a, b) ; a, b WITH ROLLUP ; a, b WITH CUBE ; a, ROLLUP (b) ; 1, 2 ; ALL ; "
        "GROUPING SETS ((a), (b), ()) ; GROUPING SETS ((a, b), (a, b)) ; a, b GROUPING SETS ((a), (a, b)) ; "
        "ROLLUP (a), ROLLUP (b) ; ROLLUP ((a, b)) ; b, GROUPING SETS ((a), ())"
    ),
    "negation": ["", "NOT"],
    "explode": split("explode ; explode_outer"),
    "outer": ["", "OUTER"],
}
_SHAPES = (
    "SELECT a FROM u <=set operator> SELECT b FROM u",
    "SELECT a, n FROM u <=set operator> SELECT b, id FROM u <=set operator> SELECT a, 1 FROM u",
    "SELECT DISTINCT a FROM u",
    "SELECT count(DISTINCT a), count(DISTINCT b), count(a, b) FROM u",
    "SELECT x.id, y.id FROM u x <=join> u y ON x.a <=comparison> y.b",
    "SELECT x.id, y.id FROM u x <=join> u y ON x.a = y.b AND x.n > 0",
    "SELECT x.id FROM u x <=filtering join> u y ON x.a <=comparison> y.b",
    "SELECT * FROM (SELECT a, id FROM u) <=join> (SELECT b AS a, n FROM u) USING (a)",
    "SELECT * FROM (SELECT a, id FROM u) NATURAL <=join> (SELECT n, b AS a FROM u)",
    "SELECT a, b, count(*), max(n) FROM u GROUP BY <=grouping>",
    "SELECT a, b, count(*) AS rows FROM u GROUP BY <=grouping> HAVING rows > 1 OR a IS NULL",
    "SELECT a, grouping(a), count(a) FROM u GROUP BY CUBE (a)",
    "SELECT count(*), max(a), min(n) FROM u HAVING count(*) <> 2",
    "SELECT a, rank() OVER (ORDER BY max(id)), sum(count(*)) OVER () FROM u GROUP BY a",
    "SELECT id FROM u WHERE a <=negation> IN (SELECT b FROM u)",
    "SELECT id FROM u x WHERE a <=negation> IN (SELECT b FROM u y WHERE y.id <> x.id)",
    "SELECT id FROM u WHERE (a, id) <=negation> IN (SELECT b, n FROM u)",
    "SELECT id FROM u x WHERE <=negation> EXISTS (SELECT * FROM u y WHERE x.a = y.b) OR id = 0",
    "SELECT id, (SELECT count(*) FROM u y WHERE y.n = x.n), (SELECT max(b) FROM u) FROM u x",
    "SELECT id, (SELECT count(*) + 1 FROM u y WHERE y.id = x.id + 1) FROM u x",
    "SELECT x.id, y.* FROM u x, LATERAL (SELECT max(b), count(*) FROM u WHERE id < x.id) y",
    "SELECT id FROM u ORDER BY a <=direction>, id LIMIT 1",
    "SELECT id FROM u ORDER BY a <=direction>, b <=direction>, id DESC LIMIT 1 OFFSET 1",
    "SELECT id, n AS a FROM u ORDER BY a DESC, 1 LIMIT 2",
    "SELECT n AS m, m IS NULL AS k, NOT k FROM u",
    "SELECT id FROM u QUALIFY rank() OVER (ORDER BY a <=direction>) = 1",
    "SELECT id, count(*) OVER w, max(id) OVER w FROM u WINDOW w AS (PARTITION BY a ORDER BY b)",
    "SELECT id, <=explode>(list) FROM u",
    "SELECT id, <=explode>(list), <=explode>(array(a, a)) FROM u",
    "SELECT <=explode>(list), count(*) OVER (), rank() OVER (ORDER BY id) FROM u",
    "SELECT <=explode>(array(min(id), count(*))) FROM u",
    "SELECT DISTINCT <=explode>(list) FROM u",
    "SELECT id, posexplode(list) FROM u",
    "SELECT id, posexplode_outer(list) FROM u",
    "SELECT id, k, v FROM u LATERAL VIEW <=outer> posexplode(list) e AS k, v",
    "SELECT id, v, w FROM u LATERAL VIEW <=outer> explode(list) AS v LATERAL VIEW explode(array(v, v)) AS w",
    "SELECT id, inline(array(struct(a, n), struct(a, n))) AS (p, q) FROM u",
    "SELECT id, inline_outer(if(id = 0, NULL, array(struct(a, n)))) AS (p, q) FROM u",
    "SELECT id, stack(2, id, n, 7) AS (p, q) FROM u",
)
WEIGHTS = {}
FORMS = {"statement": [f"{_INPUT} {shape}" for shape in _SHAPES]}
