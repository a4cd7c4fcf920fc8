"""The names of Spark 4.3's own functions, by how they treat rows. Of any other name, nothing may be assumed.

Those that the embedded engine offers come from their declarations. The lists here hold the others, which the planner
meets on Spark. A declaration takes precedence over a list.
"""

from coconino.sql.builtins.declaration import AGGREGATE, BUILTINS, GENERATOR, SCALAR, WINDOW, CallRole

_OTHER_SCALARS = """
    aes_decrypt and approx_top_k_estimate array_insert arrays_zip between bit_get bitmap_bit_position
    bitmap_bucket_number bitmap_count collate collation conv crc32 current_catalog current_database current_path
    current_schema current_time current_user from_avro from_base32 from_csv from_json from_protobuf from_xml getbit hash
    hll_sketch_estimate hll_union hmac in is_valid_utf8 is_valid_variant is_variant_null jaro_winkler_similarity
    kll_sketch_get_n_bigint kll_sketch_get_n_double kll_sketch_get_n_float kll_sketch_get_quantile_bigint
    kll_sketch_get_quantile_double kll_sketch_get_quantile_float kll_sketch_get_rank_bigint kll_sketch_get_rank_double
    kll_sketch_get_rank_float kll_sketch_merge_bigint kll_sketch_merge_double kll_sketch_merge_float
    kll_sketch_to_string_bigint kll_sketch_to_string_double kll_sketch_to_string_float localtime luhn_check
    make_interval make_time make_valid_utf8 map_zip_with mask not or parse_json parse_url quote regexp_instr
    schema_of_avro schema_of_csv schema_of_json schema_of_variant schema_of_xml sentences session_user
    shiftrightunsigned soundex str_to_map struct theta_difference theta_intersection theta_sketch_estimate theta_union
    time time_bucket time_diff time_from_micros time_from_millis time_from_seconds time_to_micros time_to_millis
    time_to_seconds time_trunc timestamp_nanos to_avro to_base32 to_binary to_char to_csv to_number to_protobuf to_time
    to_varchar to_variant_object to_xml try_aes_decrypt try_make_interval try_make_timestamp_ltz try_make_timestamp_ntz
    try_parse_json try_parse_url try_to_binary try_to_number try_to_time try_url_decode try_validate_utf8
    try_variant_array_append try_variant_get try_variant_insert try_variant_set tuple_difference_double
    tuple_difference_integer tuple_difference_theta_double tuple_difference_theta_integer tuple_intersection_double
    tuple_intersection_integer tuple_intersection_theta_double tuple_intersection_theta_integer
    tuple_sketch_estimate_double tuple_sketch_estimate_integer tuple_sketch_summary_double tuple_sketch_summary_integer
    tuple_sketch_theta_double tuple_sketch_theta_integer tuple_union_double tuple_union_integer tuple_union_theta_double
    tuple_union_theta_integer unix_nanos url_decode url_encode user validate_utf8 variant_array_append variant_delete
    variant_get variant_insert variant_set variant_strip_nulls vector_cosine_similarity vector_inner_product
    vector_l2_distance vector_norm vector_normalize version window_time xpath xpath_boolean xpath_double xpath_float
    xpath_int xpath_long xpath_number xpath_short xpath_string xxhash64
"""
_OTHER_VOLATILE = """
    aes_encrypt input_file_block_length input_file_block_start input_file_name java_method monotonically_increasing_id
    randstr reflect shuffle spark_partition_id try_reflect uniform
"""
_OTHER_AGGREGATES = """
    any approx_count_distinct approx_top_k approx_top_k_accumulate approx_top_k_combine bitmap_and_agg
    bitmap_construct_agg bitmap_or_agg collect_union count_min_sketch counter_diff grouping_id histogram_numeric
    hll_sketch_agg hll_union_agg kll_merge_agg_bigint kll_merge_agg_double kll_merge_agg_float kll_sketch_agg_bigint
    kll_sketch_agg_double kll_sketch_agg_float kurtosis listagg measure percentile_cont percentile_disc regr_avgx
    regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy schema_of_variant_agg skewness
    string_agg theta_intersection_agg theta_sketch_agg theta_union_agg try_avg try_sum tuple_intersection_agg_double
    tuple_intersection_agg_integer tuple_sketch_agg_double tuple_sketch_agg_integer tuple_union_agg_double
    tuple_union_agg_integer vector_avg vector_sum
"""
_OTHER_GENERATORS = "json_tuple session_window variant_explode variant_explode_outer window"


def _names(role: CallRole, others: str = "", volatile: bool = False) -> frozenset[str]:
    offered = {name for name, each in BUILTINS.items() if each.role is role and each.volatile == volatile}
    return frozenset(offered | (set(others.split()) - BUILTINS.keys()))


SCALARS = _names(SCALAR, _OTHER_SCALARS)  # one value for each row, and the same whenever it is computed
VOLATILE = _names(SCALAR, _OTHER_VOLATILE, volatile=True)  # one value for each row, which may differ each time
WINDOW_FUNCTIONS = _names(WINDOW)
AGGREGATES = _names(AGGREGATE, _OTHER_AGGREGATES) | WINDOW_FUNCTIONS
GENERATORS = _names(GENERATOR, _OTHER_GENERATORS)  # any number of rows for each row
BUILT_IN = SCALARS | VOLATILE | AGGREGATES | GENERATORS
