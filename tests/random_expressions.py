"""Seeded random expressions over the view `t` of `spark_record.py`, built so that none should raise."""

import random
import re

# By type: its leaves, then its forms. `<type>` stands for another expression.
GRAMMAR = {
    "int": (
        "i ; n ; 0 ; 1 ; -2 ; 5 ; CAST(NULL AS INT) ; st.x",
        "(<int> + <int>) ; (<int> - <int>) ; try_mod(<int>, <int>) ; pmod(<int>, 4) ; abs(<int>) ; length(<text>) ; "
        "instr(<text>, <text>) ; size(<array>) ; get(<array>, <int>) ; array_max(<array>) ; dayofweek(<date>) ; "
        "datediff(<date>, <date>) % 9 ; coalesce(<int>, <int>) ; nullif(<int>, <int>) ; greatest(<int>, <int>) ; "
        "CAST(<decimal> % 9 AS INT) ; hour(<time>) ; if(<boolean>, <int>, <int>) ; locate(<text>, <text>, <int>)",
    ),
    "double": (
        "d ; 0D ; 0.5D ; 1e-5 ; 123456789.125D ; CAST(f AS DOUBLE)",
        "(<double> * <double>) ; (<double> + <int>) ; (<double> - <decimal>) ; try_divide(<int>, <int>) ; "
        "try_divide(<double>, <double>) ; round(<double>, 2) ; bround(<double>) ; sqrt(<double>) ; abs(<double>) ; "
        "least(<double>, <double>) ; months_between(<time>, <date>) ; nanvl(<double>, <double>) ; sign(<double>)",
    ),
    "decimal": (
        "m ; 0.5 ; -1.25 ; 100.001",
        "(<decimal> + <decimal>) ; (<decimal> - <int>) ; (<decimal> * 1.5) ; try_divide(<decimal>, 7) ; "
        "round(<decimal>, 1) ; bround(<decimal>, 1) ; floor(<decimal>) ; coalesce(<decimal>, <int>) ; abs(<decimal>)",
    ),
    "text": (
        "s ; '' ; 'l' ; 'a b' ; 'ö' ; st.y ; get(w, 1)",
        "concat(<text>, <text>) ; concat_ws(<text>, <text>, <int>) ; substr(<text>, <int>, <int>) ; upper(<text>) ; "
        "substr(<text>, <int>) ; left(<text>, <int>) ; right(<text>, <int>) ; lpad(<text>, <int>, <text>) ; "
        "replace(<text>, <text>, <text>) ; trim(<text>) ; initcap(<text>) ; reverse(<text>) ; repeat(<text>, <int>) ; "
        "substring_index(<text>, <text>, <int>) ; translate(<text>, <text>, <text>) ; CAST(<double> AS STRING) ; "
        "CAST(<decimal> AS STRING) ; CAST(<array> AS STRING) ; CAST(<time> AS STRING) ; array_join(<array>, <text>)",
    ),
    "boolean": (
        "b ; true ; false",
        "(<int> < <double>) ; (<decimal> >= <int>) ; (<text> < <text>) ; (<date> <= <time>) ; (<int> <=> <int>) ; "
        "(<boolean> AND <boolean>) ; (NOT <boolean>) ; (<int> IN (<int>, <int>)) ; array_contains(<array>, <int>) ; "
        "arrays_overlap(<array>, <array>) ; exists(<array>, x -> x > <int>) ; contains(<text>, <text>) ; "
        "isnan(<double>)",
    ),
    "date": (
        "dt ; DATE '2024-02-29'",
        "date_add(<date>, <int>) ; add_months(<date>, <int>) ; last_day(<date>) ; trunc(<date>, 'week') ; "
        "to_date(<time>)",
    ),
    "time": (
        "ts ; TIMESTAMP '2023-03-31 23:59:59'",
        "(<time> + INTERVAL 1 MONTH) ; (<time> - (<time> - <time>)) ; date_trunc('hour', <time>) ; timestamp(<date>)",
    ),
    "array": (
        "a ; array(1, 2) ; array(i, n)",
        "array(<int>, <int>) ; array_distinct(<array>) ; concat(<array>, <array>) ; array_except(<array>, <array>) ; "
        "array_union(<array>, <array>) ; sort_array(<array>) ; array_remove(<array>, <int>) ; slice(<array>, -2, 2) ; "
        "filter(<array>, x -> x > <int>) ; transform(<array>, x -> x + <int>) ; array_repeat(<int>, <int>)",
    ),
}


def expressions(seed, count, depth=3):
    choose = random.Random(seed).choice

    def build(kind, left):
        form = choose(GRAMMAR[kind][left > 0].split(" ; "))
        return re.sub(r"<(\w+)>", lambda slot: build(slot[1], choose(range(left))), form)

    return sorted({build(choose(list(GRAMMAR)), depth) for _ in range(count)})
