package(
    default_testonly = True,
    default_visibility = ["//:mindrecord_users"],
)

cc_library(
    name = "tables",
    srcs = ["tables.cc"],
    hdrs = ["tables.h"],
    deps = [
        "//mindrecord/tables:table_options",
        "//mindrecord/tables:table_reader",
        "//runtime/base:crc32c",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "read_bytes",
    hdrs = ["read_bytes.h"],
    deps = [
        ":tables",
        "//runtime/base:file",
        "//runtime/testing:test",
    ],
)
