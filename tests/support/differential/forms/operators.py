"""Casts, comparisons and conditions."""

from differential.values import CAST_TARGETS, split

POOLS = {
    "type": CAST_TARGETS,
    "nested type": split(
        "ARRAY<STRING> ; ARRAY<BIGINT> ; ARRAY<TINYINT> ; ARRAY<DOUBLE> ; ARRAY<ARRAY<STRING>> ; MAP<STRING,STRING> ; "
        "MAP<BIGINT,DOUBLE> ; STRUCT<a:STRING,b:INT> ; STRUCT<x:BIGINT,y:STRING> ; STRING"
    ),
    "conversion": split("boolean ; tinyint ; smallint ; int ; bigint ; float ; double ; decimal ; string ; binary")
    + ["date", "timestamp"],
    "comparison": split("= ; <> ; < ; <= ; > ; >= ; <=> ; == ; != ; IS DISTINCT FROM ; IS NOT DISTINCT FROM"),
}
WEIGHTS = {
    "CAST(<any> AS <=type>)": 40,
    "try_cast(<any> AS <=type>)": 15,
    "CAST(<number> AS <=type>)": 15,
    "CAST(<number text> AS <=type>)": 8,
    "CAST(<date text> AS <=type>)": 8,
    "<any> <=comparison> <same>": 15,
    "<number> <=comparison> <number>": 12,
    "<moment> <=comparison> <moment>": 8,
    "<any> IN (<same>, <same>)": 4,
    "coalesce(<any>, <same>)": 4,
}
FORMS = {
    "other": split(
        "CAST(<any> AS <=type>) ; try_cast(<any> AS <=type>) ; CAST(<number> AS <=type>) ; <any>::<=type> ; "
        "CAST(<number text> AS <=type>) ; CAST(<date text> AS <=type>) ; <=conversion>(<any>) ; "
        "CAST(<array> AS <=nested type>) ; try_cast(<array> AS <=nested type>) ; CAST(<map> AS <=nested type>) ; "
        "CAST(<struct> AS <=nested type>) ; coalesce(<any>, <same>) ; coalesce(<any>, <same>, <same>) ; "
        "nvl(<any>, <same>) ; ifnull(<any>, <same>) ; nvl2(<any>, <any>, <same>) ; nullif(<any>, <same>) ; "
        "if(<boolean>, <any>, <same>) ; CASE WHEN <boolean> THEN <any> ELSE <same> END ; "
        "CASE <any> WHEN <same> THEN 'a' WHEN <same> THEN 'b' END ; greatest(<any>, <same>) ; "
        "least(<any>, <same>, <same>) ; typeof(<any>) ; assert_true(<boolean>) ; assert_true(<boolean>, <text>) ; "
        "if(<boolean>, 1, raise_error(<text>)) ; zeroifnull(<number>) ; nullifzero(<number>)"
    ),
    "number": split("coalesce(<number>, <number>) ; greatest(<number>, <number>) ; nullif(<number>, <number>)"),
    "text": ["CAST(<any> AS STRING)"],
    "boolean": split(
        "<any> <=comparison> <same> ; <number> <=comparison> <number> ; <moment> <=comparison> <moment> ; "
        "<any> IN (<same>, <same>) ; <any> NOT IN (<same>) ; <number> IN (<number>, <number>, <number>) ; "
        "<any> BETWEEN <same> AND <same> ; <number> NOT BETWEEN <number> AND <number> ; "
        "<moment> BETWEEN <moment> AND <moment> ; <any> IS NULL ; <any> IS NOT NULL ; isnull(<any>) ; "
        "isnotnull(<any>) ; equal_null(<any>, <same>) ; <boolean> AND <boolean> ; <boolean> OR <boolean> ; "
        "<text> LIKE ANY ('a%', '%1%') ; <text> NOT LIKE ALL ('a%', '%1%') ; "
        "NOT <boolean> ; <boolean> IS TRUE ; <boolean> IS NOT FALSE"
    ),
}
