"""Arrays, maps, structs and lambdas."""

from differential.values import split

POOLS = {}
WEIGHTS = {}
FORMS = {
    "array": split(
        "array(<any>, <same>) ; array_append(<array>, <member>) ; array_prepend(<array>, <member>) ; "
        "array_compact(<array>) ; array_distinct(<array>) ; array_except(<array>, <same>) ; "
        "array_intersect(<array>, <same>) ; array_union(<array>, <same>) ; array_remove(<array>, <member>) ; "
        "array_repeat(<any>, <count!>) ; array_sort(<array>) ; sort_array(<array>) ; sort_array(<array>, false) ; "
        "concat(<array>, <same>) ; reverse(<array>) ; slice(<array>, <position>, <position>) ; "
        "sequence(<count!>, <count!>) ; sequence(<count!>, <count!>, <count!>) ; map_keys(<map>) ; "
        "map_values(<map>) ; filter(<array>, x -> x > <member>) ; filter(<array>, (x, i) -> i < <whole>) ; "
        "transform(<array>, x -> string(x)) ; transform(<array>, (x, i) -> i + <number>) ; "
        "zip_with(<array>, <same>, (x, y) -> coalesce(x, y))"
    ),
    "map": split(
        "map(<text!>, <any>) ; map(<text!>, <number>, <text!>, <number>) ; map_concat(<map>, <same>) ; "
        "map_filter(<map>, (k, v) -> k > <member>) ; "
        "map_from_entries(map_entries(<map>)) ; map_from_entries(array(<struct>, <struct>)) ; "
        "transform_keys(<map>, (k, v) -> v) ; transform_values(<map>, (k, v) -> k)"
    ),
    "whole": split(
        "size(<array>) ; size(<map>) ; cardinality(<array>) ; array_size(<array>) ; array_position(<array>, <member>)"
    ),
    "text": ["array_join(<array>, <text>)", "array_join(<array>, <text>, <text>)"],
    "boolean": split(
        "array_contains(<array>, <member>) ; arrays_overlap(<array>, <same>) ; map_contains_key(<map>, <member>) ; "
        "exists(<array>, x -> x = <member>) ; forall(<array>, x -> x > <member>)"
    ),
    "other": split(
        "(<array>)[<position>] ; (<map>)[<member>] ; element_at(<array>, <position>) ; element_at(<map>, <member>) ; "
        "try_element_at(<array>, <position>) ; try_element_at(<map>, <member>) ; get(<array>, <position>) ; "
        "array_max(<array>) ; array_min(<array>) ; flatten(<array>) ; flatten(array(<array>, <same>)) ; "
        # PySpark cannot collect a map whose keys are arrays.
        "map_entries(map(<any>, <any>)) ; map_entries(map_from_arrays(<array>, <array>)) ; "
        "map_entries(<map>) ; named_struct('a', <any>, 'b', <any>) ; struct(<any> AS a, <any> AS b) ; (<struct>).x ; "
        "aggregate(<array>, 0, (total, x) -> total + x) ; reduce(<array>, '', (total, x) -> total || x, x -> x || 1)"
    ),
}
