cc_library(
    name = "table_options",
    srcs = ["table_options.cc"],
    hdrs = ["table_options.h"],
    visibility = ["//:mindrecord_users"],
    deps = [
        "//mindrecord:schema",
        "//third_party:absl",
    ],
)

cc_library(
    name = "column_names",
    srcs = ["column_names.cc"],
    hdrs = ["column_names.h"],
    deps = ["//third_party:absl"],
)

cc_library(
    name = "image_folder",
    srcs = ["image_folder.cc"],
    hdrs = ["image_folder.h"],
    visibility = ["//:mindrecord_users"],
    deps = [
        "//mindrecord:schema",
        "//runtime/base:file",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

# Values as files have them, and the types that suit them.
cc_library(
    name = "cells",
    srcs = [
        "cell.cc",
        "cell_value.cc",
        "column_choice.cc",
        "column_tally.cc",
        "json_cells.cc",
        "text_cell.cc",
    ],
    hdrs = [
        "cell.h",
        "cell_value.h",
        "column_choice.h",
        "column_tally.h",
        "json_cells.h",
        "table_limits.h",
        "text_cell.h",
    ],
    deps = [
        ":column_names",
        ":table_options",
        "//mindrecord:schema",
        "//runtime/base:status",
        "//runtime/base:text",
        "//runtime/tensor",
        "//runtime/tensor:json",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "arrow_status",
    hdrs = ["arrow_status.h"],
    deps = [
        "//runtime/base:status",
        "//third_party:absl",
        "//third_party:arrow",
    ],
)

# Each format as rows of cells.
cc_library(
    name = "sources",
    srcs = [
        "arrow_cells.cc",
        "arrow_cells.h",
        "byte_stream.cc",
        "csv_layout.cc",
        "csv_layout.h",
        "csv_reader.cc",
        "csv_reader.h",
        "csv_source.cc",
        "decimal_survey.cc",
        "decimal_survey.h",
        "json_lines_source.cc",
        "keyed_columns.cc",
        "keyed_columns.h",
        "line_reader.cc",
        "line_reader.h",
        "npy_source.cc",
        "parquet_source.cc",
        "tf_example.cc",
        "tf_example.h",
        "tf_record_source.cc",
    ],
    hdrs = [
        "byte_stream.h",
        "source.h",
    ],
    deps = [
        ":arrow_status",
        ":cells",
        ":column_names",
        ":table_options",
        "//mindrecord:plain_bytes",
        "//runtime/base:arithmetic",
        "//runtime/base:crc32c",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/base:text",
        "//runtime/tensor",
        "//runtime/tensor:json",
        "//runtime/tensor:npy",
        "//third_party:absl",
        "//third_party:arrow",
    ],
)

# This and the next link Arrow.
cc_library(
    name = "table_reader",
    srcs = [
        "file_table.cc",
        "file_table.h",
        "image_table.cc",
        "image_table.h",
        "table_columns.cc",
        "table_columns.h",
        "table_reader.cc",
    ],
    hdrs = ["table_reader.h"],
    visibility = ["//:mindrecord_users"],
    deps = [
        ":cells",
        ":image_folder",
        ":sources",
        ":table_options",
        "//mindrecord:schema",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "table_writer",
    srcs = [
        "format_writers.h",
        "parquet_writer.cc",
        "table_writer.cc",
        "text_writers.cc",
    ],
    hdrs = ["table_writer.h"],
    visibility = ["//:mindrecord_users"],
    deps = [
        ":arrow_status",
        ":column_names",
        ":table_options",
        "//mindrecord:schema",
        "//mindrecord/writer",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/base:text",
        "//runtime/tensor:json",
        "//third_party:absl",
        "//third_party:arrow",
    ],
)

cc_library(
    name = "record_sizes",
    srcs = ["record_sizes.cc"],
    hdrs = ["record_sizes.h"],
    visibility = ["//:mindrecord_users"],
    deps = [
        ":table_reader",
        "//mindrecord:header",
    ],
)

cc_test(
    name = "tables_test",
    size = "small",
    srcs = [
        "csv_test.cc",
        "formats_test.cc",
        "table_writer_test.cc",
    ],
    deps = [
        ":record_sizes",
        ":table_reader",
        ":table_writer",
        "//mindrecord:reader",
        "//mindrecord/tables/testing:read_bytes",
        "//runtime/tensor:npy",
    ],
)
