cc_library(
    name = "file_system",
    srcs = ["file_system.cc"],
    hdrs = ["file_system.h"],
    implementation_deps = ["//runtime/base:system_error"],
    visibility = ["//:mindrecord_users"],
    deps = [
        "//runtime/base:arithmetic",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

# Rows and headers as bytes, and their places in a file.
cc_library(
    name = "encoding",
    srcs = [
        "header_text.cc",
        "page_layout.cc",
        "record_batch.cc",
        "row_encoder.cc",
    ],
    hdrs = [
        "header_text.h",
        "page_layout.h",
        "record_batch.h",
        "row_encoder.h",
    ],
    deps = [
        "//mindrecord:checksums",
        "//mindrecord:header",
        "//runtime/base:crc32c",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/base:text",
        "//third_party:absl",
        "//third_party:json",
        "//third_party:msgpack",
    ],
)

cc_library(
    name = "transaction",
    srcs = [
        "journal.cc",
        "transaction.cc",
    ],
    hdrs = [
        "journal.h",
        "transaction.h",
    ],
    deps = [
        ":encoding",
        ":file_system",
        "//mindrecord:shard",
        "//runtime/base:arithmetic",
        "//runtime/base:crc32c",
        "//runtime/base:file",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "shard_writer",
    srcs = [
        "index_writer.cc",
        "shard_writer.cc",
        "staged_database.cc",
        "staged_database.h",
    ],
    hdrs = [
        "index_writer.h",
        "page_buffer.h",
        "shard_writer.h",
    ],
    deps = [
        ":encoding",
        ":file_system",
        ":transaction",
        "//mindrecord:checksums",
        "//mindrecord:header",
        "//mindrecord:shard",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/base:text",
        "//third_party:absl",
        "//third_party:sqlite",
    ],
)

cc_library(
    name = "writer",
    srcs = [
        "checks.cc",
        "open_shards.cc",
        "open_shards.h",
        "writer.cc",
    ],
    hdrs = [
        "checks.h",
        "writer.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":encoding",
        ":shard_writer",
        ":transaction",
        "//mindrecord:header",
        "//mindrecord:schema",
        "//mindrecord:shard",
        "//runtime/base:status",
        "//runtime/base:text",
        "//third_party:absl",
    ],
)

cc_library(
    name = "repair",
    srcs = [
        "members.cc",
        "members.h",
        "old_index.cc",
        "old_index.h",
        "repair.cc",
        "shard_repair.cc",
        "shard_repair.h",
        "shard_scan.cc",
        "shard_scan.h",
    ],
    hdrs = ["repair.h"],
    visibility = ["//:mindrecord_users"],
    deps = [
        ":encoding",
        ":file_system",
        ":shard_writer",
        ":transaction",
        ":writer",
        "//mindrecord:checksums",
        "//mindrecord:header",
        "//mindrecord:shard",
        "//runtime/base:arithmetic",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/base:text",
        "//third_party:absl",
        "//third_party:sqlite",
    ],
)

cc_library(
    name = "test_data",
    testonly = True,
    srcs = [
        "fault_file_system.cc",
        "test_data.cc",
    ],
    hdrs = [
        "fault_file_system.h",
        "test_data.h",
    ],
    visibility = ["//tests/e2e/writing:__pkg__"],
    deps = [
        ":file_system",
        ":transaction",
        ":writer",
        "//mindrecord:reader",
        "//runtime/base:arithmetic",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/testing:random",
        "//runtime/testing:test",
        "//third_party:absl",
        "//third_party:glog",
        "//third_party:sqlite",
    ],
)

cc_test(
    name = "writer_test",
    size = "small",
    srcs = [
        "repair_test.cc",
        "round_trip_test.cc",
        "writer_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":encoding",
        ":repair",
        ":test_data",
        ":writer",
        "//mindrecord:reader",
        "//mindrecord/testing:fixture",
        "//mindrecord/testing:read_json",
        "//runtime/testing:random",
        "//third_party:absl",
    ],
)

cc_test(
    name = "crash_test",
    size = "medium",
    srcs = ["crash_test.cc"],
    deps = [
        ":repair",
        ":test_data",
        ":transaction",
        "//mindrecord:reader",
        "//third_party:absl",
    ],
)
