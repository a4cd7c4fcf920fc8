"""Aggregate and window functions. None of these forms leaves the order of rows, or a tie, to the engine."""

from differential.values import split

POOLS = {
    "share": split("0 ; 0.25 ; 0.5 ; 0.9D ; 1 ; 1.5 ; array(0.1, 0.5)"),
    "frame": split(
        "ORDER BY id ; PARTITION BY id % 2 ORDER BY id DESC ; ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW ; "
        "ORDER BY id ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING ; ORDER BY id RANGE 1 PRECEDING"
    ),
    "direction": split("ASC ; DESC ; NULLS LAST ; DESC NULLS FIRST"),
}
WEIGHTS = {"sum(<number>)": 3, "avg(<number>)": 3}
_SPREADS = "std stddev stddev_pop stddev_samp variance var_pop var_samp"
FORMS = {
    "aggregate": [
        *(f"{name}(<any>)" for name in split("min ; max ; count ; first ; last ; any_value ; collect_list")),
        *(f"{name}(<real>)" for name in _SPREADS.split()),
        *(f"{name}(<real>, <real>)" for name in ("corr", "covar_pop", "covar_samp")),
        *(f"{name}(<boolean>)" for name in ("bool_and", "bool_or", "every", "some", "count_if")),
        *(f"{name}(<whole>)" for name in ("bit_and", "bit_or", "bit_xor")),
        *split(
            "sum(<number>) ; sum(DISTINCT <number>) ; sum(<interval>) ; avg(<number>) ; mean(<interval>) ; "
            "count(DISTINCT <any>, <any>) ; array_agg(<any>) ; first_value(<any>, true) ; last(<any>) IGNORE NULLS ; "
            "sort_array(collect_set(<any>)) ; max_by(<any>, id) ; min_by(<any>, id) ; max_by(<any>, id, 2) ; "
            "min_by(<any>, id, 2) ; median(<number>) ; mode(if(id = 1, NULL, <any>)) FILTER (WHERE id < 2) ; "
            "percentile(<number>, <=share>) ; percentile_approx(<number>, <=share>) ; "
            "approx_percentile(<moment>, <=share>, 100) ; sum(<number>) FILTER (WHERE <boolean>)"
        ),
    ],
    "window": [
        *(f"{name}() OVER (ORDER BY <any> <=direction>)" for name in split("rank ; dense_rank ; percent_rank")),
        *(f"{name}(<number>) OVER (<=frame>)" for name in ("sum", "avg", "stddev")),
        *(f"{name}(<any>) OVER (<=frame>)" for name in split("min ; max ; count ; first ; last_value ; collect_list")),
        *split(
            "cume_dist() OVER (ORDER BY <any>) ; row_number() OVER (PARTITION BY <any> ORDER BY id) ; "
            "ntile(<count!>) OVER (ORDER BY id) ; lag(<any>) OVER (ORDER BY id) ; "
            "lead(<any>, <=size>, <same>) OVER (ORDER BY id) ; lag(<any>, 1) IGNORE NULLS OVER (ORDER BY id) ; "
            "nth_value(<any>, <=size>) OVER (<=frame>) ; last(<any>, true) OVER (<=frame>) ; "
            "count(*) OVER (ORDER BY <number> RANGE BETWEEN 2 PRECEDING AND CURRENT ROW) ; "
            "count(*) OVER (ORDER BY <moment> RANGE BETWEEN INTERVAL 1 DAY PRECEDING AND CURRENT ROW)"
        ),
    ],
}
