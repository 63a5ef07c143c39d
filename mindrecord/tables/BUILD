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
    visibility = ["//:mindrecord_users"],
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

cc_library(
    name = "table_reader",
    hdrs = ["table_reader.h"],
    visibility = ["//:mindrecord_users"],
    deps = [
        ":table_options",
        "//mindrecord:schema",
        "//third_party:absl",
    ],
)

cc_library(
    name = "table_writer",
    hdrs = ["table_writer.h"],
    visibility = ["//:mindrecord_users"],
    deps = [
        ":table_options",
        "//mindrecord:schema",
        "//third_party:absl",
    ],
)
